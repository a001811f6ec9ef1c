"""Reading and writing TreeIndex JSON, with Cards or in its older form."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from vtgraph.errors import MediaError
from vtgraph.exchange.formats.trees import OriginalId, Seconds, SourceNode, SourceTree, card_fields
from vtgraph.store.graph import Row
from vtgraph.text import typed
from vtgraph.tree.cards import CARD_TYPES
from vtgraph.tree.nodes import L1Node, L3Node, Matrix, Node, Tree
from vtgraph.tree.speakers import dialogue_in
from vtgraph.tree.speech import Cue

Form = Literal["cards", "older"]
Embed = Callable[[Sequence[str]], tuple[str, Matrix]]
"""A function that returns the text model's name and the vectors of some texts."""
_OLDER_SUMMARY = {1: "summary", 2: "description", 3: "description"}
_SAFE_ID = re.compile(r"\w[\w.-]{0,150}")


class _Entry(BaseModel):
    id: OriginalId
    card: dict[str, Any] | None = None
    summary: str | None = None
    description: str | None = None
    raw_content: str | None = None
    time_range: tuple[Seconds, Seconds] | None = None
    timestamp: Seconds | None = None
    frame_path: str | None = None
    subtitle: str | None = None
    children: list[_Entry] | None = None

    def as_card(self, level: int) -> dict[str, Any]:
        summary = {CARD_TYPES[level].field_names()[0]: self.summary or self.description}
        return summary if self.card is None else self.card


def _keyword(value: object) -> str:
    return typed(str(value)).lower()


class _Metadata(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    source_path: str | None = None
    modality: Annotated[Literal["video", "text"], BeforeValidator(_keyword)] = "video"


class _Document(BaseModel):
    metadata: _Metadata = _Metadata()
    roots: list[_Entry]


def read(data: Row, file_name: str) -> SourceTree:
    document = _Document.model_validate(data)
    scenes = [_source_node(entry, 1) for entry in document.roots]
    sources = [source for scene in scenes for source in scene.walk()]
    for id_, uses in Counter(source.original_id for source in sources).most_common(1):
        if uses > 1:
            raise MediaError(f"the id {id_} is used {uses} times")
    path = document.metadata.source_path or ""
    # The file's name cannot identify it: trees of two videos are often both called tree.json.
    nodes = [(each.original_id, each.card, each.span, each.timestamp) for each in sources]
    content = json.dumps([path, document.metadata.modality, nodes], sort_keys=True).encode()
    return SourceTree(
        "treeindex",
        name=PureWindowsPath(path).name or file_name,
        identity=hashlib.sha256(content).hexdigest(),
        scenes=scenes,
        original=[
            data | {"roots": []},
            *({"place": i, "root": r} for i, r in enumerate(data["roots"])),
        ],
        is_text=document.metadata.modality == "text",
    )


def _source_node(entry: _Entry, level: int) -> SourceNode:
    if level == 3 and entry.children:
        raise MediaError(f"{entry.id} has children, though it is on the third level")
    paths = [entry.frame_path, f"frames/{entry.id}.jpg"] if entry.frame_path else []
    return SourceNode(
        entry.id,
        level,
        entry.as_card(level),
        entry.time_range,
        entry.timestamp if level == 3 else None,
        entry.subtitle or entry.raw_content,
        paths,
        is_leaf=level == 2 and not entry.children and "subtitle" in entry.model_fields_set,
        children=[_source_node(child, level + 1) for child in entry.children or ()],
    )


class Writer:
    """Writes a tree as a TreeIndex. Imported entries that have not changed go out as they came."""

    def __init__(
        self, tree: Tree, cues: Sequence[Cue], original: Sequence[Row], form: Form | None
    ) -> None:
        self._tree, self._cues = tree, cues
        parts = original if tree.video.imported == "treeindex" else ()
        self._head: Row = next((part for part in parts if "roots" in part), {})
        roots = sorted((part for part in parts if "roots" not in part), key=lambda p: p["place"])
        self._entries = {str(e["id"]): e for part in roots for e in _walk(part["root"])}
        self._places = {id_: place for place, id_ in enumerate(self._entries)}
        has_cards = not self._entries or any("card" in entry for entry in self._entries.values())
        self._form = form or ("cards" if has_cards else "older")
        self._keeps_ids = all(
            node.original_id in self._entries and _SAFE_ID.fullmatch(node.original_id or "")
            for node in tree
        )
        self.frames: dict[str, L3Node] = {}
        """The frames that the document refers to, by the path that it gives each."""

    def document(self, has_frame: Callable[[L3Node], bool], embed: Embed | None) -> Row:
        video, written = self._tree.video, list[tuple[Node, Row]]()

        def entries(nodes: Sequence[Node], prefix: str) -> list[Row]:
            if self._keeps_ids:
                nodes = sorted(nodes, key=lambda node: self._places[node.original_id or ""])
            made = []
            for place, node in enumerate(nodes):
                id_ = node.original_id if self._keeps_ids else f"{prefix}l{node.level}_{place}"
                made.append(entry := self._entry(node, str(id_), has_frame))
                written.append((node, entry))
                if node.level < 3:
                    entry["children"] = entries(node.children, f"{id_}_")
            return made

        roots = entries(self._tree.scenes, "")
        own = {"source_path": video.path or video.name, "modality": "video"}
        metadata = dict(self._head.get("metadata", own))
        if embed and not all(entry.get("embedding") for _, entry in written):
            model, vectors = embed([node.card.summary for node, _ in written])
            metadata |= {"embed_model": model, "embed_dim": vectors.shape[1]}
            for (_, entry), vector in zip(written, vectors.astype("<f4"), strict=True):
                entry["embedding"] = base64.b64encode(vector.tobytes()).decode()
        for _, entry in () if embed else written:
            if entry.get("embedding"):
                del entry["embedding"]
        return self._head | {"metadata": metadata, "roots": roots}

    def _entry(self, node: Node, id_: str, has_frame: Callable[[L3Node], bool]) -> Row:
        imported = self._entries.get(node.original_id or "", {})
        entry = {"id": id_} | {n: v for n, v in imported.items() if n not in ("id", "children")}
        old = card_fields(node.level, _Entry(**entry).as_card(node.level))
        if next(iter(old.known.values())) != node.card.summary:
            entry.pop("embedding", None)
        # The format's Cards have no title, and a reader may refuse a field that it does not know.
        has_title = bool(old.known.get("title"))
        fields = node.card.properties() | ({} if has_title or node.level > 1 else {"title": ""})
        is_same = old == (fields, node.card.model_extra)
        if not (imported and is_same and ("card" in imported) == (self._form == "cards")):
            entry = {n: v for n, v in entry.items() if n not in ("card", "summary", "description")}
            if self._form == "older":
                entry[_OLDER_SUMMARY[node.level]] = node.card.summary
            else:
                entry["card"] = _card(node, has_title=has_title)
        if isinstance(node, L3Node):
            entry = entry if imported else entry | {"timestamp": node.timestamp, "frame_path": None}
            if has_frame(node) or entry.get("frame_path"):
                entry["frame_path"] = f"frames/{id_}.jpg"
            if has_frame(node):
                self.frames[entry["frame_path"]] = node
        elif not imported or _has_moved(node, imported.get("time_range")):
            entry["time_range"] = [node.start, node.end]
        if not (imported or isinstance(node, L1Node) or node.children):
            entry["subtitle"] = dialogue_in(self._cues, node.start, node.end) or node.speech or None
        return entry


def _has_moved(node: Node, span: Sequence[float] | None) -> bool:
    return bool(span) and [round(float(t), 3) for t in span or ()] != [node.start, node.end]


def _card(node: Node, *, has_title: bool) -> Row:
    card = node.card.model_dump(mode="json")
    if node.level == 1 and not has_title:
        del card["title"]
    for name in list(card):
        if node.level == 3 and name.startswith("visual_attributes."):
            card["visual_attributes"][name.partition(".")[2]] = card.pop(name)
    return card


def _walk(entry: Row) -> Iterator[Row]:
    yield entry
    for child in entry.get("children") or ():
        yield from _walk(child)
