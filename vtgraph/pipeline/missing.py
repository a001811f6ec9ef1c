"""Finding the videos whose files are gone, as opposed to those on a disk that is not mounted."""

import os
from contextlib import suppress
from pathlib import Path

from vtgraph.store.graph import Graph, Row
from vtgraph.store.videos import folder_id, list_videos
from vtgraph.tree.cards import Frozen
from vtgraph.tree.nodes import Video


class Missing(Frozen):
    gone: tuple[Video, ...]
    """Their folders are there, and their files are not."""
    out_of_reach: tuple[Video, ...]
    """Their folders are missing, unreadable or new and empty, as when a disk is not mounted."""


def find_missing(graph: Graph, deleted: Path | None) -> Missing:
    """Return the videos with no file. With `deleted`, only those under it, which count as gone."""
    gone, out_of_reach = list[str](), list[str]()
    for row in graph.run("videos.with_files"):
        paths = [Path(file["path"]) for file in row["files"]]
        if any(map(os.path.exists, paths)):
            continue
        is_named = [bool(deleted and path.is_relative_to(deleted)) for path in paths]
        if deleted and not any(is_named):
            continue
        others = (file for file, named in zip(row["files"], is_named, strict=True) if not named)
        (gone if all(map(_is_gone, others)) else out_of_reach).append(row["id"])
    return Missing(gone=list_videos(graph, gone), out_of_reach=list_videos(graph, out_of_reach))


def _is_gone(file: Row) -> bool:
    path = Path(file["path"])
    with suppress(OSError):
        names = {each.name for each in path.parent.iterdir()}  # a dangling link is still listed
        if path.name in names:
            return False
        if file["folder_id"] == (now := folder_id(path.parent)):
            return True
        # A disk gets a new number each time it is mounted, and its folders keep theirs. But the
        # top folders of two disks have the same.
        is_same = (file["folder_id"] or now).split(":")[1] == now.split(":")[1]
        return is_same and not path.parent.is_mount() and any(name[0] != "." for name in names)
    return False
