"""Working out which entity each new or changed name belongs to."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from vtgraph.entities import counts
from vtgraph.entities.clusters import Link, clusters
from vtgraph.store.graph import Graph, Row, Transaction

_NAMES_AT_ONCE = 2000


def assign_entities(graph: Graph) -> None:
    """Give every waiting name its entity, in a transaction for each batch."""
    while graph.transact(_assign_batch):
        pass


def assign_entities_in(transaction: Transaction) -> None:
    """Give every waiting name its entity, in the caller's transaction."""
    while _assign_batch(transaction):
        pass


def _assign_batch(transaction: Transaction) -> bool:
    """Give a batch of waiting names their entities. False if no name was waiting."""
    transaction.run("mentions.lock")
    waiting = transaction.run("names.waiting", step="entity", limit=_NAMES_AT_ONCE)
    if not (names := _connected_names(transaction, [row["id"] for row in waiting])):
        return False
    links = {Link(**link) for name in names.values() for link in name["links"]}
    decided = {id_ for link in links if link.how == "user" for id_ in link[:2]}
    unused = {id_ for id_, name in names.items() if not name["is_used"]} - decided
    keys = {id_: name["key"] for id_, name in names.items() if id_ not in unused}

    members: list[Row] = []
    for cluster in clusters(keys, (link for link in links if link.a in keys and link.b in keys)):
        used = [member.name_id for member in cluster if names[member.name_id]["is_used"]]
        entity = {"entity_id": _entity_id(used[0]) if used else None}
        members += [member._asdict() | entity for member in cluster]
    before = _by_entity((id_, name["entity_id"]) for id_, name in names.items())
    after = _by_entity((member["name_id"], member["entity_id"]) for member in members)
    changed = [id_ for id_ in sorted({*before, *after}) if before.get(id_) != after.get(id_)]

    transaction.run("names.drop_unused", ids=sorted(unused))
    transaction.run("names.assign", members=members)
    transaction.run("names.reset_entities", ids=changed)
    counts.recount_stale(transaction, sorted(after))
    return True


def _connected_names(transaction: Transaction, ids: list[str]) -> dict[str, Row]:
    """Return these names and all whose entity they can affect, by id."""
    names: dict[str, Row] = {}
    while ids:
        rows = transaction.run("names.neighbours", ids=ids)
        names |= {row["id"]: row for row in rows}
        joining = (link for row in rows for link in row["links"] if link["same"] is not False)
        linked = {link[end] for link in joining for end in "ab"}
        ids = sorted(linked.union(*(row["siblings"] for row in rows)) - names.keys())
    return names


def _by_entity(pairs: Iterable[tuple[str, str | None]]) -> dict[str, set[str]]:
    grouped = defaultdict(set)
    for name_id, entity_id in pairs:
        if entity_id:
            grouped[entity_id].add(name_id)
    return grouped


def _entity_id(first_name_id: str) -> str:
    return f"E_{hashlib.sha256(first_name_id.encode()).hexdigest()[:16]}"
