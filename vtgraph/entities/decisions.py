"""A user's merges and splits. They are stored between names, so later builds follow them."""

from collections.abc import Iterable, Sequence
from itertools import combinations, product

from vtgraph.entities.derive import assign_entities_in
from vtgraph.entities.names import name_key
from vtgraph.errors import UsageError
from vtgraph.store.graph import Graph, Transaction


def merge(graph: Graph, entity_ids: Sequence[str]) -> str:
    """Merge entities, and return the id of the one that they become."""

    def work(transaction: Transaction) -> str:
        transaction.run("mentions.lock")
        names = [
            row["id"]
            for id_ in set(entity_ids)
            for row in transaction.run("names.of_entity", id=id_, video_id=None)
        ]
        _decide(transaction, combinations(names, 2), same=True)
        return _derive_entity(transaction, names)

    if len(set(entity_ids)) < 2:
        raise UsageError("Those are one entity already. Name two or more.")
    return graph.transact(work)


def split(graph: Graph, entity_id: str, alias: str | None, video_id: str | None) -> str:
    """Split off an alias, a video's mentions, or that alias in that video. Return the new id."""

    def work(transaction: Transaction) -> str:
        transaction.run("mentions.lock")
        names = transaction.run("names.of_entity", id=entity_id, video_id=video_id)
        leaving = [
            name
            for name in names
            if (alias is None or name["key"] == name_key(alias))
            and (video_id is None or name["in_video"])
        ]
        if not leaving:
            where = " in that video" if video_id else ""
            raise UsageError(f"The entity is not called {alias or 'anything'}{where}.")
        if len(leaving) == len(names) and not any(name["elsewhere"] for name in names):
            raise UsageError("That is all there is of the entity, so nothing would be left.")
        moved = [name["id"] for name in leaving]
        if video_id:
            moved = [_video_name(transaction, id_, video_id) for id_ in moved]
        staying = {name["id"] for name in names} - set(moved)
        _decide(transaction, product(moved, staying), same=False)
        _decide(transaction, combinations(set(moved), 2), same=True)
        return _derive_entity(transaction, moved)

    if alias is None and video_id is None:
        raise UsageError("Say what to split off: an alias, a video, or both.")
    return graph.transact(work)


def _video_name(transaction: Transaction, name_id: str, video_id: str) -> str:
    """Move a video's mentions of a shared name to a Name of its own, and return that one's id."""
    if "@" in name_id:
        return name_id
    return str(transaction.run("names.give_to_video", id=name_id, video_id=video_id)[0]["id"])


def _decide(transaction: Transaction, pairs: Iterable[tuple[str, str]], *, same: bool) -> None:
    transaction.run("names.decide", pairs=[sorted(pair) for pair in pairs], same=same)


def _derive_entity(transaction: Transaction, name_ids: Sequence[str]) -> str:
    assign_entities_in(transaction)
    for row in transaction.run("names.neighbours", ids=name_ids):
        if row["entity_id"]:
            return str(row["entity_id"])
    raise UsageError("The entity has just changed. Look at it again.")
