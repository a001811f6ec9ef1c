"""What the parts of the benchmark share: their data, their libraries, and ways to measure."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import Any, Self

import av
import numpy as np
import psutil

from vtgraph import Library
from vtgraph.evaluation.labels import read_labels
from vtgraph.keeper.control import stop_library

SETS = ("qmsum", "tutorialvqa")


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    hours: Sequence[int]
    """The sizes of the generated libraries."""

    @property
    def lecture(self) -> Path:
        return self.data / "media" / "lecture_5min.mp4"

    def transcripts(self, name: str) -> list[Path]:
        return sorted((self.data / "labelled" / name / "transcripts").iterdir())

    def queries(self, count: int) -> list[str]:
        """A third from each labelled set, all different."""
        labelled = self.data / "labelled"
        files = [labelled / "media-queries.jsonl", *(labelled / s / "queries.jsonl" for s in SETS)]
        sets = [list(dict.fromkeys(x.query for x in read_labels(file))) for file in files]
        spread = [each[:: max(len(each) * 3 // count, 1)] for each in sets]
        return [each[i] for i in range(count) for each in spread if i < len(each)][:count]

    @contextmanager
    def library(self, name: str, **settings: Any) -> Iterator[Library]:
        """Its server is stopped afterwards, so that it takes nothing from the next measurement."""
        try:
            with Library.open(self.work / name, **settings) as library:
                yield library
        finally:
            stop_library(self.work / name)

    @contextmanager
    def real(self) -> Iterator[Library]:
        with self.library("real") as library:
            library.add(self.data / "media")
            yield library

    def fresh(self, name: str) -> str:
        stop_library(self.work / name)
        shutil.rmtree(self.work / name, ignore_errors=True)
        return name

    def looped(self, video: Path, hours: int) -> Path:
        """The same packets again and again."""
        if not (path := self.work / f"{video.stem}_{hours}h.mp4").exists():
            with av.open(video) as source, av.open(path, "w") as target:
                streams = source.streams.video[0], source.streams.audio[0]
                copies = {s.index: target.add_stream_from_template(s) for s in streams}
                length = (source.duration or 0) / av.time_base + 0.1
                for turn in range(round(hours * 3600 / length)):
                    source.seek(0)
                    for packet in source.demux(streams):
                        if packet.dts is not None and packet.pts is not None and packet.time_base:
                            shift = round(turn * length / packet.time_base)
                            packet.dts, packet.pts = packet.dts + shift, packet.pts + shift
                            packet.stream = copies[packet.stream.index]
                            target.mux(packet)
        return path


class Times(list[float]):
    @classmethod
    def of[T](cls, work: Callable[[T], object], items: Iterable[T]) -> Self:
        return cls(seconds(lambda: work(item)) for item in items)  # noqa: B023

    @property
    def median(self) -> float:
        return float(np.median(self))

    @property
    def p95(self) -> float:
        return float(np.percentile(self, 95))

    def __str__(self) -> str:
        return f"{self.median * 1000:.0f} ms (p95 {self.p95 * 1000:.0f})"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@contextmanager
def watching_memory() -> Iterator[list[float]]:
    """This process's megabytes, ten times a second."""
    done, process = Event(), psutil.Process()
    samples = [process.memory_info().rss / 1e6]

    def watch() -> None:
        while not done.wait(0.1):
            samples.append(process.memory_info().rss / 1e6)

    Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def command(library: Library) -> list[str]:
    return [str(Path(sys.executable).with_name("vtgraph")), "--library", str(library.folder)]


def say(text: str) -> None:
    print(text, flush=True)
