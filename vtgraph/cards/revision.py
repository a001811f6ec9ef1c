"""Changing the layers of stored Cards, and keeping their events' mentions in step."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vtgraph.cards.support import Sources
from vtgraph.entities import counts, mentions
from vtgraph.entities.names import name_key
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.records import NodeRow
from vtgraph.tree.entities import Findings, Mention, Statement
from vtgraph.tree.layers import Layers


class Change(NamedTuple):
    """An event's `entities`, before and after a change to its Card."""

    before: Sequence[str]
    after: Sequence[str]


def read_layers(transaction: Transaction, ids: Sequence[str]) -> dict[str, NodeRow]:
    return {row["node"]["id"]: row["node"] for row in transaction.run("claims.layers", ids=ids)}


def revise(
    transaction: Transaction, revisions: Sequence[tuple[NodeRow, Layers]], *, cascade: bool
) -> None:
    """Give stored nodes new layers. With `cascade`, the Cards above those that change go stale."""
    rows, changes = [], {}
    for node, layers in revisions:
        properties = layers.properties(by_language_model=bool(node.get("card_prompt")))
        rows.append({"id": node["id"], "properties": properties})
        if layers.level == 2:
            changes[node["id"]] = Change(node.get("entities") or [], properties["entities"])
    transaction.run("claims.revise", rows=rows, cascade=cascade)
    follow_entities(transaction, changes)


def apply_corrections(transaction: Transaction, ids: Sequence[str]) -> None:
    """Apply these nodes' current corrections to their Cards."""
    nodes = read_layers(transaction, ids).values()
    revise(transaction, [(node, Layers.of(node)) for node in nodes], cascade=True)


def reattach_notes(transaction: Transaction) -> None:
    """Attach the video's Notes to the nodes of its new tree."""
    if ids := [row["id"] for row in transaction.run("notes.reattach")]:
        apply_corrections(transaction, ids)


def follow_entities(transaction: Transaction, changes: Mapping[str, Change]) -> None:
    """Drop the mention of each entity that left an event's Card, and add one for each new one."""
    if not (ids := [id_ for id_, (old, new) in changes.items() if set(old) != set(new)]):
        return
    transaction.run("mentions.lock")
    rows, found = [], []
    for event in transaction.run("claims.mentions", ids=ids):
        leaving, aside, coming = _follow(event, changes[event["id"]])
        kept = json.dumps(aside, ensure_ascii=False) if aside.mentions else None
        rows.append({"id": event["id"], "names": leaving, "set_aside": kept})
        found.append(mentions.EventFindings(event["id"], event["model"], coming))
    if rows:
        counts.drop(transaction, transaction.run("claims.set_aside", rows=rows))
        mentions.add(transaction, found)


def _follow(event: Row, change: Change) -> tuple[list[str], Findings, Findings]:
    """Return the names of the mentions to drop, all that is then set aside, and what to add."""
    present = _findings(event["mentions"], event["statements"])
    aside = _findings(*json.loads(event["set_aside"] or "[[], []]"))
    gone = [claim for claim in change.before if claim not in change.after]
    come = [claim for claim in change.after if claim not in change.before]
    listed = set(map(name_key, change.after))

    leaving = [m for m in present.mentions if _names(m, gone) and name_key(m.name) not in listed]
    returning = [mention for mention in aside.mentions if _names(mention, come)]
    known = [mention for mention in present.mentions if mention not in leaving] + returning
    new = [mentions.listed(c) for c in come if not any(_names(m, [c]) for m in known)]
    waiting = [mention for mention in aside.mentions if mention not in returning]
    waiting += [mention for mention in leaving if mention.description]
    names = {mention.name for mention in waiting}
    statements = [s for s in aside.statements + present.statements if {s.source, s.target} & names]
    return (
        [mention.name for mention in leaving],
        Findings(waiting, statements),
        Findings(returning + new, aside.statements),
    )


def _names(mention: Mention, claims: Sequence[str]) -> bool:
    """True if the mention is of one of the claims, which may give only a part of its name."""
    source, key = Sources([[mention.name]]), name_key(mention.name)
    return any(name_key(claim) == key or source.name(claim) for claim in claims)


def _findings(
    mentioned: Sequence[Sequence[object]], stated: Sequence[Sequence[object]]
) -> Findings:
    return Findings(list(map(Mention._make, mentioned)), list(map(Statement._make, stated)))
