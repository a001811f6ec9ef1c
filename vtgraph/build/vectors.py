"""Text vectors for whatever awaits one."""

from vtgraph.build.embedders import TEXT_BATCH
from vtgraph.build.workshop import Workshop
from vtgraph.store.lease import Lease


def embed_pending(
    shop: Workshop, lease: Lease, *, whole_batches: bool = False, name: str | None = None
) -> None:
    """With `whole_batches` a last few are left for later. With a `name`, progress is reported."""
    rows = lease.read("vectors.awaited")
    if whole_batches:
        rows = rows[: len(rows) // TEXT_BATCH * TEXT_BATCH]
    for start in range(0, len(rows), TEXT_BATCH):
        batch = rows[start : start + TEXT_BATCH]
        vectors = shop.text_embedder.embed_texts([row["text"] for row in batch]).tolist()
        embedded = [row | {"vector": vector} for row, vector in zip(batch, vectors, strict=True)]
        lease.write_all([shop.space_guard("text"), ("vectors.set_text", {"rows": embedded})])
        if name:
            shop.report("speech", name, start + len(batch), len(rows))
