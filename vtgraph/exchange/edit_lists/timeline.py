"""Hits laid end to end, in whole frames of one rate: that of the first hit with a picture."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vtgraph.errors import UsageError
from vtgraph.exchange.clips import Excerpt, part_of
from vtgraph.media.timecodes import Clock, Footage, read_footage
from vtgraph.search.hits import Hit
from vtgraph.store.graph import Graph
from vtgraph.store.videos import list_videos
from vtgraph.text import shorten


class Item(NamedTuple):
    path: Path
    footage: Footage
    seconds: float
    """The whole file's."""
    first: int
    """The frame of the file at which it begins."""
    length: int
    place: int
    """The frame of the timeline at which it begins."""
    remark: str


class Timeline(NamedTuple):
    clock: Clock
    size: tuple[int, int]
    items: list[Item]


def lay_out(graph: Graph, hits: Sequence[Hit]) -> Timeline:
    if not hits:
        raise UsageError("There are no hits to list.")
    videos = {video.id: video for video in list_videos(graph, [hit.video_id for hit in hits])}
    parts = [part_of(graph, Excerpt(videos[x.video_id], x.start, x.end)) for x in hits]
    files = list(map(cache(read_footage), (part.source for part in parts)))
    main = next((file for file in files if file.size), files[0])
    items, place = [], 0
    for hit, (path, start, end), file in zip(hits, parts, files, strict=True):
        first = main.clock.frames(start)
        length = max(main.clock.frames(end) - first, 1)
        remark = one_line("Weak match: " * hit.weak + shorten(hit.text, 200))
        items.append(Item(path, file, videos[hit.video_id].duration, first, length, place, remark))
        place += length
    return Timeline(main.clock, main.size or (1920, 1080), items)


def one_line(text: str) -> str:
    """Return the text without line ends, or any character that XML or a terminal cannot take."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
