"""The channels that compare the query's vector with those in an index."""

from collections.abc import Sequence
from dataclasses import dataclass

from vtgraph.search.channels.base import Channel, Matches, Query, Scores, Tuning
from vtgraph.store.spaces import PROPERTIES, Space

_FEW_NODES = 3000
"""Scoring this many nodes one by one takes no longer than asking an index."""


@dataclass
class VectorChannel(Channel):
    """A channel whose Cypher queries, in search.cypher, are NAME and NAME_within."""

    name: str
    tuning: Tuning
    space: Space

    @property
    def scale_name(self) -> str:
        return self.space

    def match(self, query: Query) -> Matches:
        scores: Scores = {}
        if self.space not in query.vectors:
            return Matches(scores)
        vector, nodes = query.vectors[self.space].tolist(), query.filters["node_ids"]
        if nodes is None or len(nodes) > _FEW_NODES:
            suffix = "" if query.filters["video_ids"] is None else "_within"
            reach = max(query.limit, self.tuning.reach if nodes is None else _FEW_NODES)
            scores = query.scores(f"search.{self.name}{suffix}", vector=vector, reach=reach)
        # The index cannot filter by node, so too few of its results may have passed.
        if nodes is not None and len(scores) < query.limit:
            stored = {"property": PROPERTIES[self.space]["live"], "of_speech": self is SPEECH}
            scores = query.scores("search.exactly", vector=vector, **stored)
        return Matches(scores)

    def floor_and_unit(self, scores: Sequence[float], limit: int) -> tuple[float, float]:
        best, last = max(scores), min(scores)
        if self.tuning.perfect:
            return max(min(last, 0.75 * best), 0.35 * best, 0), max(best, self.tuning.perfect)
        floor = min(last, best - 0.2 * max(1 - best, 0.05))
        return floor, 1 - floor


SPEECH = VectorChannel("speech", Tuning(weight=2, reach=300), "text")
CARDS = VectorChannel("cards", Tuning(weight=1.4, reach=600), "text")
SOUND = VectorChannel("sound", Tuning(weight=2.5, reach=300, perfect=0.6, strong=0.25), "sound")
# Frames come in runs of near-duplicates, which make their index harder to search. A picture seldom
# answers a how or a why, though a screen full of text looks a little like any such question.
IMAGE = VectorChannel(
    "image",
    Tuning(weight=4, explanation_share=0.5, reach=1000, perfect=0.25, strict=0.75),
    "image",
)
