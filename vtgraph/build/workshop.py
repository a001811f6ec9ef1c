"""The store, the models and the meter that every pass of one `add` works with."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial

from vtgraph.build import embedders
from vtgraph.build.job import AddRequest, Job
from vtgraph.errors import explained
from vtgraph.models.meter import Meter
from vtgraph.models.roles import (
    ChatModel,
    ImageEmbedder,
    ModelName,
    QueryEmbedder,
    SoundEmbedder,
    TextEmbedder,
)
from vtgraph.models.shelf import Shelf
from vtgraph.progress import Reporter, Stage
from vtgraph.settings import Settings
from vtgraph.store import spaces
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Step
from vtgraph.store.lease import REMOVED, SPACE_GUARD, Lease
from vtgraph.store.videos import video_rows


@dataclass
class Workshop:
    graph: Graph
    frames: FrameStore
    shelf: Shelf
    settings: Settings
    request: AddRequest
    report: Reporter
    lock: Callable[[str], AbstractContextManager[object]]
    """By its name, one that all who build this library share."""
    meter: Meter
    borrow_text: Callable[[ModelName], TextEmbedder] | None = None
    """In place of loading the text model."""
    failures_in_a_row: int = 0
    written: set[str] = field(default_factory=set)
    """The ids of the nodes that this run has given a Card."""
    _stamps: dict[spaces.Space, str] = field(default_factory=dict)

    @cached_property
    def vlm(self) -> ChatModel | None:
        return self.shelf.chat("vlm", self.settings)

    @cached_property
    def llm(self) -> ChatModel | None:
        return self.shelf.chat("llm", self.settings)

    @cached_property
    def text_embedder(self) -> TextEmbedder:
        load = partial(self.shelf.text, settings=self.settings, report=self.report)
        return self._claimed("text", self.borrow_text or load)

    @cached_property
    def image_embedder(self) -> ImageEmbedder:
        return self._claimed("image", lambda model: self.shelf.image(model, self.report))

    @cached_property
    def sound_embedder(self) -> SoundEmbedder:
        return self._claimed("sound", lambda model: self.shelf.sound(model, self.report))

    def space_guard(self, space: spaces.Space) -> Step:
        return SPACE_GUARD, {"space": space, "stamp": self._stamps[space]}

    def lease(self, video_id: str) -> Lease:
        """What has been spent on the video is stored with each of its writes."""
        return Lease(self.graph, video_id, self.meter.storing)

    def wait_for(self, video_id: str, name: str) -> Lease:
        """The lease, once no other process has it."""
        while not (lease := self.lease(video_id)).acquire():
            self.report("wait", name)
            time.sleep(0.3)
        return lease

    def fail(self, job: Job, error: Exception) -> None:
        job.error = job.error or explained(error)
        if not video_rows(self.graph, [job.video_id]):
            job.error = REMOVED
            self.frames.release(job.video_id)  # those saved since

    def batches[T](
        self, stage: Stage, job: Job, items: Sequence[T], size: int
    ) -> Iterator[list[T]]:
        """The items a few at a time, with progress reported in between."""
        for start in range(0, len(items), size):
            self.report(stage, job.name, start, len(items))
            yield list(items[start : start + size])
        if items:
            self.report(stage, job.name, len(items), len(items))

    def _claimed[Embedder: QueryEmbedder](
        self, space: spaces.Space, load: Callable[[ModelName], Embedder]
    ) -> Embedder:
        model = embedders.chosen_model(space, self.settings, self.shelf.given, self.graph)
        self._stamps[space] = embedders.claim(
            self.graph,
            self.frames,
            space,
            embedder := load(model),
            model,
            may_replace=embedders.named_model(space, self.settings, self.shelf.given) is not None,
            lock=self.lock("schema"),
            meter=self.meter,
            report=self.report,
        ).stamp
        return embedder


def store_usage(graph: Graph, meter: Meter) -> None:
    """What has been spent on videos since their last writes."""
    for video_id in meter.videos_unstored():
        with meter.storing(video_id) as usage:
            if usage:
                graph.run("videos.add_usage", video_id=video_id, usage=usage.model_dump())
