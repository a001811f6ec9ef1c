"""The graph channel: the entities that a query names, their neighbours, and their events."""

import re
from collections import defaultdict
from collections.abc import Mapping
from math import log
from typing import Any, NamedTuple

from vtgraph.entities.names import CLOSE, name_key
from vtgraph.search.channels import Scores
from vtgraph.store.graph import Transaction
from vtgraph.text import UNSPACED, content_terms
from vtgraph.tree.ids import event_and_key
from vtgraph.tree.nodes import Matrix

_WORDS_READ, _LONGEST_NAME = 60, 6
_NEIGHBOURS, _NEIGHBOUR_WORTH = 5, 0.15
_ALIAS_WORTH = 3
"""Where an entity goes by another name than the query's, no other channel counts for it."""
_MENTIONS_READ = 4
"""Of one entity, for each candidate wanted. One with more says little about where to look."""
_UNIT = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


class GraphMatch(NamedTuple):
    scores: Scores
    """By event: about 1 for one that holds a rare entity which is all that the query says."""
    spots: dict[str, tuple[float, float]]
    """By event, the span of its most telling mention."""


def match_graph(
    transaction: Transaction,
    query: str,
    vector: Matrix | None,
    within: Mapping[str, Any],
    limit: int,
) -> GraphMatch:
    shares = _phrases(query)
    rows = transaction.run("search.named", keys=list(shares))
    # "Layer mask" names no layer. But a name is kept if only videos of its own have the longer one.
    longer = [row["key"] for row in rows if row["is_shared"]]
    worth: dict[str, float] = defaultdict(float)
    for row in rows:
        if not any(_is_part(row["key"], other) for other in longer):
            worth[row["id"]] = max(worth[row["id"]], shares[row["key"]])
    named = set(worth)
    if vector is not None:
        for row in transaction.run("search.named_alike", vector=vector.tolist(), floor=CLOSE):
            worth[row["id"]] = max(worth[row["id"]], (row["cosine"] - CLOSE) / (1 - CLOSE))
    if not worth:
        return GraphMatch({}, {})

    parts: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
    sizes = {"neighbours": _NEIGHBOURS, "most": _MENTIONS_READ * limit, "limit": limit}
    (row,) = transaction.run("search.events_of", ids=list(worth), **sizes, **within)
    for origin, is_named, count, mentions in row["entities"]:
        rare = 1 / (1 + log(1 + count / 20))  # an entity that is everywhere counts for little
        value = worth[origin] * rare * (1 if is_named else _NEIGHBOUR_WORTH)
        for mention_id, start, end in mentions:
            event_id, key = event_and_key(mention_id)
            is_alias = is_named and origin in named and key not in shares
            parts[event_id].append((value * (_ALIAS_WORTH if is_alias else 1), start, end))
    scores = {id_: sum(part[0] for part in found) for id_, found in parts.items()}
    best = sorted(scores, key=lambda id_: (-scores[id_], id_))[:limit]
    return GraphMatch(
        {id_: scores[id_] for id_ in best}, {id_: max(parts[id_])[1:] for id_ in best}
    )


def _phrases(query: str) -> dict[str, float]:
    """Each run of its words as a name's key, with the share of the query's terms that it holds."""
    units = list(_UNIT.finditer(query))[:_WORDS_READ]
    total = len(content_terms(query)) or 1
    shares: dict[str, float] = {}
    for i, first in enumerate(units):
        for last in units[i : i + _LONGEST_NAME]:
            text = query[first.start() : last.end()]
            if count := len(content_terms(text)):
                for key in {name_key(text.lower()), name_key(text.title())} - {""}:
                    shares[key] = min(count / total, 1)
    return shares


def _is_part(key: str, other: str) -> bool:
    return key != other and (f" {key} " in f" {other} " or (not key.isascii() and key in other))
