"""Writing spans of a library's videos to a file of their own: one clip, or a reel of several."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vtgraph.errors import MediaError, UsageError
from vtgraph.exchange.targets import atomic_write, check_targets, safe_stem
from vtgraph.media.clip import Part, join_cuts
from vtgraph.store.graph import Graph
from vtgraph.store.videos import intact_file
from vtgraph.times import clock
from vtgraph.tree.nodes import Video

_SUFFIXES = (".mp4", ".m4a", ".m4v", ".mov")


class Excerpt(NamedTuple):
    video: Video
    start: float
    end: float


def write_clip(
    graph: Graph,
    excerpts: Sequence[Excerpt],
    margin: float,
    target: Path | None,
    *,
    overwrite: bool,
) -> Path:
    """Write the clip to `target`, a file or a folder. The file appears only once it is whole."""
    if not (parts := [part_of(graph, each, margin) for each in excerpts]):
        raise UsageError("There is nothing to cut.")
    if target is None or target.is_dir():
        name = f"{safe_stem(excerpts[0].video.name)}_{parts[0].start:.1f}-{parts[0].end:.1f}s"
        more = f"_and_{len(parts) - 1}_more" if parts[1:] else ""
        suffix = ".mp4" if any(each.video.kind == "video" for each in excerpts) else ".m4a"
        target = (target or Path()) / f"{name}{more}{suffix}"
    if target.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"A clip is an MP4 file. Name it {target.stem}.mp4, or name a folder.")
    check_targets(graph, [target], overwrite=overwrite)
    with atomic_write(target) as file:
        join_cuts(parts, file)
    return target


def part_of(graph: Graph, excerpt: Excerpt, margin: float = 0) -> Part:
    """Return the span of a file that plays the excerpt. Raise if there is none."""
    video, start, end = excerpt
    if video.kind == "subtitles":
        raise MediaError(f"{video.name} is subtitles alone, so there is nothing to play.")
    if video.imported and not video.path:
        raise MediaError(f"{video.name} was imported without its file. `vtgraph add` that first.")
    if not (0 <= start < min(end, video.duration) and margin >= 0):
        raise UsageError(
            f"A clip must end after it starts, and start before {clock(video.duration)}."
        )
    if not (source := intact_file(graph, video.id)):
        raise MediaError(
            f"{video.name} has been moved or changed since it was added. Add it where it is now."
        )
    return Part(source, max(start - margin, 0), min(end + margin, video.duration))
