"""Exact counts of a phrase: how often it is said, how often it appears, and in how many events."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from vtgraph.answer.lines import Line
from vtgraph.entities.reading import find_entity
from vtgraph.errors import AmbiguousNameError, NotFoundError, UsageError
from vtgraph.search.phrases import LONGEST, Occurrence, Phrase
from vtgraph.store.graph import Graph
from vtgraph.store.spellings import respelled
from vtgraph.tree.cards import Frozen


class Count(Frozen):
    video: str
    video_id: str
    said: int = 0
    """How often those exact words are said."""
    shown: int = 0
    """How often they appear as on-screen text. Consecutive frames count once."""
    events: int = 0
    """How many events mention the entity of that name, under any alias."""
    places: tuple[Line, ...] = ()


def count(graph: Graph, phrase: str, video_ids: Sequence[str] | None) -> list[Count]:
    if not (wanted := Phrase(respelled(graph, phrase[:LONGEST]))).pieces:
        raise UsageError("Give a word or a phrase to count.")
    by_video = groupby(wanted.occurrences(graph, video_ids), lambda each: each.video["id"])
    counts = {video_id: _in_video(list(found)) for video_id, found in by_video}
    with suppress(NotFoundError, AmbiguousNameError):
        for row in graph.run("entities.counts", id=find_entity(graph, phrase, video_ids)):
            if video_ids is None or row["video_id"] in video_ids:
                known = counts.get(row["video_id"], Count(**row))
                counts[row["video_id"]] = known.model_copy(update={"events": row["events"]})
    return [each for each in counts.values() if each.said or each.shown or each.events]


def _in_video(found: Sequence[Occurrence]) -> Count:
    video = {"video": found[0].video["name"], "video_id": found[0].video["id"]}
    places = (
        Line(
            **video,
            **x.lines[0]._asdict(),
            kind="said" if x.is_said else "on screen",
            node_id=x.node_id,
        )
        for x in found
    )
    said = sum(each.is_said for each in found)
    return Count(**video, said=said, shown=len(found) - said, places=tuple(dict.fromkeys(places)))
