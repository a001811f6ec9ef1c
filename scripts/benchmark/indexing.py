"""Keyless indexing of a lecture beside `--detail full`, and the first search on an hour of it."""

import shutil
import time
from pathlib import Path

from scripts.benchmark.bench import Bench, say
from scripts.benchmark.builds import build
from vtgraph import Library
from vtgraph.exchange.formats.srt import srt
from vtgraph.tree.speech import Cue


def run(bench: Bench) -> None:
    with bench.real() as library:
        hour = subtitled_hour(bench, library)
        times = {}
        for detail in ("full", "standard"):  # which leaves the library as it was
            library.remove(bench.lecture)
            built = build(library.folder, bench.lecture, detail=detail).result()
            scores = library.evaluate(bench.data / "labelled/media-queries.jsonl", by_channel=False)
            say(f"{detail}: {built}; hit@1 {scores.hit_at_1:.3f}, hit@5 {scores.hit_at_5:.3f}")
            times[detail] = built.seconds
        say(f"the default is {times['full'] / times['standard']:.2f} times as fast")
        query = library.transcript(bench.lecture)[20].text
    with bench.library(bench.fresh("hour")) as library:
        started, building = time.perf_counter(), build(library.folder, hour)
        while not (building.done() or library.search(query)):
            time.sleep(0.5)
        first, built = time.perf_counter() - started, building.result()
        say(f"an hour: {built}; first hit after {first:.1f} s, {first / built.seconds:.1%}")


def subtitled_hour(bench: Bench, library: Library) -> Path:
    """Under another name, so that the other parts' hour has no subtitles."""
    hour, length = bench.work / "subtitled_hour.mp4", library.video(bench.lecture).duration
    shutil.copy(bench.looped(bench.lecture, 1), hour)
    cues = [
        Cue(start + turn * length, end + turn * length, text)
        for turn in range(round(3600 / length))
        for start, end, text, _ in library.transcript(bench.lecture)
    ]
    hour.with_suffix(".srt").write_text(srt(cues), encoding="utf-8")
    return hour
