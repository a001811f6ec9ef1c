"""The vectors stage: text vectors that an earlier run left undone, and a change of model.

The other stages embed their own texts as they write them, so that each is searchable at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.lease import Lease
from vtgraph.store.spaces import Space
from vtgraph.text import token_count


@dataclass
class VectorStage(Stage[Space]):
    name, until, has_own_issues = "vectors", "speech", True

    policy: Policy
    embedders: Embedders

    def due(self, video: VideoView) -> list[Space]:
        spaces = self.embedders.switching() if self.policy.only is None else []
        return [*spaces, "text"] if video.record.awaiting else spaces

    def run(self, work: Sequence[Space], job: Job, lease: Lease) -> None:
        for space in work:
            self.embedders.get(space)
        self.embedders.embed_texts(lease, report=partial(job.report, self.name))

    def cost(self, work: Sequence[Space], video: VideoView) -> Cost:
        tokens = [token_count(row["text"]) for row in video.read("vectors.awaited")]
        models = frozenset(self.policy.models[space] for space in work)
        return Cost(models=models) + self.embedders.cost(tokens)
