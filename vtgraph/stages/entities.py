"""The entities stage: mentions for the events that a model gave none, and then the entities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from vtgraph.entities import derive, judge, linking, local, mentions
from vtgraph.errors import CallError
from vtgraph.models.registry import Choice, Registry
from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.embedders import Embedders, Locks
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.lease import Lease, run_steps
from vtgraph.tree.usage import Usage

_EVENTS_AT_ONCE = 200
_NEW_NAMES_AN_EVENT, _NAME_TOKENS = 4, 4
_EVENTS_A_CALL, _CALL = 20, Usage(calls=1, input_tokens=6000, output_tokens=1500)
"""About one call on close names or long descriptions follows from this many events."""


@dataclass
class EntityStage(Stage[str]):
    """Its work is the ids of the events that lack mentions, or the video's if only names wait."""

    name, has_own_issues = "entities", True

    policy: Policy
    models: Registry
    embedders: Embedders
    lock: Locks

    def due(self, video: VideoView) -> list[str]:
        events = (n for n in video.nodes if n.get("level") == 2 and n.get("card_model"))
        if unmined := [event["id"] for event in events if not event.get("mentions_model")]:
            return unmined
        return [video.id] if linking.is_waiting(video.graph) or self._has_questions(video) else []

    def run(self, work: Sequence[str], job: Job, lease: Lease) -> None:
        if job.id not in work:
            find_mentions(job, lease)
        link_names(self.embedders, job.name)
        if model := self._judge:
            llm = self.models.load(model, self.policy.settings, job.reporter)
            # Names belong to no video's lease, and two runs should not both pay for them.
            with self.lock("names"):
                try:
                    judge.judge_close_calls(job.graph, llm, job.id)
                    judge.summarise(job.graph, llm, job.id)
                except CallError as error:
                    derive.assign_entities(job.graph)
                    job.notes.append(
                        "Some like names are still apart, or some entities have no summary, "
                        f"because {error}. Add it again to retry."
                    )
        job.report("entities", 1, 1)

    def cost(self, work: Sequence[str], video: VideoView) -> Cost:
        cost = self.embedders.cost([_NAME_TOKENS] * _NEW_NAMES_AN_EVENT * len(work))
        if model := self._judge:
            calls = max(len(work) // _EVENTS_A_CALL, self._has_questions(video))
            cost += Cost.of(model, usage=sum([_CALL] * calls, Usage()))
        return cost

    @property
    def _judge(self) -> Choice | None:
        """The model that is asked about names. What it is shown can quote the speech."""
        return self.policy.models.get("llm") if self.policy.settings.speech_in_prompts else None

    def _has_questions(self, video: VideoView) -> bool:
        return bool(self._judge) and judge.has_questions(video.graph, video.id)


def link_names(embedders: Embedders, name: str = "the library") -> None:
    """Give the library's new names their vectors, their links and their entities."""

    def embed(texts: Sequence[str]) -> list[list[float]]:
        embedders.report("entities", name)
        return list(embedders.get("text").embed_texts(texts).tolist())

    with embedders.lock("names"):
        linking.link_new_names(
            embedders.graph, embed, lambda work: run_steps(work, [embedders.guard("text")])
        )
        derive.assign_entities(embedders.graph)


def find_mentions(job: Job, lease: Lease) -> None:
    """Find all of them again, since a change to one event can change the video's key terms."""
    rows = lease.read("mentions.material")
    found = local.extract(rows, job.cues, job.record.language)
    ours = {
        row["event"]["id"]: row["event"]["mentions_model"]
        for row in rows
        if row["event"]["card_model"] and row["event"]["mentions_model"] in (None, local.NAME)
    }
    # The events that are due go last, so that a crash leaves the stage due.
    due = sorted((f for f in found if f.event_id in ours), key=lambda f: not ours[f.event_id])
    for batch in job.batches("entities", due, _EVENTS_AT_ONCE):
        lease.transact(partial(mentions.replace, events=batch))
