"""The part of the library that a search is limited to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypedDict

from vtgraph.entities.reading import find_entity
from vtgraph.errors import UsageError
from vtgraph.search.speakers import find_speaker
from vtgraph.store.graph import Graph, Transaction
from vtgraph.times import check_range, seconds

_LATEST_TIME = 1e9


class FilterParameters(TypedDict):
    """The parameters by which every query of a search filters. None filters nothing."""

    video_ids: Sequence[str] | None
    node_ids: Sequence[str] | None
    start: float
    end: float
    levels: list[int]


@dataclass(frozen=True)
class Filters:
    video_ids: Sequence[str] | None = None
    start: float = 0
    end: float = math.inf
    level: int | None = None
    entity_id: str | None = None
    speakers: frozenset[str] = frozenset()
    node_ids: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.level not in (None, 1, 2, 3):
            raise UsageError("A level is 1 for scenes, 2 for events or 3 for frames.")
        check_range(self.start, self.end)

    @classmethod
    def from_keywords(
        cls,
        graph: Graph,
        video_ids: Sequence[str] | None,
        start: float | str | None,
        end: float | str | None,
        level: int | None = None,
        entity: str | None = None,
        speaker: str | None = None,
    ) -> Self:
        """Return the filters for times as a user writes them, an entity and a speaker's name."""
        span = seconds(start or 0), math.inf if end is None else seconds(end)
        entity_id = None if entity is None else find_entity(graph, entity, video_ids)
        speakers = frozenset() if speaker is None else find_speaker(graph, speaker, video_ids)
        return cls(video_ids, *span, level, entity_id, speakers)

    def resolve(self, transaction: Transaction) -> FilterParameters:
        parameters = FilterParameters(
            video_ids=self.video_ids,
            node_ids=None,
            start=float(self.start),
            end=float(min(self.end, _LATEST_TIME)),
            levels=[self.level] if self.level else [0, 1, 2, 3],
        )
        if self.video_ids is None:
            # The queries filter by time and level only when they also filter by video.
            parameters.update(transaction.run("versions.current", always=self != Filters())[0])
        if self.entity_id:
            (row,) = transaction.run("search.where_mentioned", id=self.entity_id, **parameters)
            parameters.update(row)
        if self.speakers:
            (row,) = transaction.run("speakers.passages", names=sorted(self.speakers), **parameters)
            parameters.update(row)
        if self.node_ids is not None:
            parameters["node_ids"] = self.node_ids
        return parameters
