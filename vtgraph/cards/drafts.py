"""New Cards, and storing each with a record of what made it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from vtgraph.cards import extractive
from vtgraph.cards.prompts import Overview
from vtgraph.cards.revision import Change, follow_entities, read_layers
from vtgraph.entities import mentions
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row, Transaction
from vtgraph.store.lease import Lease
from vtgraph.store.nodes import read_node
from vtgraph.store.records import NodeRow
from vtgraph.tree.cards import Card
from vtgraph.tree.entities import Findings
from vtgraph.tree.ids import is_node_id
from vtgraph.tree.layers import Layers
from vtgraph.tree.nodes import L1Node, L2Node


class Draft(NamedTuple):
    """A Card that has not been stored yet."""

    node_id: str
    card: Card
    model: str
    inputs: list[str]
    """Ids of the nodes whose Cards it was drawn from, keys of frames shown, and hashes of speech.
    A change to a node listed here makes the Card stale."""
    prompt: int | None = None
    """The prompts' version, for a Card that a language model wrote."""
    language: str | None = None
    findings: Findings | None = None
    """An event's mentions, if they came with its Card."""
    summarised_by: str | None = None
    """The local model that has read the scene or the video, even if it wrote nothing of use."""
    concepts: str | None = None
    """A scene's, from that model."""

    @property
    def provenance(self) -> Row:
        made: Row = {"card_model": self.model, "card_inputs": self.inputs}
        made |= {"summarised_by": self.summarised_by}
        made |= {"concepts": self.concepts} if self.concepts else {}
        return made | {"card_prompt": self.prompt, "card_language": self.language}


def extractive_draft(graph: Graph, frames: FrameStore, node_id: str) -> Draft:
    """Return the Card of an event, a scene or a video, made without a model from its children."""
    if not is_node_id(node_id):
        scenes = graph.run("build.family", id=node_id)[0]["children"]
        overview = Overview(overview=extractive.overview(scenes))
        return Draft(node_id, overview, extractive.NAME, [scene["id"] for scene in scenes])
    node = read_node(graph, frames, node_id)
    assert isinstance(node, L1Node | L2Node)
    card = extractive.event_card(node) if isinstance(node, L2Node) else extractive.scene_card(node)
    return Draft(node_id, card, extractive.NAME, [child.id for child in node.children])


def store_cards(lease: Lease, drafts: Sequence[Draft]) -> list[str]:
    """Store the Cards and return their nodes' ids.

    Their vectors come later, so that a Card that was paid for never waits on another model.
    """
    if drafts[0].node_id == lease.video_id:
        overview = {"overview": drafts[0].card.summary, "stale": None}
        lease.write("build.set_video", properties=overview | drafts[0].provenance)
    else:
        lease.transact(partial(_store, drafts))
    return [draft.node_id for draft in drafts]


def _store(drafts: Sequence[Draft], transaction: Transaction) -> None:
    nodes = read_layers(transaction, [draft.node_id for draft in drafts])
    frames, others, changes = list[Row](), list[Row](), {}
    for draft in (draft for draft in drafts if draft.node_id in nodes):
        layers = _layers(draft, nodes[draft.node_id])
        properties = layers.properties(by_language_model=bool(draft.prompt))
        properties["unverified"] = (draft.prompt and layers.level < 3) or None
        row = {"id": draft.node_id, "properties": properties | draft.provenance}
        (frames if layers.level == 3 else others).append(row)
        if layers.level == 2:
            changes[draft.node_id] = Change(layers.written["entities"], properties["entities"])
    # Frames first, so that an event that is written with them does not end up stale.
    for rows in filter(None, (frames, others)):
        transaction.run("build.write_cards", rows=rows)
    if found := [
        mentions.EventFindings(d.node_id, d.model, d.findings) for d in drafts if d.findings
    ]:
        mentions.replace(transaction, found)
    follow_entities(transaction, changes)


def _layers(draft: Draft, node: NodeRow) -> Layers:
    """Return the new Card under the node's corrections, with an imported one's extra fields."""
    old, written = Layers.of(node), draft.card.properties()
    if node.get("card_prompt") and not draft.prompt:  # a local model only fills its gaps
        written |= {name: value for name, value in old.written.items() if value}
    written |= {"title": node["stated_title"]} if node.get("stated_title") else {}
    key_phrases = old.key_phrases if draft.summarised_by else ""  # else the titles stage is next
    return Layers(old.level, written, {}, old.corrections, old.extras, key_phrases=key_phrases)
