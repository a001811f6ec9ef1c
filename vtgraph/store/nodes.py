"""Reading trees and single nodes."""

from vtgraph.errors import NotFoundError
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.schema import space_models
from vtgraph.tree.nodes import Node, Note, Passage, Tree, Video, assemble


def read_tree(graph: Graph, frames: FrameStore, video: Video) -> Tree:
    text = space_models(graph).get("text")
    return Tree(
        video, _below(graph, frames, video.id, vectors=True), len(text.probe) if text else 0
    )


def read_node(graph: Graph, frames: FrameStore, node_id: str) -> Node | Passage | Note:
    if node := assemble(_below(graph, frames, node_id, vectors=False)).get(node_id):
        return node
    for row in graph.run("speech.passage", id=node_id):
        return Passage(**row["passage"])
    for row in graph.run("tools.note", id=node_id):
        return Note(**row["note"])
    raise NotFoundError(f"The library has no node {node_id}.")


def _below(graph: Graph, frames: FrameStore, root_id: str, *, vectors: bool) -> list[Row]:
    nodes = [row["node"] for row in graph.run("tree.below", id=root_id, vectors=vectors)]
    return [node | {"frame": frames.location(node.get("frame", ""))} for node in nodes]
