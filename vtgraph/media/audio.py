"""Reading a file's sound as mono samples, a few minutes at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from vtgraph.media.container import Resampler, audio_stream, decoded, reading, timeline
from vtgraph.tree.speech import SAMPLE_RATE as RATE

WINDOW_SECONDS = 300
_QUIET_SEARCH_SECONDS = 20
_TOLERATED_DRIFT = 0.1

Samples = NDArray[np.float32]


class Window(NamedTuple):
    start: float
    samples: Samples

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE

    def only(self, spans: Iterable[tuple[float, float]]) -> Samples:
        """Return the samples, with silence outside the spans."""
        kept = np.zeros_like(self.samples)
        for span in spans:
            part = slice(*(max(0, round((time - self.start) * RATE)) for time in span))
            kept[part] = self.samples[part]
        return kept


def windows(path: Path) -> Iterator[Window]:
    """Yield mono sound from time 0 in windows, cut at quiet moments so that no word is split."""
    pieces: list[Samples] = []
    held = start = 0
    for piece in _on_timeline(path):
        pieces.append(piece)
        held += len(piece)
        if held >= (WINDOW_SECONDS + _QUIET_SEARCH_SECONDS) * RATE:
            samples = np.concatenate(pieces)
            tail = samples[WINDOW_SECONDS * RATE :][: _QUIET_SEARCH_SECONDS * RATE]
            loudness = np.abs(tail).reshape(-1, RATE // 2).mean(axis=1)
            cut = WINDOW_SECONDS * RATE + int(loudness.argmin()) * RATE // 2 + RATE // 4
            yield Window(start / RATE, samples[:cut])
            pieces, held, start = [samples[cut:]], held - cut, start + cut
    if held:
        yield Window(start / RATE, np.concatenate(pieces))


def excerpts(path: Path, spans: Iterable[tuple[float, float]], rate: int) -> Iterator[Samples]:
    """Yield the mono sound of each span. The spans must be in order and must not overlap."""
    pieces = _on_timeline(path, rate)
    held, position = np.zeros(0, np.float32), 0
    for span in spans:
        first, last = (round(time * rate) for time in span)
        parts = []
        while True:
            parts.append(held[max(first - position, 0) : max(last - position, 0)])
            if position + len(held) >= last or (piece := next(pieces, None)) is None:
                break
            held, position = piece, position + len(held)
            parts = parts if position > first else []
        yield np.concatenate(parts)


def _on_timeline(path: Path, rate: int = RATE) -> Iterator[Samples]:
    """Yield the samples, with silence wherever the track starts late or has a gap."""
    with reading(path) as container:
        if not (stream := audio_stream(container)):
            return
        length = (container.duration or np.inf) / av.time_base * rate
        seconds, position = timeline(container, stream), 0
        resample = Resampler("flt", "mono", rate)
        for frame in decoded(container, stream):
            due = round(seconds(frame.pts or 0) * rate)
            while due - position > _TOLERATED_DRIFT * rate and due <= length:
                silence = np.zeros(min(due - position, rate), np.float32)
                position += len(silence)
                yield silence
            for mono in resample(frame):
                position += len(mono[0])
                yield np.asarray(mono[0], np.float32)
