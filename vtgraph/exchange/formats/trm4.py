"""Reading a TRM4 store's tree.json. Its ids are unreliable, so only its links are followed."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from vtgraph.errors import MediaError
from vtgraph.exchange.formats.trees import OriginalId, Seconds, SourceNode, SourceTree
from vtgraph.store.graph import Row
from vtgraph.text import as_line

_HELD_BY_NODES = frozenset(["level", "time_range", "card", "children_ids", "node_id", "parent_id"])


class _Node(BaseModel):
    level: Literal[1, 2, 3]
    time_range: tuple[Seconds, Seconds] | None = None
    card: dict[str, Any] | None = None
    subtitle: Any = None
    children_ids: list[OriginalId] | None = None
    parent_id: str | None = None


class _Document(BaseModel):
    video_id: Annotated[OriginalId | None, Field(alias="videoID")] = None
    duration_seconds: Seconds | None = None
    duration_category: str | None = None
    domain: str | None = None
    nodes: dict[OriginalId, _Node]


def read(data: Row, folder_name: str) -> SourceTree:
    document = _Document.model_validate(data)
    name = document.video_id or folder_name
    sources = {
        id_: SourceNode(
            id_,
            node.level,
            node.card or {},
            node.time_range,
            subtitle=said if isinstance(said := node.subtitle, str) else as_line(said, " "),
            frame_paths=[f"frames/{id_.removeprefix(name + '_')}.jpg"] if node.level == 3 else (),
        )
        for id_, node in document.nodes.items()
    }
    parents: dict[str, str] = {}
    for id_, node in document.nodes.items():
        for child in node.children_ids or ():
            if child not in sources:
                raise MediaError(f"{id_} has the child {child}, which is not in the file")
            if parents.setdefault(child, id_) != id_:
                raise MediaError(f"{child} is a child of both {parents[child]} and {id_}")
    for id_, node in document.nodes.items():
        if node.level > 1 and parents.setdefault(id_, node.parent_id or "") not in sources:
            raise MediaError(f"{id_} is on level {node.level} and has no parent")
    for child, parent in parents.items():
        if sources[child].level != sources[parent].level + 1:
            raise MediaError(f"{child} is not one level below its parent {parent}")
        sources[parent].children.append(sources[child])

    rest = {
        id_: others
        for id_, node in data["nodes"].items()
        if (others := {key: node[key] for key in node.keys() - _HELD_BY_NODES if node[key]})
    }
    return SourceTree(
        "trm4",
        name=name,
        identity=name,
        scenes=[source for source in sources.values() if source.level == 1],
        original=[data | {"nodes": rest}],
        duration=document.duration_seconds or None,
        tags=list(filter(None, [document.duration_category, document.domain])),
    )
