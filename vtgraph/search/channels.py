"""The ways of matching a query, each giving scores by node id."""

from collections.abc import Mapping
from typing import Any

from vtgraph.search.request import Channel, Request
from vtgraph.search.words import keyword_terms, lucene_query, weighed_terms
from vtgraph.store.graph import Transaction
from vtgraph.store.spaces import PROPERTIES, Space
from vtgraph.tree.nodes import Matrix

Scores = dict[str, float]

SPACES: dict[Channel, Space] = {
    "speech": "text",
    "cards": "text",
    "image": "image",
    "sound": "sound",
}
REACH: dict[Channel, int] = {"speech": 300, "cards": 600, "image": 1000, "sound": 300}
"""An index looks only as hard as its limit asks. Frames come in runs of look-alikes, which makes
the way through their index harder to find."""
_FEW_NODES = 3000
"""Scoring each of these takes no longer than asking an index."""
_NEVER = 1e9


def scope(transaction: Transaction, request: Request) -> dict[str, Any]:
    """The parameters by which every query of a search filters."""
    parameters: dict[str, Any] = {
        "video_ids": request.video_ids,
        "start": float(request.start),
        "end": float(min(request.end, _NEVER)),
        "levels": [request.level] if request.level else [0, 1, 2, 3],
        "node_ids": None,
    }
    if request.entity_id:
        (row,) = transaction.run("search.where_mentioned", id=request.entity_id, **parameters)
        parameters |= row
    elif request.video_ids is None and (request.is_timed or request.level):
        parameters |= transaction.run("search.all_videos")[0]
    return parameters


def match(
    transaction: Transaction,
    request: Request,
    vectors: Mapping[Space, Matrix],
    within: Mapping[str, Any],
    limit: int,
) -> dict[Channel, Scores]:
    def scores(name: str, **parameters: object) -> Scores:
        (row,) = transaction.run(f"search.{name}", limit=limit, **within, **parameters)
        return dict(row["scores"])

    found: dict[Channel, Scores] = {}
    for channel, space in SPACES.items():
        if channel not in request.channels or space not in vectors:
            continue
        vector, nodes = vectors[space].tolist(), within["node_ids"]
        if nodes is None or len(nodes) > _FEW_NODES:
            suffix = "" if within["video_ids"] is None else "_within"
            reach = max(limit, REACH[channel] if nodes is None else _FEW_NODES)
            found[channel] = scores(channel + suffix, vector=vector, reach=reach)
        # The index cannot filter by node, so too few of those that it gave may have passed.
        if nodes is not None and len(found.get(channel, ())) < limit:
            stored = {"property": PROPERTIES[space]["live"], "of_speech": channel == "speech"}
            found[channel] = scores("exactly", vector=vector, **stored)
    if "keywords" in request.channels and (terms := keyword_terms(request.text)):
        found["keywords"] = scores("keywords", lucene=lucene_query(terms))
    return found


def rarity(transaction: Transaction, query: str) -> dict[str, float]:
    """By term, the most that it scores in the keyword index, which is more the rarer it is."""
    terms = weighed_terms(query)
    rows = transaction.run("search.rarity", terms=[[t, lucene_query([t])] for t in terms])
    return {row["term"]: row["score"] for row in rows}
