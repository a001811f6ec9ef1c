"""A tree as another program wrote it, and the nodes that it becomes here."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from vtgraph.keywords import searchable
from vtgraph.media.container import MAX_SECONDS
from vtgraph.store.frames import frame_key
from vtgraph.store.graph import Row
from vtgraph.text import as_line, join
from vtgraph.tree.cards import CARD_TYPES, IMPORTED, REQUIRED, VisualAttributes, card_text
from vtgraph.tree.ids import node_id
from vtgraph.tree.plan import PlannedNode
from vtgraph.tree.speech import Cue

Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS, allow_inf_nan=False)]
OriginalId = Annotated[str, Field(min_length=1, max_length=500, coerce_numbers_to_str=True)]
_UNTIMED_SECONDS = 10
"""The length of each leaf where the file has no times."""
_SHORTEST_OVERLAP = 8
_FOREIGN_PROMPT = -1
_BLANK = {level: card().properties() for level, card in CARD_TYPES.items()}


@dataclass
class SourceNode:
    """A node as an imported file gives it."""

    original_id: str
    level: int
    card: Mapping[str, Any]
    span: tuple[float, float] | None = None
    timestamp: float | None = None
    subtitle: str | None = None
    frame_paths: Sequence[str] = ()
    """The paths, relative to the tree's file, at which its picture may be."""
    is_leaf: bool = False
    children: list[SourceNode] = field(default_factory=list)

    def walk(self) -> Iterator[SourceNode]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass
class SourceTree:
    format: Literal["treeindex", "trm4"]
    name: str
    identity: str
    """Two imports with the same identity are of the same video."""
    scenes: list[SourceNode]
    original: list[Any]
    """The file's data that nodes do not hold, in parts small enough for one property each."""
    is_text: bool = False
    duration: float | None = None
    tags: Sequence[str] = ()


class CardFields(NamedTuple):
    known: Row
    """The fields that our Cards have, flattened and converted to their types."""
    extras: Row


class NodePair(NamedTuple):
    """A node with our id and span, and the node in the file that it was made from."""

    node: PlannedNode
    source: SourceNode


def plan_nodes(video_id: str, tree: SourceTree) -> list[NodePair]:
    """Give every node a span and an id, and return them by level and then by time."""
    for scene in tree.scenes:
        _span_from_children(scene)
    _fill_spans(tree.scenes, 0, tree.duration)
    pairs: list[NodePair] = []
    uses: Counter[str] = Counter()

    def place(source: SourceNode, parent_id: str) -> None:
        start, end = (round(time, 3) for time in source.span or ())
        at = None
        if source.level == 3:
            at = round((start + end) / 2 if source.timestamp is None else source.timestamp, 3)
        id_ = node_id(video_id, f"L{source.level}", *((start, end) if at is None else (at,)))
        uses[id_] += 1
        if (repeats := uses[id_] - 1) > 0:  # a third number tells apart nodes at one time
            id_ += f"_{repeats}" if at is None else f"_{id_.rpartition('_')[2]}_{repeats}"
        pairs.append(NodePair(PlannedNode(id_, parent_id, source.level, start, end, at), source))
        for child in source.children:
            place(child, id_)

    for scene in tree.scenes:
        place(scene, video_id)
    return sorted(pairs, key=lambda each: (each.node.level, each.node.start, each.node.id))


def _span_from_children(source: SourceNode) -> None:
    if source.span or not source.children:
        return
    times: list[float] = []
    for child in source.children:
        _span_from_children(child)
        times += child.span or (() if child.timestamp is None else [child.timestamp])
    source.span = (min(times), max(times)) if times else None


def _fill_spans(sources: Sequence[SourceNode], start: float, end: float | None) -> None:
    """Divide the time between their neighbours among nodes with no span, by their leaf counts."""
    if end is not None and all(s.timestamp is not None and not s.span for s in sources):
        _around_timestamps(sources, start, end)
    runs = [list(run) for _, run in groupby(sources, lambda source: source.span is None)]
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        if run[0].span is None:
            sizes = [sum(not node.children for node in source.walk()) for source in run]
            until = following[0].span[0] if following and following[0].span else end
            each = _UNTIMED_SECONDS if until is None else max(until - start, 0) / sum(sizes)
            for source, size in zip(run, sizes, strict=True):
                source.span = start, (start := start + each * size)
        start = (run[-1].span or (0, start))[1]
    for source in sources:
        if source.children:
            _fill_spans(source.children, *source.span or ())


def _around_timestamps(frames: Sequence[SourceNode], start: float, end: float) -> None:
    """Give each frame the span from just before its timestamp until the next frame's span."""
    frames = sorted(frames, key=lambda frame: frame.timestamp or 0)
    times = [frame.timestamp or 0 for frame in frames]
    borders = [min(max((a + b) / 2, b - 1, start), end) for a, b in pairwise(times)]
    for frame, span in zip(frames, pairwise([start, *borders, end]), strict=False):
        frame.span = span


def card_fields(level: int, card: Mapping[str, Any]) -> CardFields:
    fields, extras = dict(_BLANK[level]), {}
    given = dict(card)
    if level == 3 and isinstance(given.get("visual_attributes", 0), dict | None):
        attributes = given.pop("visual_attributes") or {}
        known = VisualAttributes.model_fields
        given |= {n if n in known else f"visual_attributes.{n}": v for n, v in attributes.items()}
    for name, value in given.items():
        if name not in fields:
            extras["visual_attributes.text" if name == "visual_attributes" else name] = value
        elif not isinstance(fields[name], list):
            fields[name] = value if isinstance(value, str) else as_line(value) or fields[name]
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            fields[name] = value
        else:
            items = value if isinstance(value, list) else [value]
            fields[name] = list(filter(None, map(as_line, items)))
    return CardFields(fields, extras)


def node_rows(
    video_id: str, tree: SourceTree, nodes: Sequence[NodePair], speech: Mapping[str, str]
) -> dict[int, list[Row]]:
    """Return the properties to store for each node, by level."""
    # Only a language model writes this field, and a local captioner's blanks are not faults.
    is_by_language_model = any(source.card.get("spatial_layout") for _, source in nodes)
    rows: dict[int, list[Row]] = {1: [], 2: [], 3: []}
    for node, source in nodes:
        row = {
            "id": node.id,
            "video_id": video_id,
            "original_id": source.original_id,
            "level": node.level,
            "start": float(node.start),
            "end": float(node.end),
            "timestamp": node.timestamp,
            "leaf": source.is_leaf or None,
            **_card(video_id, source, is_by_language_model),
            "speech": speech.get(node.id),
            "frame": frame_key(node.id) if node.level == 3 and not tree.is_text else None,
        }
        rows[node.level].append({name: value for name, value in row.items() if value is not None})
    return rows


def _card(video_id: str, source: SourceNode, is_by_language_model: bool) -> Row:
    fields, extras = card_fields(source.level, source.card)
    if not ((text := card_text(fields, extras)) or extras):
        return {}
    blank = [name for name in REQUIRED[source.level] if not fields[name]]
    return fields | {
        "summary": next(iter(fields.values())),
        **searchable(text),
        "awaits_vector": video_id if text else None,
        "card_model": IMPORTED,
        "card_prompt": _FOREIGN_PROMPT,
        "card_extras": json.dumps(extras, ensure_ascii=False) if extras else None,
        "left_blank": [n for n in blank if n not in source.card or not is_by_language_model]
        or None,
    }


def cues_of_nodes(scenes: Sequence[SourceNode]) -> list[Cue]:
    """Return the subtitles of the deepest nodes that have any, less what neighbours repeat."""

    def deepest(source: SourceNode) -> list[SourceNode]:
        below = [node for child in source.children for node in deepest(child)]
        return below or [source] * bool(source.subtitle)

    cues, before = [], Cue(0, 0, "")
    subtitled = (node for scene in scenes for node in deepest(scene))
    for source in sorted(subtitled, key=lambda node: node.span or ()):
        start, end = (round(time, 3) for time in source.span or ())
        text = join([source.subtitle or ""])
        new = text[_overlap(before.text, text) if start - before.end < 1 else 0 :].strip()
        before = Cue(start, end, text)
        cues += [Cue(start, end, new)] * bool(new)
    return cues


def _overlap(before: str, text: str) -> int:
    """Return how many characters at the start of `text` repeat the end of `before`."""
    if text == before:
        return len(text)
    at, head = -1, text[:_SHORTEST_OVERLAP]
    while len(head) == _SHORTEST_OVERLAP and (at := before.find(head, at + 1)) >= 0:
        if text.startswith(before[at:]):
            return len(before) - at
    return 0
