"""Reading a file's sound as mono samples, a few minutes at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from vtgraph.media.container import Resampler, decoded, reading, timeline
from vtgraph.media.stills import frames_from
from vtgraph.media.tracks import speech_tracks
from vtgraph.tree.speech import SAMPLE_RATE as RATE

WINDOW_SECONDS = 300
_QUIET_SEARCH_SECONDS = 20
_TOLERATED_DRIFT = 0.1
_SAME_SOUND = 0.95
"""The correlation between two tracks' loudness over time, from which one is a copy."""

Samples = NDArray[np.float32]


class Window(NamedTuple):
    start: float
    tracks: Sequence[Samples]
    """The sound of each track, less the silent ones and the copies. There is at least one."""

    @property
    def samples(self) -> Samples:
        """The tracks, mixed."""
        return np.mean(self.tracks, axis=0) if self.tracks[1:] else self.tracks[0]

    @property
    def end(self) -> float:
        return self.start + len(self.tracks[0]) / RATE

    def only(self, spans: Iterable[tuple[float, float]]) -> Window:
        """Return the window with silence outside the spans."""
        kept = np.zeros(len(self.tracks[0]), np.float32)
        for span in spans:
            kept[slice(*(max(0, round((time - self.start) * RATE)) for time in span))] = 1
        return Window(self.start, [track * kept for track in self.tracks])


def windows(path: Path, language: str | None = None) -> Iterator[Window]:
    """Yield the sound from time 0 in windows, cut at quiet moments so that no word is split."""
    tracks = [_Track(path, index, RATE) for index in speech_tracks(path, language).indexes]
    start, most = 0, (WINDOW_SECONDS + _QUIET_SEARCH_SECONDS) * RATE
    while (held := _side_by_side([track.read(start, start + most) for track in tracks])).size:
        if held.shape[1] == most:
            tail = np.abs(held[:, WINDOW_SECONDS * RATE :]).sum(axis=0)
            quietest = int(tail.reshape(-1, RATE // 2).mean(axis=1).argmin())
            held = held[:, : WINDOW_SECONDS * RATE + quietest * RATE // 2 + RATE // 4]
        yield Window(start / RATE, _distinct(held))
        start += held.shape[1]


def excerpts(path: Path, spans: Iterable[tuple[float, float]], rate: int) -> Iterator[Samples]:
    """Yield the mixed sound of each span. The spans must be in order and must not overlap."""
    tracks = [_Track(path, index, rate) for index in speech_tracks(path, None).indexes]
    for start, end in spans:
        parts = [track.read(round(start * rate), round(end * rate)) for track in tracks]
        yield _side_by_side(parts).sum(axis=0) / max(len(parts), 1)


def sound_at(path: Path, index: int, start: float, seconds: float) -> Samples:
    """Return one track's sound from about `start`, without decoding what comes before it."""
    with reading(path) as container:
        stream = next(each for each in container.streams.audio if each.index == index)
        resample, pieces = _resampler(stream, RATE), list[Samples]()
        for time, frame in frames_from(container, stream, start):
            if time > start + seconds:
                break
            pieces += resample(frame) if time >= start else []
    return _mono(np.hstack(pieces), RATE) if pieces else np.zeros(0, np.float32)


class _Track:
    """One track's sound, which is read forward only."""

    def __init__(self, path: Path, index: int, rate: int) -> None:
        self._pieces = _on_timeline(path, index, rate)
        self._held, self._position = np.zeros(0, np.float32), 0

    def read(self, first: int, last: int) -> Samples:
        """Return the samples from `first` up to `last`, or fewer if the track ends."""
        pieces, end = [self._held], self._position + len(self._held)
        while end < last and (piece := next(self._pieces, None)) is not None:
            if end <= first:
                pieces, self._position = [], end
            pieces.append(piece)
            end += len(piece)
        self._held = np.concatenate(pieces)[max(first - self._position, 0) :]
        self._position = end - len(self._held)
        return self._held[: max(last - self._position, 0)]


def _on_timeline(path: Path, index: int, rate: int) -> Iterator[Samples]:
    """Yield the samples, with silence wherever the track starts late or has a gap."""
    with reading(path) as container:
        stream = next(each for each in container.streams.audio if each.index == index)
        length = (container.duration or np.inf) / av.time_base * rate
        seconds, resample = timeline(container, stream), _resampler(stream, rate)
        held: list[Samples] = []
        position = given = 0
        for frame in decoded(container, stream):
            due = round(seconds(frame.pts or 0) * rate)
            has_gap = due - position > _TOLERATED_DRIFT * rate and due <= length
            if held and (has_gap or position - given >= rate):
                yield _mono(np.hstack(held), rate)
                held, given = [], position
            while has_gap and position < due:
                yield np.zeros(size := min(due - position, rate), np.float32)
                given = position = position + size
            for piece in resample(frame):
                held.append(piece)
                position += piece.shape[1]
        if held:
            yield _mono(np.hstack(held), rate)


def _resampler(stream: av.AudioStream, rate: int) -> Resampler:
    return Resampler("fltp", "mono" if stream.codec_context.channels == 1 else "stereo", rate)


def _mono(channels: Samples, rate: int) -> Samples:
    """Return the channels' mean or, in each second in which they cancel out, their difference."""
    mean, difference = (channels[0] + channels[-1]) / 2, (channels[0] - channels[-1]) / 2
    for part in (slice(start, start + rate) for start in range(0, len(mean), rate)):
        if np.abs(difference[part]).sum() > 2 * np.abs(mean[part]).sum():
            mean[part] = difference[part]
    return np.asarray(mean, np.float32)


def _side_by_side(tracks: Sequence[Samples]) -> Samples:
    """Return the tracks as rows, with silence after those that end early."""
    rows = np.zeros((len(tracks), max(map(len, tracks), default=0)), np.float32)
    for row, track in zip(rows, tracks, strict=True):
        row[: len(track)] = track
    return rows


def _distinct(tracks: Samples) -> list[Samples]:
    """Return the tracks that have sound, less those that copy an earlier one."""
    if len(tracks) == 1:
        return [tracks[0]]
    step = RATE // 5
    loudness = np.add.reduceat(np.abs(tracks), range(0, tracks.shape[1], step), axis=1) / step
    centred = loudness - loudness.mean(axis=1, keepdims=True)
    shapes = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12)
    kept: list[int] = []
    for row in np.flatnonzero(loudness.max(axis=1) > 1e-4).tolist():
        if all(shapes[row] @ shapes[other] < _SAME_SOUND for other in kept):
            kept.append(row)
    return [tracks[row] for row in kept or [0]]
