"""What a search channel is, what it is given, and what it returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vtgraph.search.filters import FilterParameters
from vtgraph.store.graph import Transaction
from vtgraph.store.spaces import Space
from vtgraph.tree.nodes import Matrix

Scores = dict[str, float]
"""A channel's own scores, by node id."""


class Tuning(NamedTuple):
    weight: float
    """What a perfect match adds to a node's score."""
    explanation_share: float = 1
    """The share of that weight that is left if the query asks for an explanation."""
    reach: int = 0
    """How many nodes to ask of the index, which searches harder the more it is asked for."""
    perfect: float | None = None
    """About the highest cosine that a text ever has with a picture, or with a sound."""
    strong: float = math.inf
    """The score at which this channel alone makes a strong match."""
    strict: float | None = None
    """The limit in place of `strong` for an example picture, or a request for an explanation."""


@dataclass(frozen=True)
class Query:
    transaction: Transaction
    text: str
    vectors: Mapping[Space, Matrix]
    """The query's vector in each needed space that the library has."""
    filters: FilterParameters
    limit: int
    """The most nodes that a channel returns."""

    def scores(self, name: str, **parameters: object) -> Scores:
        """Run a Cypher query with the filters and the limit, and return its `scores`."""
        (row,) = self.transaction.run(name, limit=self.limit, **self.filters, **parameters)
        return dict(row["scores"])


class Matches(NamedTuple):
    scores: Scores
    spots: Mapping[str, tuple[float, float]] = {}
    """By node id, the span of the match, where that is shorter than the node."""


class Channel(ABC):
    """One way of matching a query against the library."""

    name: str
    tuning: Tuning
    space: Space | None = None
    """The space in which it needs the query's vector."""

    @property
    def scale_name(self) -> str:
        """The name of the scale that its scores are on. Channels on one scale share a floor."""
        return self.name

    @abstractmethod
    def match(self, query: Query) -> Matches:
        """Return the best nodes that pass the query's filters."""

    def floor_and_unit(self, scores: Sequence[float], limit: int) -> tuple[float, float]:
        """Return the score of an unrelated node, and the rise that earns the whole weight.

        The lowest of `scores` shows what is unrelated, unless so many match that it matches too.
        """
        return 0, 1
