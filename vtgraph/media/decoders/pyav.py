"""Sampling frames with PyAV, taking those that are cheapest to decode.

Any frame of a sampling interval (a cell) can be its sample, so this takes the keyframe, or else
the first reference frame. Packets alone tell which that is. Each group of pictures is then decoded
only that far, without its non-reference frames, on a thread of its own.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import Any

import av
from av.container import InputContainer

from vtgraph.media.container import (
    HAS_NO_PRESENTATION_TIMES,
    decoded,
    open_container,
    packets,
    picture_stream,
    reading,
    timeline,
)
from vtgraph.media.frames import Frame, Sampling
from vtgraph.media.pixels import Converter

MAX_THREADS = 8
# A longer group of pictures goes to its decoder in several runs, which bounds memory.
RUN_CELLS = 8
RUN_BYTES = 32 << 20
IN_FLIGHT_BYTES = 256 << 20
IN_FLIGHT_RUNS_A_THREAD = 8
LONGEST_GAP_CELLS = 1.5
"""The longest gap between samples, in cells, so that nothing lasting 3 s is missed."""

_ONE_INDEX_AT_A_TIME = Lock()
"""Limits memory: an open MP4 holds an index of its packets, about 8 MB an hour."""
_SKIPS_NON_REFERENCE = {"h264", "hevc", "mpeg2video"}


class _NeedsFullDecode(Exception):
    """The file's packets do not say which frames will come out, or its keyframes are not whole."""


@dataclass
class _Run:
    """Packets for one decoder to take in order."""

    packets: list[Any] = field(default_factory=list)
    wanted: set[int] = field(default_factory=set)
    size: int = 0
    ends_group: bool = True


def scan(path: Path, sampling: Sampling) -> Iterator[Frame]:
    taken: set[float] = set()
    try:
        for frame in _decode_cheapest(path, sampling):
            taken.add(frame.time)
            yield frame
    except _NeedsFullDecode:
        if sampling.times is None:
            yield from decode_all(path, sampling, max(taken, default=None))
    if missed := set(sampling.times or ()) - taken:
        yield from decode_all(path, replace(sampling, times=missed))


def decode_all(path: Path, sampling: Sampling, previous: float | None = None) -> Iterator[Frame]:
    """Decode every frame, and yield those that the sampling wants after the time `previous`."""
    with reading(path) as container:
        if not (stream := picture_stream(container)):
            return
        stream.thread_type = "AUTO"
        convert = Converter(stream, sampling)
        seconds, time = timeline(container, stream), 0.0
        for frame in decoded(container, stream):
            by_order = container.format.name in HAS_NO_PRESENTATION_TIMES or frame.pts is None
            if (ticks := frame.dts if by_order else frame.pts) is not None:
                time = seconds(ticks)
            else:
                time = round(time + float(frame.duration * (stream.time_base or 0)), 3)
            if sampling.wants(time, previous):
                previous = time
                yield Frame(time, convert(frame))


def _decode_cheapest(path: Path, sampling: Sampling) -> Iterator[Frame]:
    with reading(path) as container, ExitStack() as stack:
        if not (stream := picture_stream(container)):
            return
        if container.format.name in HAS_NO_PRESENTATION_TIMES:
            raise _NeedsFullDecode
        seconds, convert = timeline(container, stream), Converter(stream, sampling)
        frame_bytes = 2 * stream.width * stream.height
        threads: list[_DecoderThread] = []
        in_flight: deque[tuple[Future[list[av.VideoFrame]], int]] = deque()
        held_bytes, inside_group = 0, False

        def finish_oldest() -> Iterator[Frame]:
            nonlocal held_bytes
            future, size = in_flight.popleft()
            held_bytes -= size
            for frame in future.result():
                yield Frame(seconds(frame.pts or 0), convert(frame))

        for run in _runs(container, stream, sampling):
            if not threads:
                for index in range(min(MAX_THREADS, os.process_cpu_count() or 1)):
                    make = partial(_decoder, path, stream, run.packets[0], is_spare=index > 0)
                    threads.append(stack.enter_context(closing(_DecoderThread(make))))
            if not inside_group:
                if run.ends_group and not run.wanted:
                    continue
                thread = min(threads, key=_DecoderThread.backlog)
            inside_group = not run.ends_group
            in_flight.append((thread.submit(run), size := run.size + len(run.wanted) * frame_bytes))
            held_bytes += size
            while in_flight and (
                in_flight[0][0].done()
                or held_bytes > IN_FLIGHT_BYTES
                or len(in_flight) > IN_FLIGHT_RUNS_A_THREAD * len(threads)
            ):
                yield from finish_oldest()
        while in_flight:
            yield from finish_oldest()


def _runs(container: InputContainer, stream: av.VideoStream, sampling: Sampling) -> Iterator[_Run]:
    """Yield the packets in runs, each with the frames to take from it."""
    seconds = timeline(container, stream)
    run = _Run()
    candidates: list[tuple[float, int]] = []
    previous: float | None = None
    latest: int | None = None
    keyframe, sparse = 0, False
    longest_gap = LONGEST_GAP_CELLS * sampling.interval

    def choose(next_keyframe: float | None) -> _Run:
        nonlocal previous
        candidates.sort()
        for position, (time, pts) in enumerate(candidates, start=1):
            if not sampling.wants(time, previous):
                continue
            if next_keyframe is not None and sampling.times is None and pts != run.packets[0].pts:
                cell, keyframe_cell = sampling.cell(time), sampling.cell(next_keyframe)
                if cell == keyframe_cell and next_keyframe - (previous or 0) <= longest_gap:
                    break
                can_wait = position < len(candidates) and (
                    sampling.cell(candidates[position][0]) == cell
                )
                too_early = next_keyframe - time > longest_gap
                if cell + 1 == keyframe_cell and too_early and can_wait:
                    continue
            run.wanted.add(pts)
            previous = time
        candidates.clear()
        if run.ends_group:
            while run.packets[1:] and run.packets[-1].pts not in run.wanted:
                run.packets.pop()  # nothing after the last wanted frame matters
        return run

    for packet in packets(container, stream):
        if packet.pts is None or (latest is None and not packet.is_keyframe):
            raise _NeedsFullDecode
        # A packet that shows later than all before it is an I or P frame; B frames look back.
        advances = latest is None or packet.pts > latest
        time = seconds(packet.pts)
        if run.packets and packet.is_keyframe:
            yield choose(time)
            run = _Run()
        elif (
            advances
            and candidates
            and (run.size > RUN_BYTES or time - candidates[0][0] > RUN_CELLS * sampling.interval)
        ):
            run.ends_group = False
            yield choose(None)
            run = _Run()
        run.packets.append(packet)
        run.size += packet.size
        if packet.is_keyframe:
            keyframe = packet.pts
        if advances:
            # At a few frames a second, a whole cell can pass with nothing but B frames in it.
            sparse = latest is not None and time - seconds(latest) > sampling.interval / 4
            latest = packet.pts
        if (advances or (sparse and packet.pts > keyframe)) and not packet.is_discard:
            candidates.append((time, packet.pts))
    if run.packets:
        yield choose(None)


def _decoder(
    path: Path, stream: av.VideoStream, first: Any, *, is_spare: bool
) -> av.VideoCodecContext:
    """Return a container's own decoder, which knows the rotation and colours in the header."""
    codec = stream.codec_context
    if is_spare:
        with _ONE_INDEX_AT_A_TIME, open_container(path) as again:
            codec = next(s for s in again.streams.video if s.index == stream.index).codec_context
    codec.thread_count = 1
    if codec.name == "h264":
        # Only the first packet names the encoder, whose quirks the decoder must copy.
        codec.skip_frame = "ALL"
        codec.decode(first)
        codec.flush_buffers()
    return codec


class _DecoderThread:
    """One thread with one single-threaded decoder, which it opens when it first has work."""

    def __init__(self, make_decoder: Callable[[], av.VideoCodecContext]) -> None:
        self._make_decoder = make_decoder
        self._thread = ThreadPoolExecutor(1)
        self._queued: dict[Future[list[av.VideoFrame]], int] = {}
        self._awaited: set[int] = set()
        self._keyframe: int | None = None

    def submit(self, run: _Run) -> Future[list[av.VideoFrame]]:
        future = self._thread.submit(self._decode, run)
        self._queued[future] = len(run.packets)
        return future

    def backlog(self) -> int:
        self._queued = {future: size for future, size in self._queued.items() if not future.done()}
        return sum(self._queued.values())

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    @cached_property
    def _codec(self) -> av.VideoCodecContext:
        return self._make_decoder()

    def _decode(self, run: _Run) -> list[av.VideoFrame]:
        self._awaited |= run.wanted
        frames: list[av.VideoFrame] = []
        try:
            skips = self._codec.name in _SKIPS_NON_REFERENCE
            for packet in run.packets:
                if packet.is_keyframe:
                    self._keyframe = packet.pts
                if skips:
                    self._codec.skip_frame = "DEFAULT" if packet.pts in run.wanted else "NONREF"
                frames += filter(self._is_awaited, self._codec.decode(packet))
            if run.ends_group:
                frames += filter(self._is_awaited, self._codec.decode(None))
                self._codec.flush_buffers()
        except av.FFmpegError:
            raise _NeedsFullDecode from None
        if run.ends_group and self._awaited:
            raise _NeedsFullDecode
        return frames

    def _is_awaited(self, frame: av.VideoFrame) -> bool:
        if frame.is_corrupt or (frame.pts == self._keyframe and not frame.key_frame):
            raise _NeedsFullDecode
        if frame.pts not in self._awaited:
            return False
        if frame.pts != min(self._awaited):  # an earlier one never came
            raise _NeedsFullDecode
        self._awaited.remove(frame.pts)
        return True
