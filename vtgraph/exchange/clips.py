"""Writing a span of a library's video to a file of its own."""

import re
import secrets
from pathlib import Path

from vtgraph.errors import MediaError, UsageError
from vtgraph.media.clip import cut
from vtgraph.store.graph import Graph
from vtgraph.store.videos import intact_file
from vtgraph.text import clock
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
    """`target` is a file or a folder. The file appears only once it is whole."""
    if video.kind == "subtitles":
        raise MediaError(f"{video.name} is subtitles alone, so there is nothing to play.")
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
        stem = re.sub(r"[^\w.-]+", "_", Path(video.name).stem)[:60].lstrip(".-")
        suffix = ".mp4" if video.kind == "video" else ".m4a"
        target = (target or Path()) / f"{stem}_{start:.1f}-{end:.1f}s{suffix}"
    _check_target(graph, target, overwrite=overwrite)

    part = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        part.touch()  # so that a folder that cannot be written is not blamed on the video
        cut(source, start, end, part)
        part.replace(target)
    finally:
        part.unlink(missing_ok=True)
    return target


def _check_target(graph: Graph, target: Path, *, overwrite: bool) -> None:
    if target.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"A clip is an MP4 file. Name it {target.stem}.mp4, or name a folder.")
    if not target.parent.is_dir():
        raise UsageError(f"There is no folder {target.parent}.")
    if not target.exists():
        return
    paths = (Path(file["path"]) for file in graph.run("videos.files"))
    if any(path.exists() and path.samefile(target) for path in paths):
        raise UsageError(f"{target} is one of the library's videos. Choose another name.")
    if not overwrite:
        raise UsageError(f"{target} exists. Choose another name, or add --overwrite.")
