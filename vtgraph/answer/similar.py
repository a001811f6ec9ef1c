"""Nodes by the cosine of their Cards alone, neither fused with other channels nor merged."""

import numpy as np

from vtgraph.errors import NotFoundError
from vtgraph.keeper.vectors import QueryVectors
from vtgraph.search.channels.base import Query
from vtgraph.search.channels.vectors import CARDS
from vtgraph.search.filters import Filters
from vtgraph.search.hits import query_vectors
from vtgraph.search.request import Request
from vtgraph.store.graph import Graph, Transaction
from vtgraph.tree.cards import Frozen
from vtgraph.tree.ids import is_node_id


class Similar(Frozen):
    node_id: str
    score: float
    """The cosine."""
    video: str
    video_id: str
    start: float
    end: float
    text: str


def similar(
    graph: Graph, embed: QueryVectors, query: str, k: int, video_ids: list[str] | None
) -> list[Similar]:
    """Return the nodes nearest to `query`, which is a text or the id of a node."""
    request = Request(query, k, Filters(video_ids), frozenset([CARDS.name]))
    if not is_node_id(query):
        vectors = query_vectors(graph, embed, request)
    elif any(stored := [row["vector"] for row in graph.run("tools.vector_of", id=query)]):
        vectors = {"text": np.array(stored[0], np.float32)}
    else:
        raise NotFoundError(f"The library has no node {query} with a Card.")

    def work(transaction: Transaction) -> list[Similar]:
        filters = request.filters.resolve(transaction)
        scores = CARDS.match(Query(transaction, query, vectors, filters, max(50, 4 * k))).scores
        scores.pop(query, None)
        ranking = sorted(scores, key=lambda id_: (-scores[id_], id_))
        rows = transaction.run("tools.without_ancestors", ids=ranking, k=k)
        return [Similar(**row, score=round(scores[row["node_id"]], 4)) for row in rows]

    return graph.transact(work)
