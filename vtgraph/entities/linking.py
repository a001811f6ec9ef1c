"""Embedding new names, and linking each to the names that it resembles."""

from collections.abc import Callable, Sequence

from vtgraph.entities.names import CLOSE, likeness
from vtgraph.store.graph import Graph, Transaction

_BATCH = 256
_NEAREST = 16

Embed = Callable[[Sequence[str]], list[list[float]]]


def is_waiting(graph: Graph) -> bool:
    return bool(graph.run("names.any_waiting"))


def link_new_names(graph: Graph, embed: Embed, guard: Callable[[Transaction], None]) -> None:
    """Embed and link the waiting names. `guard` raises if the library's text model changed.

    A vector is stored before its neighbours are looked for, so if two processes add similar names
    at once, at least one finds the other's.
    """
    while rows := graph.run("names.waiting", step="vector", limit=_BATCH):
        vectors = embed([row["text"] for row in rows])
        embedded = [row | {"vector": vector} for row, vector in zip(rows, vectors, strict=True)]

        def store(transaction: Transaction, rows: object = embedded) -> None:
            transaction.run("mentions.lock")
            guard(transaction)
            transaction.run("names.set_vectors", rows=rows)

        graph.transact(store)
    while graph.transact(_link_batch):
        pass


def _link_batch(transaction: Transaction) -> bool:
    transaction.run("mentions.lock")
    if not (ids := [r["id"] for r in transaction.run("names.waiting", step="links", limit=_BATCH)]):
        return False
    links = []
    for row in transaction.run("names.candidates", ids=ids, nearest=_NEAREST, floor=CLOSE):
        a, b = sorted([row["a"], row["b"]])
        if how := likeness(a, b, row["cosine"]):
            links.append({"a": a, "b": b, "how": how, "score": row["cosine"]})
    transaction.run("names.link", ids=ids, links=links)
    return True
