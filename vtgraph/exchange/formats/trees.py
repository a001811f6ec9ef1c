"""A tree as another program wrote it, and the nodes that it becomes here."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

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
"""What each leaf is given where the file has no times."""
_SHORTEST_OVERLAP = 8
_FOREIGN_PROMPT = -1
_BLANK = {level: card().properties() for level, card in CARD_TYPES.items()}


@dataclass
class Branch:
    original_id: str
    level: int
    card: Mapping[str, Any]
    span: tuple[float, float] | None = None
    timestamp: float | None = None
    subtitle: str | None = None
    frame_paths: Sequence[str] = ()
    """Where its picture may be, from the tree's file. Empty if the file names none."""
    is_leaf: bool = False
    children: list[Branch] = field(default_factory=list)

    def walk(self) -> Iterator[Branch]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass
class Incoming:
    format: Literal["treeindex", "trm4"]
    name: str
    identity: str
    """Two imports with the same one are of the same video."""
    scenes: list[Branch]
    original: list[Any]
    """What the nodes will not hold, in parts of a size that suits one property."""
    is_text: bool = False
    duration: float | None = None
    tags: Sequence[str] = ()


class Placed(NamedTuple):
    node: PlannedNode
    branch: Branch


def placed_nodes(video_id: str, tree: Incoming) -> list[Placed]:
    """Every node with a span and an id of ours, each level in time order."""
    for scene in tree.scenes:
        _span_from_below(scene)
    _share_time(tree.scenes, 0, tree.duration)
    placed: list[Placed] = []
    uses: Counter[str] = Counter()

    def place(branch: Branch, parent_id: str) -> None:
        start, end = (round(time, 3) for time in branch.span or ())
        at = None
        if branch.level == 3:
            at = round((start + end) / 2 if branch.timestamp is None else branch.timestamp, 3)
        id_ = node_id(video_id, f"L{branch.level}", *((start, end) if at is None else (at,)))
        uses[id_] += 1
        if (twins := uses[id_] - 1) > 0:  # a third number tells apart nodes at one time
            id_ += f"_{twins}" if at is None else f"_{id_.rpartition('_')[2]}_{twins}"
        placed.append(Placed(PlannedNode(id_, parent_id, branch.level, start, end, at), branch))
        for child in branch.children:
            place(child, id_)

    for scene in tree.scenes:
        place(scene, video_id)
    return sorted(placed, key=lambda each: (each.node.level, each.node.start, each.node.id))


def _span_from_below(branch: Branch) -> None:
    if branch.span or not branch.children:
        return
    times: list[float] = []
    for child in branch.children:
        _span_from_below(child)
        times += child.span or [child.timestamp] * (child.timestamp is not None)  # type: ignore[list-item]
    branch.span = (min(times), max(times)) if times else None


def _share_time(branches: Sequence[Branch], start: float, end: float | None) -> None:
    """Those without a span share what their neighbours leave, by how much is below each."""
    if end is not None and all(b.timestamp is not None and not b.span for b in branches):
        _around_timestamps(branches, start, end)
    runs = [list(run) for _, run in groupby(branches, lambda branch: branch.span is None)]
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        if run[0].span is None:
            sizes = [sum(not node.children for node in branch.walk()) for branch in run]
            until = following[0].span[0] if following and following[0].span else end
            each = _UNTIMED_SECONDS if until is None else max(until - start, 0) / sum(sizes)
            for branch, size in zip(run, sizes, strict=True):
                branch.span = start, (start := start + each * size)
        start = (run[-1].span or (0, start))[1]
    for branch in branches:
        if branch.children:
            _share_time(branch.children, *branch.span or ())


def _around_timestamps(frames: Sequence[Branch], start: float, end: float) -> None:
    """A frame stands for the time from just before it until the next."""
    frames = sorted(frames, key=lambda frame: frame.timestamp or 0)
    times = [frame.timestamp or 0 for frame in frames]
    borders = [min(max((a + b) / 2, b - 1, start), end) for a, b in pairwise(times)]
    for frame, span in zip(frames, pairwise([start, *borders, end]), strict=False):
        frame.span = span


def card_fields(level: int, card: Mapping[str, Any]) -> tuple[Row, Row]:
    """Our fields, flat and each in its own shape, and the fields that we do not know."""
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
            fields[name] = list(
                filter(None, map(as_line, value if isinstance(value, list) else [value]))
            )
    return fields, extras


def node_rows(
    video_id: str, tree: Incoming, nodes: Sequence[Placed], speech: Mapping[str, str]
) -> dict[int, list[Row]]:
    """The properties of each, by level."""
    # No local captioner writes this field, and the blanks of one are no faults.
    is_by_language_model = any(branch.card.get("spatial_layout") for _, branch in nodes)
    rows: dict[int, list[Row]] = {1: [], 2: [], 3: []}
    for node, branch in nodes:
        row = _place(video_id, node, branch) | _card(video_id, branch, is_by_language_model)
        row["speech"] = speech.get(node.id)
        row["frame"] = frame_key(node.id) if node.level == 3 and not tree.is_text else None
        rows[node.level].append({name: value for name, value in row.items() if value is not None})
    return rows


def _place(video_id: str, node: PlannedNode, branch: Branch) -> Row:
    return {
        "id": node.id,
        "video_id": video_id,
        "original_id": branch.original_id,
        "level": node.level,
        "start": float(node.start),
        "end": float(node.end),
        "timestamp": node.timestamp,
        "leaf": branch.is_leaf or None,
    }


def _card(video_id: str, branch: Branch, is_by_language_model: bool) -> Row:
    fields, extras = card_fields(branch.level, branch.card)
    if not ((text := card_text(fields, extras)) or extras):
        return {}
    blank = [name for name in REQUIRED[branch.level] if not fields[name]]
    return fields | {
        "summary": next(iter(fields.values())),
        "text": text,
        "awaits_vector": video_id if text else None,
        "card_model": IMPORTED,
        "card_prompt": _FOREIGN_PROMPT,
        "card_extras": json.dumps(extras, ensure_ascii=False) if extras else None,
        "left_blank": [n for n in blank if n not in branch.card or not is_by_language_model]
        or None,
    }


def cues_of_nodes(scenes: Sequence[Branch]) -> list[Cue]:
    """From the finest nodes that have subtitles. Neighbours often repeat each other's ends."""

    def finest(branch: Branch) -> list[Branch]:
        below = [node for child in branch.children for node in finest(child)]
        return below or [branch] * bool(branch.subtitle)

    cues, before = [], Cue(0, 0, "")
    for branch in sorted(
        (n for scene in scenes for n in finest(scene)), key=lambda n: n.span or ()
    ):
        start, end = (round(time, 3) for time in branch.span or ())
        text = join([branch.subtitle or ""])
        new = text[_overlap(before.text, text) if start - before.end < 1 else 0 :].strip()
        before = Cue(start, end, text)
        cues += [Cue(start, end, new)] * bool(new)
    return cues


def _overlap(before: str, text: str) -> int:
    if text == before:
        return len(text)
    at = -1
    while (
        len(text) >= _SHORTEST_OVERLAP
        and (at := before.find(text[:_SHORTEST_OVERLAP], at + 1)) >= 0
    ):
        if text.startswith(before[at:]):
            return len(before) - at
    return 0
