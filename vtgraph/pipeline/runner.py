"""The list of stages, and the one loop that runs them for `add`, `repair` and `import`."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from vtgraph.errors import FILE_ERRORS, StoreError, error_message
from vtgraph.models.meter import BudgetSpent, Meter
from vtgraph.models.registry import Registry
from vtgraph.progress import Cancelled, Reporter
from vtgraph.settings import Settings
from vtgraph.stages.base import Policy, Skipped, Stage
from vtgraph.stages.cards import CardStage
from vtgraph.stages.embedders import Embedders, Locks
from vtgraph.stages.entities import EntityStage
from vtgraph.stages.frames import FrameStage
from vtgraph.stages.job import Job
from vtgraph.stages.metadata import MetadataStage
from vtgraph.stages.motion import MotionStage
from vtgraph.stages.people import PeopleStage
from vtgraph.stages.plan import PlanStage
from vtgraph.stages.screen import ScreenStage
from vtgraph.stages.sounds import SoundStage
from vtgraph.stages.speech import SpeechStage
from vtgraph.stages.summaries import SummaryStage
from vtgraph.stages.titles import TitleStage
from vtgraph.stages.vectors import VectorStage
from vtgraph.stages.voices import VoiceStage
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph
from vtgraph.store.lease import REMOVED, Lease
from vtgraph.store.spaces import space_models
from vtgraph.store.videos import video_records

STAGES: list[type[Stage[Any]]] = [
    MetadataStage,
    SpeechStage,
    VectorStage,
    VoiceStage,
    PlanStage,
    FrameStage,
    ScreenStage,
    CardStage,
    MotionStage,
    TitleStage,
    SoundStage,
    EntityStage,
    PeopleStage,
    SummaryStage,
]
CARD_STAGES: list[type[Stage[Any]]] = [
    VectorStage,
    FrameStage,
    CardStage,
    MotionStage,
    TitleStage,
    EntityStage,
    SummaryStage,
]
"""Those that a change to a few Cards needs."""
logger = logging.getLogger(__name__)


@dataclass
class Pipeline:
    """One run of the stages. A stage takes, by name, those of these attributes that it uses."""

    graph: Graph
    frames: FrameStore
    models: Registry
    policy: Policy
    report: Reporter
    lock: Locks
    meter: Meter

    @classmethod
    def create(
        cls,
        graph: Graph,
        frames: FrameStore,
        models: Registry,
        settings: Settings,
        report: Reporter,
        lock: Locks,
        **request: Any,
    ) -> Self:
        """Return a run with its models chosen. `request` has the other fields of its Policy."""
        spaces = space_models(graph, ready_only=False)
        chosen = models.choose_all(settings, {name: each.model for name, each in spaces.items()})
        meter = Meter(settings.parsed_budget, report.cancel)
        return cls(graph, frames, models, Policy(settings, chosen, **request), report, lock, meter)

    def __post_init__(self) -> None:
        self.embedders = Embedders(**{each.name: getattr(self, each.name) for each in fields(self)})

    def without(self, *roles: str, **changes: Any) -> Self:
        """Return the same run with no model in these roles, and these changes to its Policy."""
        other = replace(self, policy=replace(self.policy.without(*roles), **changes))
        other.embedders.borrow_text = self.embedders.borrow_text
        return other

    def check_servers(self) -> None:
        """Raise now, rather than after hours of local work, if a hosted model cannot be used."""
        self.models.check_servers(self.policy.models, self.policy.settings)

    def job(self, video_id: str) -> Job:
        """Return the job for a video that the library has."""
        return Job.of_stored(self.graph, video_id, self.report)

    def stages(self, kinds: Sequence[type[Stage[Any]]] | None = None) -> list[Stage[Any]]:
        """Return those of these stages, or of all, that the run reaches."""
        reached: list[Any] = [kind for kind in kinds or STAGES if self.policy.reaches(kind.until)]
        return [kind(*(getattr(self, each.name) for each in fields(kind))) for kind in reached]

    @contextmanager
    def working(self) -> Iterator[None]:
        """Count calls against the budget, end quietly if stopped, and store what was spent."""
        try:
            with suppress(Cancelled), self.meter.charging(None), self.models.building():
                yield
        finally:
            with suppress(StoreError):
                store_usage(self.graph, self.meter)

    @property
    def stopped_by(self) -> Literal["paused", "cancelled"]:
        """Why the run ended early, if it did."""
        return "paused" if isinstance(self.meter.halted_by, BudgetSpent) else "cancelled"

    def run(self, jobs: Sequence[Job], stages: Sequence[Stage[Any]]) -> None:
        """Run each stage over all the videos, where it is due. A bad file fails alone."""
        for stage in stages:
            try:
                self._run_stage(stage, [job for job in jobs if not job.error])
            except BaseException as error:
                stage.abort(error)
                raise
        for job in jobs:
            job.is_finished = True
            if job.error and not video_records(self.graph, [job.id]):
                job.error = REMOVED
                self.frames.release(job.id)  # those that were saved after its removal

    def wait_for(self, video_id: str, name: str) -> Lease:
        """Return the video's lease, once no other process has it."""
        while not (lease := Lease(self.graph, video_id, self.meter.storing)).acquire():
            self.report("wait", name)
            time.sleep(0.3)
        return lease

    def _run_stage(self, stage: Stage[Any], jobs: Sequence[Job]) -> None:
        """Videos that another process has are tried again, once this one holds no lease."""
        busy = [job for job in jobs if not self._attempt(stage, job)]
        stage.finish()
        while busy:
            busy[0].report("wait")
            time.sleep(0.5)
            busy = [job for job in busy if not self._attempt(stage, job)]
            stage.finish()

    def _attempt(self, stage: Stage[Any], job: Job) -> bool:
        """Do the stage's work on the video. Return False if another process has the lease."""
        had_changed = job.changed
        try:
            if not stage.due(job):
                job.forget(keep_record=True)
                return True
            lease = Lease(self.graph, job.id, self.meter.storing)
            job.forget()  # the lease's last holder may have done some of the work
            if not lease.acquire():
                return False
            with lease, self.meter.charging(job.id):
                if work := stage.due(job):
                    started, job.changed = time.perf_counter(), True
                    job.report(stage.name)
                    stage.run(work, job, lease)
                    seconds = time.perf_counter() - started
                    logger.info("Stage %s took %.2f s for %s", stage.name, seconds, job.name)
            job.forget()
        except Skipped as reason:
            job.changed = had_changed
            job.notes.append(str(reason))
        except FILE_ERRORS as error:
            logger.info("Stage %s failed for %s: %s", stage.name, job.name, error)
            job.error = job.error or error_message(error)
        return True


def store_usage(graph: Graph, meter: Meter) -> None:
    """Store what has been spent on videos since their last writes."""
    for video_id in meter.videos_unstored():
        with meter.storing(video_id) as usage:
            if usage:
                graph.run("videos.add_usage", video_id=video_id, usage=usage.model_dump())
