"""The people stage: a named speaker is an entity, mentioned by each event in which they talk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from vtgraph.entities import people
from vtgraph.stages.base import Cost, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.entities import link_names
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease


@dataclass
class PeopleStage(Stage[str]):
    """Its work is the ids of the mentions that are missing, or are left over."""

    name, has_own_issues = "people", True

    embedders: Embedders

    def due(self, video: VideoView) -> list[str]:
        stored = {row["id"] for row in video.read("speakers.mentions")}
        return sorted(stored ^ _wanted(video).keys())

    def cost(self, work: Sequence[str], video: VideoView) -> Cost:
        return Cost()

    def run(self, work: Sequence[str], job: Job, lease: Lease) -> None:
        wanted = _wanted(job)
        old, new = (
            [id_ for id_ in work if id_ not in wanted],
            [*filter(None, map(wanted.get, work))],
        )
        lease.transact(partial(people.change, old, new))
        link_names(self.embedders, job.name)


def _wanted(video: VideoView) -> dict[str, Row]:
    if not (turns := people.turns_of_people(video.speakers)):
        return {}
    events = (n for n in video.nodes if n.get("level") == 2 and n.get("card_model"))
    return {row["id"]: row for row in people.mention_rows(turns, events)}
