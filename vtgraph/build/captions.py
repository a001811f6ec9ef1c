"""The last pass: fill the Cards that are due. Local models go from the frames upward."""

from collections.abc import Sequence

import numpy as np

from vtgraph.build import extractive, frames
from vtgraph.build.below import drawn_from_below
from vtgraph.build.cards import Draft, write_cards
from vtgraph.build.changes import is_blank
from vtgraph.build.crew import Crew
from vtgraph.build.job import Job, Workshop
from vtgraph.build.vectors import embed_pending
from vtgraph.build.wanted import Wanted, due_nodes
from vtgraph.models import hub
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease
from vtgraph.tree.cards import L3Card


class Captions:
    """With a vision model this is the frames pass too, so that calls and decoding overlap."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew

    def is_pending(self, shop: Workshop, job: Job) -> bool:
        unfinished = job.video["awaiting"] > 0 or (shop.vlm and frames.is_pending(shop, job))
        return bool(unfinished or due_nodes(shop, job.video_id))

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
                write_cards(lease, [drawn_from_below(shop, lease, node["id"]) for node in batch])
                embed_pending(shop, lease)
        embed_pending(shop, lease)

    def _with_vision(self, shop: Workshop, job: Job, lease: Lease) -> None:
        frames.plan_if_needed(shop, job, lease)
        if due_nodes(shop, job.video_id):  # any frame may be shown, as context or for its event
            seen = [row["node"] for row in lease.read("build.frames", seen=True)]
            frames.extract_all(shop, job, seen)
        commission = self._crew.take(job, lease)
        for next_unseen in frames.see(shop, job, lease):
            self._crew.start(commission, before=next_unseen)


def _due(shop: Workshop, job: Job, level: int | None) -> list[Row]:
    return [node for node in due_nodes(shop, job.video_id) if node["level"] == level]


def _caption_frames(shop: Workshop, job: Job, lease: Lease) -> None:
    due = {node["id"] for node in _due(shop, job, 3)}
    nodes = [
        row["node"] for row in lease.read("build.frames", seen=True) if row["node"]["id"] in due
    ]
    frames.extract_all(shop, job, nodes)
    model = Wanted.of(shop).captioner or hub.CAPTION_MODEL
    for batch in shop.batches("captions", job, nodes, frames.BATCH):
        write_cards(lease, _frame_drafts(shop, model, batch))
        embed_pending(shop, lease)


def _frame_drafts(shop: Workshop, model: str, nodes: Sequence[Row]) -> list[Draft]:
    images = {node["id"]: shop.frames.read(node["frame"]) for node in nodes}
    # Shown a blank frame, a VLM invents a scene.
    shown = {id_: image for id_, image in images.items() if not is_blank(np.asarray(image))}
    captions: dict[str, str] = {}
    if shown:
        replies = shop.shelf.captioner(model, shop.report).caption(list(shown.values()))
        captions = dict(zip(shown, replies, strict=True))
    cards = (extractive.frame_card(L3Card.from_properties(n), captions.get(n["id"])) for n in nodes)
    return [Draft(n["id"], card, model, [n["frame"]]) for n, card in zip(nodes, cards, strict=True)]
