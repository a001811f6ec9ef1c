"""Checks each claim of an event's or a scene's Card against what is below it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from vtgraph.cards.revision import revise
from vtgraph.cards.support import Sources
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.lease import Lease
from vtgraph.store.records import NodeRow
from vtgraph.text import as_line, script
from vtgraph.tree.layers import CLAIMS, Layers


class Checked(NamedTuple):
    node: NodeRow
    layers: Layers
    """The node's layers, with `unsupported` brought up to date."""


class _Below(NamedTuple):
    anywhere: Sources
    on_screen: Sources
    speech: str = ""


def verify_new_card(lease: Lease, node_id: str) -> None:
    def work(transaction: Transaction) -> None:
        for node, layers in check(transaction.run("claims.sources", id=node_id), only=node_id):
            revise(transaction, [(node, layers)], cascade=False)
            transaction.run("build.mark_verified", ids=[node_id])

    lease.transact(work)


def check(rows: Sequence[Row], only: str | None = None) -> Iterator[Checked]:
    """Yield the checked Cards from rows of claims.sources, but none that has unwritten children."""
    for_scene: dict[str, list[_Below]] = {}
    for row in rows:
        node = row["node"]
        if not (
            "card_model" in node
            and all(frame["is_written"] for frame in row["frames"])
            and all(event_id in for_scene for event_id in row["events"])
            and (row["frames"] or row["events"] or node.get("leaf"))
        ):
            continue
        layers = Layers.of(node)
        below = [each for event_id in row["events"] for each in for_scene[event_id]]
        speech = ". ".join(filter(None, [*row["speakers"], node.get("speech")]))
        below += [_of_frames(row["frames"], speech)] if node["level"] == 2 else []
        if only in (None, node["id"]):
            layers = replace(layers, unsupported=_unsupported(node, layers, below))
            yield Checked(node, layers)
        shown = layers.shown
        said = [line for value in shown.values() for line in _lines(value)]
        own = _Below(Sources([said + _lines(layers.extras)]), Sources([shown["visible_text"]]))
        for_scene[node["id"]] = [own, *below]


def _unsupported(node: Row, layers: Layers, below: Sequence[_Below]) -> dict[str, list[str]]:
    def has_source(field: str, claim: str) -> bool:
        # Every source is tried the quick way before any is tried the slow way.
        if field == "visible_text":
            screens = [each.on_screen for each in below]
            return any(s.has(claim) for s in screens) or any(s.quote(claim) for s in screens)
        texts = [each.anywhere for each in below]
        if any(text.has(claim) for text in texts) or any(text.name(claim) for text in texts):
            return True
        # A Card that was asked for in another language cannot be matched with the speech.
        spoken = (script(each.speech) for each in below if each.speech)
        return "card_language" in node and any(script(claim) != each for each in spoken)

    fields = (field for field in CLAIMS[layers.level] if field not in layers.corrections)
    found = {f: [c for c in layers.written[f] if not has_source(f, c)] for f in fields}
    return {field: claims for field, claims in found.items() if claims}


def _of_frames(frames: Sequence[Row], speech: str) -> _Below:
    texts = [f["lines"] + f["screen"] + _lines(json.loads(f["extras"] or "[]")) for f in frames]
    return _Below(Sources(texts, speech), Sources(frame["screen"] for frame in frames), speech)


def _lines(value: object) -> list[str]:
    return value if isinstance(value, list) else [as_line(value)]
