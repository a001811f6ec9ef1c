"""Storing Cards, each with the vector of all that it says."""

from collections.abc import Sequence

from vtgraph.build.job import Workshop
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease
from vtgraph.tree.cards import Card
from vtgraph.tree.nodes import Matrix


def write_cards(
    shop: Workshop,
    lease: Lease,
    nodes: Sequence[Row],
    cards: Sequence[Card],
    *,
    model: str | None = None,
    image_vectors: Matrix | None = None,
) -> None:
    """With a `model` the Cards are finished. Without, they are searchable but still pending."""
    made_by = {"card_model": model, "stale": None} if model else {}
    rows: list[Row] = [
        {
            "id": node["id"],
            "properties": {**card.properties(), "summary": card.summary, "text": card.text}
            | made_by,
            "vectors": {},
        }
        for node, card in zip(nodes, cards, strict=True)
    ]
    if worded := [row for row in rows if row["properties"]["text"]]:
        vectors = shop.text_embedder.embed_texts([row["properties"]["text"] for row in worded])
        for row, vector in zip(worded, vectors, strict=True):
            row["vectors"]["embedding"] = vector.tolist()
    if image_vectors is not None:
        for row, vector in zip(rows, image_vectors, strict=True):
            row["vectors"]["image_embedding"] = vector.tolist()
    lease.write("build.write_cards", rows=rows)
