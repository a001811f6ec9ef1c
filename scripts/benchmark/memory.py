"""Peak memory for one hour and for ten. Real models would take hours, and hide the growth."""

from scripts.benchmark.bench import Bench, say
from scripts.benchmark.builds import build
from scripts.benchmark.light import light_models
from vtgraph import sample


def run(bench: Bench) -> None:
    peaks = []
    with bench.library(bench.fresh("memory")) as library:
        for hours in (1, 10):
            built = build(library.folder, bench.looped(sample.VIDEO, hours), light_models).result()
            say(f"{hours} h: {built.frames} frames, {built.megabytes:.0f} MB")
            peaks.append(built.megabytes)
    say(f"{peaks[1] / peaks[0]:.2f} times")
