"""The last pass: mentions for the events that a model gave none, then the entities."""

from collections.abc import Sequence

from filelock import FileLock

from vtgraph.build import speech
from vtgraph.build.job import Job
from vtgraph.build.workshop import Workshop
from vtgraph.entities import derive, judge, linking, local, mentions
from vtgraph.errors import CallError
from vtgraph.store.lease import Lease, run_step

_EVENTS_AT_ONCE = 200


def is_pending(shop: Workshop, job: Job) -> bool:
    if job.video["unmined"] or linking.is_waiting(shop.graph):
        return True
    return _may_ask(shop) and judge.has_questions(shop.graph, job.video_id)


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    if job.video["unmined"]:
        _extract(shop, job, lease)
    # Names belong to no video's lease, and two builders should not both pay for them.
    with FileLock(shop.schema_lock.with_name("names.lock")):
        _resolve(shop, job)
    shop.report("entities", job.name, 1, 1)


def _may_ask(shop: Workshop) -> bool:
    """Mentions' descriptions can quote the speech."""
    return bool(shop.llm) and shop.settings.speech_in_prompts


def _resolve(shop: Workshop, job: Job) -> None:
    def embed(texts: Sequence[str]) -> list[list[float]]:
        shop.report("entities", job.name)
        return list(shop.text_embedder.embed_texts(texts).tolist())

    linking.link_new_names(shop.graph, embed, lambda tx: run_step(tx, shop.space_guard("text")))
    derive.settle(shop.graph)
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
    found = local.extract(rows, speech.stored_cues(lease), job.video.get("language"))
    ours = {
        row["event"]["id"]: row["event"]["mentions_model"]
        for row in rows
        if row["event"]["card_model"] and row["event"]["mentions_model"] in (None, local.NAME)
    }
    # The events that are due go last, so that a crash leaves the pass pending.
    due = sorted((f for f in found if f.event_id in ours), key=lambda f: not ours[f.event_id])
    for batch in shop.batches("entities", job, due, _EVENTS_AT_ONCE):
        lease.write_all(mentions.replacing(batch))
