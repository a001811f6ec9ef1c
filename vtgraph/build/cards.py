"""Storing Cards, each with a record of what made it."""

from collections.abc import Sequence
from typing import NamedTuple

from vtgraph.build.revision import Change, follow_entities, read_layers
from vtgraph.build.workshop import Workshop
from vtgraph.entities import mentions
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.lease import Lease
from vtgraph.tree.cards import Card
from vtgraph.tree.entities import Findings
from vtgraph.tree.layers import Layers


class Draft(NamedTuple):
    node_id: str
    card: Card
    model: str
    inputs: list[str]
    """Ids of the nodes whose Cards it was drawn from, keys of frames shown, and digests of speech.
    A change to a node listed here makes the Card stale."""
    prompt: int | None = None
    """The prompts' version, for a Card that a language model wrote."""
    language: str | None = None
    findings: Findings | None = None
    """An event's mentions, if they came with its Card."""


def write_cards(shop: Workshop, lease: Lease, drafts: Sequence[Draft]) -> None:
    """Their vectors follow, so that a Card that was paid for never waits on another model."""
    if drafts[0].node_id == lease.video_id:
        overview = {"overview": drafts[0].card.summary, "stale": None}
        lease.write("build.set_video", properties=overview | _provenance(drafts[0]))
    else:
        lease.transact(lambda transaction: _write(transaction, drafts))
    shop.written.update(draft.node_id for draft in drafts)


def _write(transaction: Transaction, drafts: Sequence[Draft]) -> None:
    nodes = read_layers(transaction, [draft.node_id for draft in drafts])
    frames: list[Row] = []
    others: list[Row] = []
    changes = {}
    for draft in (draft for draft in drafts if draft.node_id in nodes):
        layers = _layers(draft, nodes[draft.node_id])
        properties = layers.properties(by_language_model=bool(draft.prompt))
        properties["unverified"] = (draft.prompt and layers.level < 3) or None
        row = {"id": draft.node_id, "properties": properties | _provenance(draft)}
        (frames if layers.level == 3 else others).append(row)
        if layers.level == 2:
            changes[draft.node_id] = Change(layers.written["entities"], properties["entities"])
    # Frames first, so that an event that is written with them does not end up stale.
    for rows in filter(None, (frames, others)):
        transaction.run("build.write_cards", rows=rows)
    if found := [mentions.Found(d.node_id, d.model, d.findings) for d in drafts if d.findings]:
        mentions.replace(transaction, found)
    follow_entities(transaction, changes)


def _layers(draft: Draft, node: Row) -> Layers:
    """Corrections stay on top of a new Card, and an imported one's own fields beside it."""
    old, written = Layers.of(node), draft.card.properties()
    if node.get("card_prompt") and not draft.prompt:  # a local model only fills its gaps
        written |= {name: value for name, value in old.written.items() if value}
    return Layers(old.level, written, {}, old.corrections, old.extras)


def _provenance(draft: Draft) -> dict[str, object]:
    return {
        "card_model": draft.model,
        "card_inputs": draft.inputs,
        "card_prompt": draft.prompt,
        "card_language": draft.language,
    }
