"""A user's word on a Card. It is a Note, applied over whatever any model writes there."""

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from vtgraph.build.revision import apply_corrections
from vtgraph.build.vectors import embed_pending
from vtgraph.build.workshop import Workshop
from vtgraph.errors import UsageError
from vtgraph.repair.mend import Repair, rebuild
from vtgraph.store.graph import Step
from vtgraph.text import as_line
from vtgraph.tree.ids import note_id
from vtgraph.tree.nodes import Node, Note

MAX_CHARACTERS = 20_000


def correction_notes(node: Node, fields: Mapping[str, Any]) -> list[Note]:
    if not fields:
        raise UsageError("Say which field to correct, as in summary='A red car.'")
    blank, notes = type(node.card)().properties(), {}
    for given, value in fields.items():
        name = next(iter(blank)) if given == "summary" else given
        if name not in blank:
            close = difflib.get_close_matches(name, blank, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(blank)}."
            raise UsageError(f"An L{node.level} Card has no field {name!r}. {hint}")
        value = _as_field(name, value, blank[name])
        if name == next(iter(blank)) and not value:
            raise UsageError("A summary cannot be empty.")
        notes[name] = Note(
            **node.model_dump(include={"video_id", "start", "end"}),
            id=note_id(node.video_id, node.start, node.end, f"{node.id} {name}"),
            kind="correction",
            text=f"{name}: {as_line(value, '; ')}",
            node_id=node.id,
            field=name,
            value=value,
        )
    return list(notes.values())


def correct(shop: Workshop, node: Node, notes: Sequence[Note]) -> Repair:
    rows = [n.model_dump(include={"id", "field", "value"}) | {"says": n.text} for n in notes]
    _change(shop, node.video_id, ("notes.correct", {"id": node.id, "notes": rows}), [node.id])
    return rebuild(shop, [node.video_id])


def withdraw(shop: Workshop, notes: Sequence[Note]) -> None:
    by_video = defaultdict(list)
    for note in notes:
        by_video[note.video_id].append(note)
    for video_id, own in by_video.items():
        corrected = [note.node_id for note in own if note.kind == "correction" and note.node_id]
        _change(shop, video_id, ("notes.withdraw", {"ids": [note.id for note in own]}), corrected)
        if corrected:
            rebuild(shop, [video_id])


def _change(shop: Workshop, video_id: str, step: Step, node_ids: Sequence[str]) -> None:
    with shop.wait_for(video_id, "the video") as lease:
        lease.write_all([step, partial(apply_corrections, ids=node_ids)])
        if node_ids:
            embed_pending(shop, lease)


def _as_field(name: str, value: Any, blank: Any) -> Any:
    items = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise UsageError(f"{name} takes text{', or a list of texts' * (blank == [])}.")
    if sum(map(len, items)) > MAX_CHARACTERS:
        raise UsageError(f"A field can have at most {MAX_CHARACTERS:,} characters.")
    texts = list(dict.fromkeys(filter(None, map(as_line, items))))
    if blank == []:
        return texts
    if texts[1:]:
        raise UsageError(f"{name} takes one text, not several.")
    return texts[0] if texts else blank
