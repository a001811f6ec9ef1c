"""Storing what was found in events. Entities follow when the names are next settled."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vtgraph.entities.names import initials, is_generic, name_key, tidy
from vtgraph.store.graph import Row, Step
from vtgraph.tree.entities import UNTYPED, Findings, Mention

LOCK: Step = ("mentions.lock", {})


class Found(NamedTuple):
    event_id: str
    model: str
    findings: Findings


def listed(name: str) -> Mention:
    """Of a thing that a Card lists. One in lower case is described rather than named."""
    kind = "person" if is_generic(name) else "object" if name.islower() else UNTYPED
    return Mention(name, kind, generic=kind != UNTYPED)


def replacing(events: Sequence[Found]) -> list[Step]:
    ids = [event.event_id for event in events]
    return [LOCK, ("mentions.drop", {"event_ids": ids}), *adding(events)]


def adding(events: Sequence[Found]) -> list[Step]:
    mentions = [row for event in events for row in _mention_rows(event)]
    statements = [row for event in events for row in _statement_rows(event)]
    sources = [{"id": event.event_id, "model": event.model} for event in events]
    return [
        LOCK,
        ("mentions.add", {"rows": mentions}),
        ("mentions.relate", {"rows": statements}),
        ("mentions.record", {"events": sources}),
    ]


def _mention_rows(event: Found) -> list[Row]:
    rows: dict[str, Row] = {}
    for mention in event.findings.mentions:
        if not (key := name_key(mention.name)):
            continue
        start, end = mention.span or (None, None)
        rows.setdefault(
            key,
            {
                "event_id": event.event_id,
                "id": _mention_id(event, mention.name),
                "key": key,
                "initials": initials(key),
                "generic": mention.generic or is_generic(tidy(mention.name)),
                "start": start,
                "end": end,
                "properties": {
                    "name": tidy(mention.name),
                    "type": mention.type,
                    "description": mention.description,
                    "confidence": mention.confidence,
                },
            },
        )
    return list(rows.values())


def _statement_rows(event: Found) -> list[Row]:
    rows: dict[tuple[str, ...], Row] = {}
    for statement in event.findings.statements:
        kind = "_".join(re.findall(r"[^\W_]+", statement.type.lower()))[:40] or "related_to"
        source, target = _mention_id(event, statement.source), _mention_id(event, statement.target)
        if source != target:
            row = statement._asdict() | {"source": source, "type": kind, "target": target}
            rows.setdefault((source, kind, target), row)
    return list(rows.values())


def _mention_id(event: Found, name: str) -> str:
    return f"{event.event_id}_{name_key(name)}"
