"""The sounds stage: a vector of each event's sound, once a library has a model for that."""

from collections.abc import Sequence
from dataclasses import dataclass

from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.lease import Lease
from vtgraph.store.records import NodeRow

_SECONDS_A_SECOND = 0.02


@dataclass
class SoundStage(Stage[NodeRow]):
    name, has_own_issues = "sounds", True

    policy: Policy
    embedders: Embedders

    def due(self, video: VideoView) -> list[NodeRow]:
        if not ("sound" in self.policy.models and video.stamp and video.record.has_audio):
            return []
        return [n for n in video.nodes if n.get("level") == 2 and not n.get("has_sound_vector")]

    def run(self, work: Sequence[NodeRow], job: Job, lease: Lease) -> None:
        vectors = self.embedders.sound_vectors(self.embedders.get("sound"), job.id, work)
        for batch in job.batches("sounds", work, 8):
            rows = [{"id": event["id"], "vector": next(vectors, None)} for event in batch]
            job.check_unchanged()
            lease.write_all([self.embedders.guard("sound"), ("build.write_sounds", {"rows": rows})])

    def cost(self, work: Sequence[NodeRow], video: VideoView) -> Cost:
        seconds = sum(event["end"] - event["start"] for event in work)
        return Cost.of(self.policy.models["sound"], seconds * _SECONDS_A_SECOND)
