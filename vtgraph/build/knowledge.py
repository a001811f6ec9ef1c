"""The last pass: mentions for the events that a model gave none, then the entities."""

from collections.abc import Sequence
from functools import partial

from vtgraph.build.job import Job
from vtgraph.build.transcripts import stored_cues
from vtgraph.build.workshop import Workshop
from vtgraph.entities import derive, judge, linking, local, mentions
from vtgraph.errors import CallError
from vtgraph.store.graph import Transaction
from vtgraph.store.lease import Lease, run_steps

_EVENTS_AT_ONCE = 200


def is_pending(shop: Workshop, job: Job) -> bool:
    if job.video["unmined"] or linking.is_waiting(shop.graph):
        return True
    return _may_ask(shop) and judge.has_questions(shop.graph, job.video_id)


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    if job.video["unmined"]:
        _extract(shop, job, lease)
    settle_names(shop, job.name)
    # Names belong to no video's lease, and two builders should not both pay for them.
    with shop.lock("names"):
        _ask(shop, job)
    shop.report("entities", job.name, 1, 1)


def settle_names(shop: Workshop, name: str = "the library") -> None:
    def embed(texts: Sequence[str]) -> list[list[float]]:
        shop.report("entities", name)
        return list(shop.text_embedder.embed_texts(texts).tolist())

    def guard(transaction: Transaction) -> None:
        run_steps(transaction, [shop.space_guard("text")])

    with shop.lock("names"):
        linking.link_new_names(shop.graph, embed, guard)
        derive.settle(shop.graph)


def _may_ask(shop: Workshop) -> bool:
    """Mentions' descriptions can quote the speech."""
    return bool(shop.llm) and shop.settings.speech_in_prompts


def _ask(shop: Workshop, job: Job) -> None:
    if not (shop.llm and _may_ask(shop)):
        return
    try:
        judge.judge_close_calls(shop.graph, shop.llm, job.video_id)
        judge.summarise(shop.graph, shop.llm, job.video_id)
    except CallError as error:
        derive.settle(shop.graph)
        job.notes.append(
            "Some like names are still apart, or some entities have no summary, because "
            f"{error}. Add it again to retry."
        )


def _extract(shop: Workshop, job: Job, lease: Lease) -> None:
    """All of them again, since a change to one event can change the video's key terms."""
    rows = lease.read("mentions.material")
    found = local.extract(rows, stored_cues(lease), job.video.get("language"))
    ours = {
        row["event"]["id"]: row["event"]["mentions_model"]
        for row in rows
        if row["event"]["card_model"] and row["event"]["mentions_model"] in (None, local.NAME)
    }
    # The events that are due go last, so that a crash leaves the pass pending.
    due = sorted((f for f in found if f.event_id in ours), key=lambda f: not ours[f.event_id])
    for batch in shop.batches("entities", job, due, _EVENTS_AT_ONCE):
        lease.transact(partial(mentions.replace, events=batch))
