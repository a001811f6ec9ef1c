"""Joining a picture and a sound that were downloaded apart, without encoding either again."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av

from vtgraph.errors import MediaError
from vtgraph.media.container import audio_stream, packets, picture_stream, reading


def join_streams(parts: Sequence[Path], target: Path) -> None:
    """Write the first part's picture and the last one's sound as MP4."""
    with ExitStack() as stack:
        first, last = (stack.enter_context(reading(part)) for part in (parts[0], parts[-1]))
        picture, sound = picture_stream(first), audio_stream(last)
        if not (picture and sound):
            raise MediaError("What was downloaded lacks its picture or its sound.")
        output = stack.enter_context(av.open(f"file:{target}", "w", format="mp4"))

        def copied(container: Any, stream: Any, copy: Any) -> Iterator[tuple[float, Any]]:
            for packet in packets(container, stream):
                if (ticks := packet.pts if packet.dts is None else packet.dts) is not None:
                    time, packet.stream = float(ticks * stream.time_base), copy
                    yield time, packet

        tracks = [
            copied(container, stream, output.add_stream_from_template(stream, opaque=True))
            for container, stream in ((first, picture), (last, sound))
        ]
        for _, packet in heapq.merge(*tracks, key=lambda timed: timed[0]):
            output.mux(packet)
