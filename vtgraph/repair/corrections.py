"""A user's corrections to a Card. Each is a Note, applied over whatever a model writes there."""

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from vtgraph.cards.revision import apply_corrections
from vtgraph.errors import NotFoundError, UsageError
from vtgraph.pipeline.runner import CARD_STAGES, Pipeline
from vtgraph.store.graph import Graph, Step
from vtgraph.store.nodes import read_notes
from vtgraph.text import as_line
from vtgraph.tree.ids import note_id
from vtgraph.tree.nodes import Node, Note, Passage

MAX_CHARACTERS = 20_000


def correction_notes(node: Node | Passage | Note, fields: Mapping[str, Any]) -> list[Note]:
    """Return the Notes that would set these fields of the node's Card."""
    if isinstance(node, Passage | Note):
        raise UsageError(f"{node.id} has no Card. Only a scene, an event or a frame has one.")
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


def correct(pipeline: Pipeline, notes: Sequence[Note]) -> None:
    """Store the corrections, and write the Cards above the node again."""
    rows = [n.model_dump(include={"id", "field", "value"}) | {"says": n.text} for n in notes]
    video_id, node_id = notes[0].video_id, str(notes[0].node_id)
    _change(pipeline, video_id, ("notes.correct", {"id": node_id, "notes": rows}), [node_id])


def find_notes(graph: Graph, notes: Sequence[Note | str]) -> list[Note]:
    """Return the stored Notes, given them or their ids."""
    found = []
    for id_ in (note if isinstance(note, str) else note.id for note in notes):
        if not (same := read_notes(graph, None, id_)):
            raise NotFoundError(f"The library has no Note {id_}. `vtgraph notes` lists them.")
        found += same
    return found


def withdraw(pipeline: Pipeline, notes: Sequence[Note]) -> None:
    """Delete the Notes, and write the Cards above those that they corrected again."""
    by_video = defaultdict(list)
    for note in notes:
        by_video[note.video_id].append(note)
    for video_id, own in by_video.items():
        corrected = [note.node_id for note in own if note.kind == "correction" and note.node_id]
        _change(pipeline, video_id, ("notes.withdraw", {"ids": [n.id for n in own]}), corrected)


def _change(pipeline: Pipeline, video_id: str, step: Step, node_ids: Sequence[str]) -> None:
    """Run the step that changes these nodes' corrections, and then update only their ancestors."""
    with pipeline.wait_for(video_id, "the video") as lease:
        lease.write_all([step, partial(apply_corrections, ids=node_ids)])
    job = pipeline.job(video_id)
    nodes, ancestors = {node["id"]: node for node in job.nodes}, set[str]()
    changed = [nodes[id_] for id_ in node_ids if id_ in nodes]
    for node in changed:
        while parent_id := node.get("parent_id"):
            ancestors.add(parent_id)
            node = nodes[parent_id]
    # In a video that was added with `--until frames`, no language model is to be paid yet.
    is_unwritten = not any(node.get("card_model") for node in changed)
    is_unwritten &= not any(nodes[id_].get("card_prompt") for id_ in ancestors)
    roles = ("vlm", "llm") if is_unwritten else ()
    pipeline = pipeline.without(*roles, only=frozenset(ancestors))
    if changed:
        with pipeline.working():
            pipeline.check_servers()
            pipeline.run([job], pipeline.stages(CARD_STAGES))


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
