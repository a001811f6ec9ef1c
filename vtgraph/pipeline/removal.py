"""Removing a video, with its frames, its uploaded copies and all that it gave to entities."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vtgraph.entities import derive, mentions
from vtgraph.errors import WouldLoseError
from vtgraph.sources.files import find_sources
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Transaction
from vtgraph.store.uploads import is_upload
from vtgraph.store.videos import intact_files
from vtgraph.tree.nodes import Video


def remove(
    graph: Graph, frames: FrameStore, library: Path, video: Video, *, yes: bool, dry_run: bool
) -> None:
    """Remove the video and its files. Without `yes`, raise if that would lose a user's work."""
    if not yes:
        _check_nothing_is_lost(graph, library, video)
    if not dry_run:
        remove_video(graph, frames, video.id, uploaded_files(graph, library, video.id))
        delete_leftovers(graph, frames, library)


def _check_nothing_is_lost(graph: Graph, library: Path, video: Video) -> None:
    """Raise WouldLoseError if removing the video would delete what cannot be made again."""
    losses = []
    (work,) = graph.run("notes.users_work", video_ids=[video.id]) or [{"count": 0}]
    if work["count"]:
        losses.append(f"your corrections to it ({work['count']})")
    if uploaded_files(graph, library, video.id) and all(
        is_upload(library, path) for path in intact_files(graph, video.id)
    ):
        losses.append("the library's copy of its file, which may be the only copy")
    if losses:
        raise WouldLoseError(f"Removing {video.name} deletes {' and '.join(losses)}.", "--yes")


def uploaded_files(graph: Graph, library: Path, video_id: str) -> list[Path]:
    """Return the video's copies in `uploads/`, with the files that belong to them alone."""
    paths = (Path(row["path"]) for row in graph.run("videos.files_of", video_id=video_id))
    own = [path for path in paths if is_upload(library, path) and path.exists()]
    sidecars: dict[bool, set[Path]] = {True: set(), False: set()}
    for source in find_sources({path.parent for path in own}):
        sidecars[source.path in own].update(source.files[1:])
    return [*own, *sorted(sidecars[True] - sidecars[False])]


def remove_video(
    graph: Graph, frames: FrameStore, video_id: str, uploads: Sequence[Path] = ()
) -> None:
    """Delete the video from the graph, which notes the files that `delete_leftovers` is to take."""

    def work(transaction: Transaction) -> None:
        transaction.given["video_id"] = video_id
        transaction.run("videos.seize")
        transaction.run("mentions.lock")
        transaction.run("videos.remove")
        mentions.drop_orphans(transaction)
        transaction.run("mentions.drop_own_names")
        transaction.run("mentions.drop_new_names")
        derive.assign_entities_in(transaction)
        transaction.run("videos.set_leftovers", add=[video_id, *map(str, uploads)], done=[])

    frames.location(video_id)  # which refuses an id that leads out of the store
    graph.transact(work)


def delete_leftovers(graph: Graph, frames: FrameStore, library: Path) -> None:
    """Delete the frames and uploads of removed videos, also after a removal was cut short."""
    for row in graph.run("videos.leftovers"):
        path = Path(name := row["name"])
        if not row["is_back"] and not path.is_absolute():
            frames.release(name)
        elif not row["is_back"] and is_upload(library, path):
            path.unlink(missing_ok=True)
            with suppress(OSError):  # it holds other uploads
                path.parent.rmdir()
        graph.run("videos.set_leftovers", add=[], done=[name])
