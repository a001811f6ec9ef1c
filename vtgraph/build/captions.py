"""The last pass: fill the Cards that are missing or stale, from the frames upward."""

from collections.abc import Sequence

import numpy as np

from vtgraph.build import extractive
from vtgraph.build.cards import write_cards
from vtgraph.build.changes import is_blank
from vtgraph.build.frames import BATCH, extract_missing
from vtgraph.build.job import Job, Workshop
from vtgraph.models import hub
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease
from vtgraph.store.nodes import read_node
from vtgraph.tree.cards import Card, L3Card
from vtgraph.tree.nodes import L1Node, L2Node


def is_pending(shop: Workshop, job: Job) -> bool:
    named = _named_model(shop)
    return job.video["unwritten"] > 0 or bool(named and set(job.video["frame_models"]) - {named})


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    named = _named_model(shop)
    frames = _pending(lease, 3, named)
    extract_missing(shop, job, frames)
    model = named or hub.CAPTION_MODEL
    for batch in shop.batches("captions", job, frames, BATCH):
        write_cards(shop, lease, batch, _frame_cards(shop, model, batch), model=model)
    for level in (2, 1):
        for batch in shop.batches("cards", job, _pending(lease, level), 32):
            cards = [_card_from_below(shop, node["id"]) for node in batch]
            write_cards(shop, lease, batch, cards, model=extractive.NAME)


def _named_model(shop: Workshop) -> str | None:
    """A model that the user names replaces other models' Cards; the default only fills gaps."""
    if given := shop.shelf.given.captioner:
        return given.name
    return shop.settings.caption_model and hub.absolute_name(shop.settings.caption_model)


def _pending(lease: Lease, level: int, model: str | None = None) -> list[Row]:
    return [row["node"] for row in lease.read("build.pending", level=level, model=model)]


def _frame_cards(shop: Workshop, model: str, nodes: Sequence[Row]) -> list[L3Card]:
    images = {node["id"]: shop.frames.read(node["frame"]) for node in nodes}
    # Shown a blank frame, a VLM invents a scene.
    shown = {id_: image for id_, image in images.items() if not is_blank(np.asarray(image))}
    captions: dict[str, str] = {}
    if shown:
        replies = shop.shelf.captioner(model, shop.report).caption(list(shown.values()))
        captions = dict(zip(shown, replies, strict=True))
    return [
        extractive.frame_card(L3Card.from_properties(node), captions.get(node["id"]))
        for node in nodes
    ]


def _card_from_below(shop: Workshop, node_id: str) -> Card:
    node = read_node(shop.graph, shop.frames, node_id)
    if isinstance(node, L2Node):
        return extractive.event_card(node)
    assert isinstance(node, L1Node)
    return extractive.scene_card(node)
