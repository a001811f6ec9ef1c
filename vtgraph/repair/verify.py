"""`verify`: takes the claims that nothing supports off their Cards, or puts them back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from vtgraph.cards.claims import Checked, check
from vtgraph.cards.revision import revise
from vtgraph.parallel import read_ahead
from vtgraph.pipeline.runner import Pipeline
from vtgraph.stages.entities import link_names
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.lease import Lease
from vtgraph.tree.cards import Frozen
from vtgraph.tree.layers import CLAIMS, Layers, unsupported_claims


class Counts(Frozen):
    kept: int
    removed: int
    restored: int


class Claim(Frozen):
    video: str
    video_id: str
    node_id: str
    start: float
    end: float
    field: str
    text: str


class Verification(Frozen):
    fields: dict[str, Counts]
    """What this run did, by level and field, as in L2.entities."""
    unsupported: tuple[Claim, ...]
    """Every claim that is off its Card now, including those that earlier runs took off."""
    unchecked: int
    """How many Cards could not be checked, because some below them are not written."""


def verify(
    pipeline: Pipeline, video_ids: Sequence[str] | None, *, restore: bool, dry_run: bool
) -> Verification:
    videos = pipeline.graph.run("repair.videos", ids=video_ids)
    counts: Counter[tuple[str, str]] = Counter()
    unsupported: list[Claim] = []
    unchecked = 0
    work = partial(_verify_one, pipeline, restore=restore, dry_run=dry_run)
    for done, (video, (total, checked)) in enumerate(read_ahead(videos, work, 2)):
        pipeline.report("check", "the Cards", done, len(videos))
        unchecked += total - len(checked)
        for node, layers in checked:
            counts += _changes(node, layers)
            place = {"video": video["name"], "node_id": node["id"]}
            unsupported += [
                Claim(**node | place | {"field": field, "text": claim})
                for field, claims in layers.unsupported.items()
                for claim in claims
            ]
    if not dry_run:
        link_names(pipeline.embedders)
    names = [f"L{level}.{field}" for level in (2, 1) for field in CLAIMS[level]]
    return Verification(
        fields={
            n: Counts(**{kind: counts[n, kind] for kind in Counts.model_fields}) for n in names
        },
        unsupported=tuple(unsupported),
        unchecked=unchecked,
    )


def _verify_one(
    pipeline: Pipeline, video: Row, *, restore: bool, dry_run: bool
) -> tuple[int, list[Checked]]:
    """Return how many Cards the video has, and those that could be checked."""
    if dry_run:
        return _check(pipeline, video, restore)
    with (
        pipeline.wait_for(video["id"], video["name"]) as lease,
        pipeline.meter.charging(video["id"]),
    ):
        total, checked = _check(pipeline, video, restore)
        _store(pipeline, lease, checked)
    return total, checked


def _check(pipeline: Pipeline, video: Row, restore: bool) -> tuple[int, list[Checked]]:
    rows = pipeline.graph.run("claims.sources", id=video["id"])
    if not restore:
        return len(rows), list(check(rows))
    nodes = (row["node"] for row in rows if "card_model" in row["node"])
    return len(rows), [Checked(node, replace(Layers.of(node), unsupported={})) for node in nodes]


def _store(pipeline: Pipeline, lease: Lease, checked: Sequence[Checked]) -> None:
    changed = [each for each in checked if each.layers.unsupported != unsupported_claims(each.node)]
    new = [each.node["id"] for each in checked if "unverified" in each.node]

    def work(transaction: Transaction) -> None:
        revise(transaction, changed, cascade=False)
        transaction.run("build.mark_verified", ids=new)

    if changed or new:
        # A tree that was imported without vectors gets them from `repair`, all at once.
        has_vectors = not lease.read("repair.awaits_vectors")
        lease.transact(work)
        if has_vectors:
            pipeline.embedders.embed_texts(lease)


def _changes(node: Mapping[str, Any], layers: Layers) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    shown = layers.shown
    for field in CLAIMS[layers.level]:
        name, before, after = (
            f"L{layers.level}.{field}",
            set(node.get(field, ())),
            set(shown[field]),
        )
        counts[name, "kept"] = len(before & after)
        counts[name, "removed"] = len(before - after)
        counts[name, "restored"] = len(after - before)
    return counts
