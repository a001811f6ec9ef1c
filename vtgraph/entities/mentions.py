"""Storing the mentions in one video's events. `derive` later gives new names their entities."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vtgraph.entities import counts
from vtgraph.entities.names import initials, is_generic, name_key, tidy
from vtgraph.folding import folded_key
from vtgraph.store.graph import Row, Transaction
from vtgraph.tree.entities import UNTYPED, Findings, Mention


class EventFindings(NamedTuple):
    """What a model found in one event."""

    event_id: str
    model: str
    findings: Findings


def listed(name: str) -> Mention:
    """Return the mention of a thing that a Card lists. A lower-case one counts as generic."""
    kind = "person" if is_generic(name) else "object" if name.islower() else UNTYPED
    return Mention(name, kind, generic=kind != UNTYPED)


def replace(transaction: Transaction, events: Sequence[EventFindings]) -> None:
    transaction.run("mentions.lock")
    ids = [event.event_id for event in events]
    counts.drop(transaction, transaction.run("mentions.reopen", event_ids=ids))
    add(transaction, events)


def add(transaction: Transaction, events: Sequence[EventFindings]) -> None:
    mentions = [row for event in events for row in mention_rows(event)]
    statements = [row for event in events for row in _statement_rows(event)]
    sources = [{"id": event.event_id, "model": event.model} for event in events]
    transaction.run("mentions.lock")
    added = [row["id"] for row in transaction.run("mentions.add", rows=mentions)]
    transaction.run("mentions.relate", rows=statements)
    transaction.run("mentions.record", events=sources)
    counts.add_to_totals(transaction, added, sorted({row["source"] for row in statements}))


def drop_orphans(transaction: Transaction) -> None:
    """Delete the video's mentions whose event no longer exists."""
    transaction.run("mentions.lock")
    counts.drop(transaction, transaction.run("mentions.strays"))


def mention_rows(event: EventFindings) -> list[Row]:
    rows: dict[str, Row] = {}
    for mention in event.findings.mentions:
        if not (key := name_key(mention.name)) or key in rows:
            continue
        start, end = mention.span or (None, None)
        rows[key] = {
            "event_id": event.event_id,
            "id": _mention_id(event, mention.name),
            "key": key,
            "folded": folded_key(key),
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
        }
    return list(rows.values())


def _statement_rows(event: EventFindings) -> list[Row]:
    rows: dict[tuple[str, ...], Row] = {}
    for statement in event.findings.statements:
        kind = "_".join(re.findall(r"[^\W_]+", statement.type.lower()))[:40] or "related_to"
        source, target = _mention_id(event, statement.source), _mention_id(event, statement.target)
        if source != target:
            row = statement._asdict() | {"source": source, "type": kind, "target": target}
            rows.setdefault((source, kind, target), row)
    return list(rows.values())


def _mention_id(event: EventFindings, name: str) -> str:
    return f"{event.event_id}_{name_key(name)}"
