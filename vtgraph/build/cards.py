"""Storing Cards, each with a record of what made it."""

from collections.abc import Sequence
from typing import NamedTuple

from vtgraph.entities import mentions
from vtgraph.store.graph import Step
from vtgraph.store.lease import Lease
from vtgraph.tree.cards import Card
from vtgraph.tree.entities import Findings
from vtgraph.tree.ids import kind_of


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


def card_properties(card: Card) -> dict[str, object]:
    return {**card.properties(), "summary": card.summary, "text": card.text}


def write_cards(lease: Lease, drafts: Sequence[Draft]) -> None:
    """Their vectors follow, so that a Card that was paid for never waits on another model."""
    if drafts[0].node_id == lease.video_id:
        overview = {"overview": drafts[0].card.summary, "stale": None}
        lease.write("build.set_video", properties=overview | _provenance(drafts[0]))
        return
    rows = [
        {"id": d.node_id, "properties": card_properties(d.card) | _provenance(d)} for d in drafts
    ]
    # Frames first, so that an event that is written with them does not end up stale.
    frames = [row for row in rows if kind_of(str(row["id"])) == "L3"]
    levels = filter(None, (frames, [row for row in rows if row not in frames]))
    steps: list[Step] = [("build.write_cards", {"rows": level}) for level in levels]
    if found := [mentions.Found(d.node_id, d.model, d.findings) for d in drafts if d.findings]:
        steps += mentions.replacing(found)
    lease.write_all(steps)


def _provenance(draft: Draft) -> dict[str, object]:
    return {
        "card_model": draft.model,
        "card_inputs": draft.inputs,
        "card_prompt": draft.prompt,
        "card_language": draft.language,
    }
