"""Frames from anywhere in a file, found by seeking."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from vtgraph.media.container import decoded, picture_stream, reading, timeline
from vtgraph.media.frames import Frame, Sampling
from vtgraph.media.pixels import Converter

_PREROLL = 10
"""The seconds decoded before a time. Some files show true frames only well after a keyframe."""

Timed = tuple[float, Any]


def stills(
    path: Path, times: Iterable[float], max_side: int, *, repeats: bool = False
) -> Iterator[Frame]:
    """Yield the frame on screen at each of the sorted times, each once unless with `repeats`."""
    with reading(path) as container:
        if not (stream := picture_stream(container)):
            return
        stream.thread_type = "AUTO"
        convert = Converter(stream, Sampling(max_side=max_side))
        frames: Iterator[Timed] | None = None
        shown = upcoming = last_time = None
        for time in times:
            if frames is None or (upcoming and time - upcoming[0] > 3 * _PREROLL):
                frames = frames_from(container, stream, time)
                shown, upcoming = None, next(frames, None)
            while upcoming and (upcoming[0] <= time or not shown):
                shown, upcoming = upcoming, next(frames, None)
            if shown and (repeats or shown[0] != last_time):
                last_time = shown[0]
                yield Frame(round(float(time), 3), convert(shown[1]))


def frames_from(container: InputContainer, stream: Any, start: float) -> Iterator[Timed]:
    """Yield video or audio frames with their times, beginning at or before `start`."""
    seconds = timeline(container, stream)
    # A file with no index can land past the place that was asked for.
    for preroll in (_PREROLL, 6 * _PREROLL, start + _PREROLL):
        if start > _PREROLL:
            time = start - preroll + (container.start_time or 0) / av.time_base
            container.seek(round(time / stream.time_base), stream=stream)
        frames = ((seconds(f.pts), f) for f in decoded(container, stream) if f.pts is not None)
        first = next(frames, None)
        if start <= preroll or (first and first[0] <= start):
            yield from [first] if first else []
            yield from frames
            return
