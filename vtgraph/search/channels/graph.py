"""The graph channel: the entities that a query names, their neighbours, and their events."""

import re
from collections import defaultdict
from math import log

from vtgraph.entities.names import CLOSE, lookup_keys
from vtgraph.search.channels.base import Channel, Matches, Query, Tuning
from vtgraph.text import UNSPACED, content_terms
from vtgraph.tree.ids import event_and_key

_WORDS_READ, _LONGEST_NAME = 60, 6
_NEIGHBOURS, _NEIGHBOUR_WEIGHT = 5, 0.15
_ALIAS_WEIGHT = 3
"""An event that uses another name than the query's weighs more, as no other channel finds it."""
_MENTIONS_READ = 4
"""Mentions read of one entity, for each node wanted. A commoner entity says little anyway."""
_UNIT = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


class GraphChannel(Channel):
    """An event scores about 1 if it mentions a rare entity, and the query is just that name."""

    name, space = "graph", "text"
    tuning = Tuning(weight=0.8, strong=0.8)

    def match(self, query: Query) -> Matches:
        if not query.text:
            return Matches({})
        run, limit, shares = query.transaction.run, query.limit, _phrases(query.text)
        rows = run("search.named", keys=list(shares))
        shares |= {row["key"]: shares[row["folded"]] for row in rows if row["key"] not in shares}
        # "Layer mask" does not name "layer", unless the longer name is private to some videos.
        longer = [row["key"] for row in rows if row["is_shared"]]
        weights: dict[str, float] = defaultdict(float)
        for row in rows:
            if not any(_is_part(row["key"], other) for other in longer):
                weights[row["id"]] = max(weights[row["id"]], shares[row["key"]])
        named = set(weights)
        if (vector := query.vectors.get("text")) is not None:
            for row in run("search.named_alike", vector=vector.tolist(), floor=CLOSE):
                weights[row["id"]] = max(weights[row["id"]], (row["cosine"] - CLOSE) / (1 - CLOSE))
        if not weights:
            return Matches({})

        parts: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
        sizes = {"neighbours": _NEIGHBOURS, "most": _MENTIONS_READ * limit, "limit": limit}
        (row,) = run("search.events_of", ids=list(weights), **sizes, **query.filters)
        for origin, is_named, count, mentions in row["entities"]:
            rare = 1 / (1 + log(1 + count / 20))  # an entity that is everywhere counts for little
            value = weights[origin] * rare * (1 if is_named else _NEIGHBOUR_WEIGHT)
            for mention_id, start, end in mentions:
                event_id, key = event_and_key(mention_id)
                is_alias = is_named and origin in named and key not in shares
                parts[event_id].append((value * (_ALIAS_WEIGHT if is_alias else 1), start, end))
        scores = {id_: sum(part[0] for part in found) for id_, found in parts.items()}
        best = sorted(scores, key=lambda id_: (-scores[id_], id_))[:limit]
        spots = {id_: max(parts[id_])[1:] for id_ in best}
        return Matches({id_: scores[id_] for id_ in best}, spots)


def _phrases(query: str) -> dict[str, float]:
    """Return each run of the query's words as a name's key, with its share of the query's terms."""
    units = list(_UNIT.finditer(query))[:_WORDS_READ]
    total = len(content_terms(query)) or 1
    shares: dict[str, float] = {}
    for i, first in enumerate(units):
        for last in units[i : i + _LONGEST_NAME]:
            text = query[first.start() : last.end()]
            if count := len(content_terms(text)):
                for key in lookup_keys(text):
                    shares[key] = min(count / total, 1)
    return shares


def _is_part(key: str, other: str) -> bool:
    return key != other and (f" {key} " in f" {other} " or (not key.isascii() and key in other))
