"""Every frame of a few short spans, decoded in one pass that leaves the rest of the file alone."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from scipy.ndimage import median_filter

from vtgraph.media.container import packets, picture_stream, reading, timeline

_JUMP, _NEIGHBOURS, _LEAST_BYTES = 4, 15, 150
"""A packet stands out if it is this many times the size of those around it, and that many more."""
MARGIN = 0.13
"""Seconds. A change at the end of a span can be judged only by the frames beyond it."""
_MOST_HELD_BYTES = 256 << 20


class Decoded(NamedTuple):
    time: float
    frame: av.VideoFrame
    is_reference: bool
    """True if other frames are built on it, which makes it cheap to decode again."""


def packet_jumps(path: Path) -> list[float]:
    """Return the times of the packets whose size, or place as a keyframe, shows something new."""
    with reading(path) as container:
        if not (stream := picture_stream(container)):
            return []
        seconds, latest = timeline(container, stream), -np.inf
        packet_rows = (
            (seconds(latest := packet.pts), packet.size, packet.is_keyframe, number)
            for number, packet in enumerate(packets(container, stream))
            if packet.pts is not None and packet.pts > latest  # B frames are small anyway
        )
        rows = np.fromiter(packet_rows, np.dtype((float, 4)))
    if len(rows) < 3:
        return []
    times, sizes, is_key, numbers = rows.T
    keys, others = np.flatnonzero(is_key), np.flatnonzero(is_key == 0)
    usual = median_filter(sizes[others], _NEIGHBOURS, mode="mirror")
    found = others[sizes[others] > _JUMP * usual + _LEAST_BYTES]
    # An encoder puts a keyframe at even steps, and an early one where the picture changes.
    steps = np.diff(numbers[keys], prepend=0)
    is_early = steps < 0.9 * (np.quantile(steps, 0.9) if len(steps) > 10 else np.inf)
    is_resized = np.abs(np.diff(np.log(sizes[keys]), prepend=0)) > (0.3 if others.size else 0.1)
    return sorted(times[np.concatenate([found, keys[is_early | is_resized]])].tolist())


class SpanReader:
    """Reads spans in time order. A group of pictures is decoded only as far as a span needs."""

    def __init__(self, path: Path) -> None:
        self._start = 0.0
        self._frames = self._decode(path)
        self._held: list[Decoded] = []

    def frames(self, start: float, end: float) -> Iterator[Decoded]:
        """Yield the frames from `start` to `end`, and those within `MARGIN` of them."""
        self._start, held, self._held = start - MARGIN, self._held, []
        for each in chain(held, self._frames):
            if each.time >= end - MARGIN:
                self._held.append(each)  # the next span may begin with it
            if each.time >= start - MARGIN:
                yield each
            if each.time >= end + MARGIN and not any(x.time > each.time for x in held):
                return

    def close(self) -> None:
        self._frames.close()

    def _decode(self, path: Path) -> Generator[Decoded]:
        with reading(path) as container:
            stream: Any = picture_stream(container)
            stream.thread_type = "AUTO"
            codec, seconds = stream.codec_context, timeline(container, stream)
            waiting: list[Any] = []
            references, latest, size = set[int](), -np.inf, 0

            def decode(packet: Any) -> Iterator[Decoded]:
                is_early = packet is not None and seconds(packet.pts) < self._start
                codec.skip_frame = "NONREF" if is_early and codec.name == "h264" else "DEFAULT"
                with suppress(av.FFmpegError):
                    for frame in codec.decode(packet):
                        if frame.pts is not None and not frame.is_corrupt:
                            yield Decoded(seconds(frame.pts), frame, frame.pts in references)
                            references.discard(frame.pts)

            for number, packet in enumerate(packets(container, stream)):
                if packet.pts is None:
                    return
                if packet.is_keyframe and seconds(packet.pts) <= self._start and number:
                    waiting, references, size = [], set(), 0
                    codec.flush_buffers()
                if packet.pts > latest:
                    references.add(latest := packet.pts)
                waiting.append(packet)
                size += packet.size
                # The first packet names the encoder, whose quirks the decoder must copy.
                if not number or seconds(int(latest)) >= self._start or size > _MOST_HELD_BYTES:
                    ready, waiting, size = waiting, [], 0
                    yield from chain.from_iterable(map(decode, ready))
            yield from chain.from_iterable(map(decode, [*waiting, None]))
