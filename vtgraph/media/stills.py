"""Frames from anywhere in a file, found by seeking."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from vtgraph.media.container import decoded, picture_stream, reading, timeline
from vtgraph.media.frames import Frame, Sampling
from vtgraph.media.pixels import Converter

_RUN_UP = 10
"""Seconds decoded before a time. Some files take a while after a keyframe to show a true frame."""

Timed = tuple[float, Any]


def stills(
    path: Path, times: Iterable[float], max_side: int, *, repeats: bool = False
) -> Iterator[Frame]:
    """The frame on screen at each time, in order, and none twice unless with `repeats`."""
    with reading(path) as container:
        if not (stream := picture_stream(container)):
            return
        stream.thread_type = "AUTO"
        convert = Converter(stream, Sampling(max_side=max_side))
        frames: Iterator[Timed] | None = None
        shown = coming = given = None
        for time in times:
            if frames is None or (coming and time - coming[0] > 3 * _RUN_UP):
                frames = frames_from(container, stream, time)
                shown, coming = None, next(frames, None)
            while coming and (coming[0] <= time or not shown):
                shown, coming = coming, next(frames, None)
            if shown and (repeats or shown[0] != given):
                given = shown[0]
                yield Frame(round(float(time), 3), convert(shown[1]))


def frames_from(container: InputContainer, stream: Any, start: float) -> Iterator[Timed]:
    """Frames of picture or sound with their times, beginning at or before `start`."""
    seconds = timeline(container, stream)
    # A file with no index can land past the place that was asked for.
    for run_up in (_RUN_UP, 6 * _RUN_UP, start + _RUN_UP):
        if start > _RUN_UP:
            time = start - run_up + (container.start_time or 0) / av.time_base
            container.seek(round(time / stream.time_base), stream=stream)
        frames = ((seconds(f.pts), f) for f in decoded(container, stream) if f.pts is not None)
        first = next(frames, None)
        if start <= run_up or (first and first[0] <= start):
            yield from [first] if first else []
            yield from frames
            return
