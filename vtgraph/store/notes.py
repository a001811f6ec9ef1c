"""The Notes that indexing makes: a translation, a description, and what enters or leaves."""

from collections.abc import Sequence

from vtgraph.keywords import searchable
from vtgraph.store.graph import Query, Row
from vtgraph.tree.ids import note_id


def note_row(video_id: str, kind: str, start: float, end: float, text: str) -> Row:
    place = {
        "id": note_id(video_id, start, end, kind + text),
        "start": float(start),
        "end": float(end),
    }
    return place | searchable(text)


def set_notes(kind: str, rows: Sequence[Row]) -> Query:
    """Return the step that makes these the video's Notes of one kind."""
    return "notes.set_of_kind", {"kind": kind, "notes": rows, "ids": [row["id"] for row in rows]}
