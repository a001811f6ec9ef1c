"""Finding, listing and showing entities."""

from collections.abc import Iterator, Sequence
from itertools import chain

from vtgraph.entities.names import lookup_keys, name_key, tidy
from vtgraph.errors import AmbiguousNameError, NotFoundError, UsageError
from vtgraph.folding import folded_key
from vtgraph.store.graph import Graph
from vtgraph.store.spellings import respelled
from vtgraph.tree.entities import SYMMETRIC, Entity, EntityDetail, Relation

_RELATIONS = 50


def list_entities(
    graph: Graph, matching: str | None, kind: str | None, video_id: str | None, limit: int
) -> list[Entity]:
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
    wanted, rows = {"type": kind, "video_id": video_id, "limit": limit}, []
    for text in _spellings(graph, matching) if matching else [""]:
        part = _key(text) or text
        if rows := graph.run("entities.list", part=folded_key(part) or part or None, **wanted):
            break
    return _read(graph, [row["id"] for row in rows])


def find_entity(graph: Graph, reference: str, video_ids: Sequence[str] | None = None) -> str:
    """Return the id of the entity with this id or alias. `video_ids` tells namesakes apart."""
    others = (lookup_keys(_text(text)) for text in _spellings(graph, reference))
    for keys in chain([[_key(reference)]], others):
        if rows := graph.run("entities.find", id=_text(reference), keys=keys, video_ids=video_ids):
            break
    rows = [row for row in rows if row["is_as_typed"]] or rows
    rows = [row for row in rows if row["in_videos"]] or rows
    rows = [row for row in rows if row["is_shared"]] or rows
    if len(rows) > 1:
        choices = "".join(f"\n  {row['id']}  in {row['video']}" for row in rows[:20])
        raise AmbiguousNameError(
            f"{len(rows)} entities are called {reference}. Give an id instead:{choices}"
        )
    if not rows:
        close = list_entities(graph, reference, None, None, 1) if _key(reference) else []
        hint = f"Did you mean {close[0].name}?" if close else "`vtgraph entities` lists them."
        raise NotFoundError(f"The library has no entity {reference}. {hint}")
    return str(rows[0]["id"])


def read_entity(graph: Graph, entity_id: str) -> EntityDetail:
    if not (found := _read(graph, [entity_id])):
        raise NotFoundError("That entity has just been removed.")
    stated = graph.run("entities.relations", id=entity_id, limit=_RELATIONS, symmetric=SYMMETRIC)
    chained = graph.run("entities.transitive", id=entity_id)
    return EntityDetail.model_validate(
        found[0].model_dump()
        | {"relations": stated + chained, "timeline": graph.run("entities.timeline", id=entity_id)}
    )


def path_between(graph: Graph, entity_id: str, other_id: str) -> list[Relation]:
    return [Relation(**row) for row in graph.run("entities.path", id=entity_id, other_id=other_id)]


def _spellings(graph: Graph, name: str) -> Iterator[str]:
    yield name
    if (other := respelled(graph, _text(name))) != _text(name):
        yield other


def _read(graph: Graph, ids: Sequence[str]) -> list[Entity]:
    return [Entity(**row["entity"]) for row in graph.run("entities.read", ids=ids)]


def _text(text: str) -> str:
    return tidy(text.encode(errors="replace").decode())


def _key(text: str) -> str:
    return name_key(_text(text))
