"""The third pass: fill the Cards that are due. Local models go from the frames upward."""

from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from vtgraph.build import extractive, frames
from vtgraph.build.below import drawn_from_below
from vtgraph.build.cards import Draft, write_cards
from vtgraph.build.changes import is_blank
from vtgraph.build.crew import Crew
from vtgraph.build.job import Job
from vtgraph.build.planning import plan_if_needed
from vtgraph.build.vectors import embed_pending
from vtgraph.build.wanted import Wanted, due_nodes
from vtgraph.build.workshop import Workshop
from vtgraph.models import hub
from vtgraph.models.roles import batch_of
from vtgraph.models.runtime import BATCH
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.lease import Lease
from vtgraph.tree.cards import L3Card
from vtgraph.tree.layers import Layers

_SAME_CAPTION = 0.95
"""The cosine of two image vectors."""
_ORIGINALS_REMEMBERED = 30


class Captions:
    """With a vision model this is the frames pass too, so that calls and decoding overlap."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew

    def is_pending(self, shop: Workshop, job: Job) -> bool:
        return bool((shop.vlm and frames.is_pending(shop, job)) or due_nodes(shop, job.video_id))

    def run(self, shop: Workshop, job: Job, lease: Lease) -> None:
        if shop.vlm:
            self._with_vision(shop, job, lease)
            return
        _caption_frames(shop, job, lease)
        if shop.llm:
            self._crew.start(self._crew.take(job, lease), before=np.inf)
            return
        for level in (2, 1, None):
            for batch in shop.batches("cards", job, _due(shop, job, level), 32):
                write_cards(
                    shop, lease, [drawn_from_below(shop, lease, node["id"]) for node in batch]
                )
                embed_pending(shop, lease)
        embed_pending(shop, lease)

    def _with_vision(self, shop: Workshop, job: Job, lease: Lease) -> None:
        plan_if_needed(shop, job, lease)
        if due_nodes(shop, job.video_id):  # any frame may be shown, as context or for its event
            seen = [row["node"] for row in lease.read("build.frames", seen=True, vectors=False)]
            frames.extract_all(shop, job, frames.obtainable(shop, job, seen))
        commission = self._crew.take(job, lease)
        for next_unseen in frames.see(shop, job, lease):
            self._crew.start(commission, before=next_unseen)


def _due(shop: Workshop, job: Job, level: int | None) -> list[Row]:
    return [node for node in due_nodes(shop, job.video_id) if node["level"] == level]


def _caption_frames(shop: Workshop, job: Job, lease: Lease) -> None:
    if not (due := {node["id"] for node in _due(shop, job, 3)}):
        return
    model = Wanted.of(shop).captioner or hub.CAPTION_MODEL
    nodes = shop.graph.transact(partial(_seen_frames, job.video_id))
    alike = {} if job.video["plan"]["sensitivity"] is None else _twins(list(nodes.values()))
    at_hand = {node["id"]: node for node in frames.obtainable(shop, job, list(nodes.values()))}
    # A frame that was marked stale is looked at itself.
    twins = {
        id_: nodes[twin]
        for id_, twin in alike.items()
        if id_ in due
        and not nodes[id_].get("stale")
        and (twin in due or (nodes[twin]["card_model"] == model and "written" not in nodes[twin]))
        and twin in at_hand
    }
    shown = [at_hand[id_] for id_ in at_hand if id_ in due and id_ not in twins]
    frames.extract_all(shop, job, shown)
    blank = all(is_blank(np.asarray(shop.frames.read(node["frame"]))) for node in shown)
    size = BATCH if blank else batch_of(shop.shelf.captioner(model, shop.report))
    for batch in shop.batches("captions", job, shown, size):
        write_cards(shop, lease, drafts := _frame_drafts(shop, model, batch))
        for draft in drafts:
            nodes[draft.node_id]["summary"] = draft.card.summary
        embed_pending(shop, lease)
    if twins:
        write_cards(
            shop, lease, [_draft(nodes[id_], t["summary"], model, t) for id_, t in twins.items()]
        )


def _seen_frames(video_id: str, transaction: Transaction) -> dict[str, Row]:
    """Each vector is packed as it arrives, since a list takes eight times the memory."""
    rows = transaction.stream("build.frames", video_id=video_id, seen=True, vectors=True)
    return {
        node["id"]: node | {"image_embedding": np.array(node["image_embedding"], np.float32)}
        for node in (row["node"] for row in rows)
    }


def _twins(nodes: Sequence[Row]) -> dict[str, str]:
    """For each frame that a caption could not tell from an earlier one, that one's id.

    They were kept for their text, which OCR reads, or because the picture came back.
    """
    twins: dict[str, str] = {}
    originals: deque[Row] = deque(maxlen=_ORIGINALS_REMEMBERED)
    for node in nodes:
        likeness = [np.dot(node["image_embedding"], o["image_embedding"]) for o in originals]
        if likeness and max(likeness) >= _SAME_CAPTION:
            twins[node["id"]] = originals[int(np.argmax(likeness))]["id"]
        else:
            originals.append(node)
    return twins


def _frame_drafts(shop: Workshop, model: str, nodes: Sequence[Row]) -> list[Draft]:
    images = {node["id"]: shop.frames.read(node["frame"]) for node in nodes}
    # Shown a blank frame, a VLM invents a scene.
    shown = {id_: image for id_, image in images.items() if not is_blank(np.asarray(image))}
    captions: dict[str, str] = {}
    if shown:
        replies = shop.shelf.captioner(model, shop.report).caption(list(shown.values()))
        captions = dict(zip(shown, replies, strict=True))
    return [_draft(node, captions.get(node["id"]), model, node) for node in nodes]


def _draft(node: Row, caption: str | None, model: str, captioned: Row) -> Draft:
    card = extractive.frame_card(L3Card.from_properties(Layers.of(node).written), caption)
    return Draft(node["id"], card, model, [captioned["frame"]])
