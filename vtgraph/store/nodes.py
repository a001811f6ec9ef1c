"""Reading trees and single nodes."""

from collections.abc import Sequence

from vtgraph.errors import AmbiguousNameError, NotFoundError
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.spaces import space_models
from vtgraph.tree.ids import is_node_id
from vtgraph.tree.nodes import Node, Note, Passage, Tree, Video, assemble


def read_tree(graph: Graph, frames: FrameStore, video: Video) -> Tree:
    text = space_models(graph).get("text")
    rows = _subtree_rows(graph, frames, video.id, vectors=True)
    return Tree(video, rows, len(text.probe) if text else 0)


def read_node(graph: Graph, frames: FrameStore, node_id: str) -> Node | Passage | Note:
    if node := assemble(_subtree_rows(graph, frames, node_id, vectors=False)).get(node_id):
        return node
    for row in graph.run("speech.passage", id=node_id):
        return Passage(**row["passage"])
    for note in read_notes(graph, None, node_id):
        return note
    raise NotFoundError(f"The library has no node {node_id}.")


def read_notes(graph: Graph, video_ids: Sequence[str] | None, id_: str | None = None) -> list[Note]:
    rows = graph.run("notes.read", id=id_, video_ids=video_ids)
    return [Note(**{k: v for k, v in row["note"].items() if v is not None}) for row in rows]


def frames_at(graph: Graph, moments: Sequence[tuple[str, float]]) -> list[str | None]:
    """Return the key of the frame at each pair of a video id and a time."""
    return [row["key"] for row in graph.run("tree.frames_at", moments=moments)] if moments else []


def resolve_node_id(graph: Graph, name: str, video_ids: Sequence[str] | None = None) -> str:
    """Return the id of the imported node whose original id is `name`, or else `name` itself."""
    if is_node_id(name) or len(name) > 1000:
        return name
    name = name.encode(errors="replace").decode()
    rows = graph.run("tree.by_original_id", id=name, video_ids=video_ids)
    if rows[1:]:
        raise AmbiguousNameError(
            f"Several videos have a node {name}. Say which, or give an id such as {rows[0]['id']}."
        )
    return rows[0]["id"] if rows else name


def _subtree_rows(graph: Graph, frames: FrameStore, root_id: str, *, vectors: bool) -> list[Row]:
    nodes = [row["node"] for row in graph.run("tree.subtree", id=root_id, vectors=vectors)]
    return [n | {"frame": frames.location(n["frame"]) if "frame" in n else ""} for n in nodes]
