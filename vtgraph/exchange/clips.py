"""Writing a span of a library's video to a file of its own."""

from pathlib import Path

from vtgraph.errors import MediaError, UsageError
from vtgraph.exchange.targets import atomic_write, check_targets, safe_stem
from vtgraph.media.clip import cut
from vtgraph.store.graph import Graph
from vtgraph.store.videos import intact_file
from vtgraph.times import clock
from vtgraph.tree.nodes import Video

_SUFFIXES = (".mp4", ".m4a", ".m4v", ".mov")


def write_clip(
    graph: Graph,
    video: Video,
    start: float,
    end: float,
    margin: float,
    target: Path | None,
    *,
    overwrite: bool,
) -> Path:
    """Write the clip to `target`, a file or a folder. The file appears only once it is whole."""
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
    start, end = max(start - margin, 0), min(end + margin, video.duration)
    if target is None or target.is_dir():
        stem = safe_stem(video.name)
        suffix = ".mp4" if video.kind == "video" else ".m4a"
        target = (target or Path()) / f"{stem}_{start:.1f}-{end:.1f}s{suffix}"
    if target.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"A clip is an MP4 file. Name it {target.stem}.mp4, or name a folder.")
    check_targets(graph, [target], overwrite=overwrite)
    with atomic_write(target) as part:
        cut(source, start, end, part)
    return target
