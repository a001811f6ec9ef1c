"""`add` in a process of its own, as the command runs it, with its models' time and its memory."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from scripts.benchmark.bench import watching_memory
from vtgraph import Library, Models
from vtgraph.models.local.caption import LocalCaptioner
from vtgraph.models.local.image import DualEncoder
from vtgraph.models.local.ocr import ScreenReader
from vtgraph.models.local.text import SentenceEmbedder
from vtgraph.models.local.whisper import Whisper

_WORK = {
    LocalCaptioner: "caption",
    DualEncoder: "embed_images",
    ScreenReader: "read",
    SentenceEmbedder: "embed_texts",
    Whisper: "transcribe",
}


class Build(NamedTuple):
    seconds: float
    computing: Counter[str]
    """Inside each model. Loading is counted apart, except Whisper's."""
    loading: float
    frames: int
    megabytes: float

    def __str__(self) -> str:
        parts = ", ".join(f"{name} {each:.0f}" for name, each in self.computing.most_common())
        return (
            f"{self.seconds:.0f} s, {self.frames} frames, {self.megabytes:.0f} MB; loading "
            f"{self.loading:.0f}, {parts}; {self.seconds / self.computing.total():.2f} times those"
        )


def build(
    folder: Path, video: Path, models: Callable[[], Models] = Models, **options: Any
) -> Future[Build]:
    pool = ProcessPoolExecutor(1, get_context("spawn"))
    future = pool.submit(_build, time.time(), folder, video, models, options)
    pool.shutdown(wait=False)
    return future


def _build(
    started: float, folder: Path, video: Path, models: Callable[[], Models], options: Any
) -> Build:
    spent: Counter[str] = Counter()

    def timed(name: str, method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            began, result = time.perf_counter(), method(*arguments)
            spent[name] += time.perf_counter() - began  # type: ignore[assignment]
            return result

        return call

    for kind, method in _WORK.items():
        setattr(kind, method, timed(method, getattr(kind, method)))
        kind.__init__ = timed("loading", kind.__init__)  # type: ignore[misc]
    with watching_memory() as memory, Library.open(folder, models=models()) as library:
        (result,) = library.add(video, **options)
    assert result.video and not result.error, result
    loading = spent.pop("loading", 0)
    return Build(time.time() - started, spent, loading, result.video.frames, max(memory))
