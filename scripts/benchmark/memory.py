"""Peak memory for one hour and for ten. Without the real models, vtgraph's own share shows."""

from scripts.benchmark.bench import Bench, say
from scripts.benchmark.builds import build
from scripts.benchmark.light import light_models
from vtgraph import Models, sample


def run(bench: Bench) -> None:
    for name, models in (("stand-ins", light_models), ("real models", Models)):
        peaks = []
        with bench.library(bench.fresh("memory")) as library:
            for hours in (1, 10):
                built = build(library.folder, bench.looped(sample.VIDEO, hours), models).result()
                say(f"{name}, {hours} h: {built.frames} frames, {built.megabytes:.0f} MB")
                peaks.append(built.megabytes)
        say(f"{peaks[1] / peaks[0]:.2f} times")
