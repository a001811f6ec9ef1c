"""`Library` itself: adding, searching and asking, on top of its other parts."""

from __future__ import annotations  # so that inspect.signature needs no late import

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from vtgraph.entities import decisions, reading
from vtgraph.library.core import AnyPath, Day, Tags, Time, expanded, one_or_many
from vtgraph.library.transfer import Transfer
from vtgraph.library.upkeep import Upkeep
from vtgraph.progress import ProgressCallback
from vtgraph.search.hits import Hit, Hits, search
from vtgraph.search.request import AnyImage, Request, as_channels, as_image
from vtgraph.store import videos
from vtgraph.store.nodes import frames_at
from vtgraph.times import seconds
from vtgraph.tree.entities import Entity, EntityDetail, Relation
from vtgraph.tree.nodes import Video

if TYPE_CHECKING:
    from vtgraph.answer.result import Answer, Mode, Step
    from vtgraph.build.dry_run import Estimate
    from vtgraph.build.forecast import Forecast
    from vtgraph.build.job import AddResult, Until


class Library(Upkeep, Transfer):
    """A folder of indexed videos. Safe to share between threads.

    Wherever a method takes a video, its file name, its path or its id will do.
    """

    def add(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        tags: Tags = (),
        recorded: Day = None,
        subtitles: AnyPath | None = None,
        until: Until = "captions",
        replan: bool = False,
        attach_to: AnyPath | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> list[AddResult]:
        """Index files and folders, doing only what is missing. A bad file fails alone.

        Setting `cancel` ends the work at its next step; all that was finished is kept.
        """
        from vtgraph.build.add import add
        from vtgraph.build.cluster import add_on_cluster

        request = self._request(subtitles, until, replan, attach_to)
        shop = self._workshop(progress, cancel, settings, **request)
        given = _paths(paths), videos.as_tags(tags), videos.as_date(recorded)
        if shop.settings.cluster:
            return add_on_cluster(shop, self._models, *given)
        return add(shop, *given)

    def forecast(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        subtitles: AnyPath | None = None,
        until: Until = "captions",
        replan: bool = False,
        attach_to: AnyPath | None = None,
        **settings: Any,
    ) -> Forecast:
        """What `add` with these arguments would download, and about how long it would take."""
        from vtgraph.build.forecast import forecast
        from vtgraph.build.job import AddRequest

        request = AddRequest(**self._request(subtitles, until, replan, attach_to))
        return forecast(_paths(paths), self.settings.replace(**settings), request, self._graph)

    def estimate(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        subtitles: AnyPath | None = None,
        until: Until = "captions",
        replan: bool = False,
        attach_to: AnyPath | None = None,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> list[Estimate]:
        """What `add` would ask of hosted models. It scans, but pays and stores nothing."""
        from vtgraph.build.dry_run import estimate

        request = self._request(subtitles, until, replan, attach_to)
        shop = self._workshop(progress, None, settings, **request)
        return estimate(shop, _paths(paths))

    def search(
        self,
        query: str = "",
        k: int = 5,
        video: AnyPath | Iterable[AnyPath] | None = None,
        *,
        image: AnyImage | None = None,
        start: Time | None = None,
        end: Time | None = None,
        level: int | None = None,
        channels: str | Iterable[str] | None = None,
        entity: str | None = None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
    ) -> list[Hit]:
        """The `k` moments that best match what is said, seen or written, or an example image."""
        ids = self._video_ids(video, tags, recorded_from, recorded_to)
        request = Request(
            text=query,
            image=None if image is None else as_image(image),
            k=k,
            channels=as_channels(channels),
            video_ids=ids,
            start=seconds(start or 0),
            end=math.inf if end is None else seconds(end),
            level=level,
            entity_id=None if entity is None else reading.find_entity(self._graph, entity, ids),
        )
        return Hits(search(self._graph, self._frames, self._vectors, request))

    def ask(
        self,
        question: str,
        *,
        mode: Mode = "fast",
        options: Sequence[str] = (),
        after: Answer | None = None,
        video: AnyPath | Iterable[AnyPath] | None = None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
        keep_notes: bool = True,
        on_text: Callable[[str], object] | None = None,
        on_step: Callable[[Step], object] | None = None,
        **settings: Any,
    ) -> Answer:
        """Answer with checked citations or, if no language model is named, with quotations.

        `after` is the answer that it follows up on. `on_text` gets the text as it is written.
        """
        from vtgraph.answer.ask import ask

        ids = self._video_ids(video, tags, recorded_from, recorded_to)
        tools = replace(
            self.tools,
            settings=self.settings.replace(**settings),
            keeps_notes=keep_notes,
            video_ids=None if ids is None else tuple(ids),
        )
        answer = ask(tools, question, mode, options, after, on_text, on_step)
        keys = frames_at(self._graph, [(each.video_id, each.middle) for each in answer.citations])
        citations = (
            each.model_copy(update={"frame": key and self._frames.location(key)})
            for each, key in zip(answer.citations, keys, strict=True)
        )
        return answer.model_copy(update={"citations": tuple(citations)})

    def entities(
        self,
        matching: str | None = None,
        *,
        type: str | None = None,
        video: AnyPath | None = None,
        limit: int = 50,
    ) -> list[Entity]:
        """The most mentioned entities, or those with `matching` in one of their names."""
        return reading.list_entities(self._graph, matching, type, self._video_id(video), limit)

    def entity(self, name: str, *, video: AnyPath | None = None) -> EntityDetail:
        """By any of its names or its id. `video` tells apart entities that have one name."""
        entity_id = reading.find_entity(self._graph, name, self._video_ids(video))
        return reading.read_entity(self._graph, entity_id)

    def entity_path(self, name: str, other: str) -> list[Relation]:
        """A shortest chain of up to six relations from one entity to the other, if there is one."""
        ends = (reading.find_entity(self._graph, each) for each in (name, other))
        return reading.path_between(self._graph, *ends)

    def merge_entities(self, *names: str) -> EntityDetail:
        """Make these one entity, now and in later builds."""
        ids = [reading.find_entity(self._graph, name) for name in names]
        return self.entity(decisions.merge(self._graph, ids))

    def split_entity(
        self, name: str, *, alias: str | None = None, video: AnyPath | None = None
    ) -> EntityDetail:
        """Make an alias, or what one video means by the entity, an entity of its own for good."""
        entity_id = reading.find_entity(self._graph, name, self._video_ids(video))
        return self.entity(decisions.split(self._graph, entity_id, alias, self._video_id(video)))

    def label(
        self, video: AnyPath, *, tags: Tags = (), untag: Tags = (), recorded: Day = None
    ) -> Video:
        """Add and take off tags, or set the recording date."""
        video_id = videos.find_video(self._graph, video)
        changes = {"add": videos.as_tags(tags), "remove": videos.as_tags(untag)}
        self._graph.run(
            "videos.label", video_id=video_id, recorded=videos.as_date(recorded), **changes
        )
        return self.video(video_id)

    def _request(
        self, subtitles: AnyPath | None, until: Until, replan: bool, attach_to: AnyPath | None
    ) -> dict[str, Any]:
        file = expanded(subtitles) if subtitles else None
        video_id = self._video_id(attach_to)
        return {"until": until, "subtitles": file, "replan": replan, "attach_to": video_id}


def _paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return list(map(expanded, one_or_many(given)))
