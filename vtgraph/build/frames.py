"""The second pass: plan the tree, keep its frames, and see what is in each without a VLM."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from vtgraph.build import speech
from vtgraph.build.cards import write_cards
from vtgraph.build.changes import ANALYSIS_SIDE, analyse
from vtgraph.build.colors import dominant_colors
from vtgraph.build.job import Job, Workshop
from vtgraph.errors import MediaError
from vtgraph.media.frames import Sampling, decoder
from vtgraph.store.frames import MAX_SIDE, frame_key
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease, Step
from vtgraph.store.videos import storable
from vtgraph.tree.cards import L3Card, VisualAttributes
from vtgraph.tree.plan import Plan, PlannedNode, Sample, plan_tree

BATCH = 8


def is_pending(shop: Workshop, job: Job) -> bool:
    return _needs_plan(shop, job) or job.video["unseen"] > 0


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    if _needs_plan(shop, job):
        _plan(shop, job, lease)
    unseen = [row["node"] for row in lease.read("build.unseen_frames")]
    extract_missing(shop, job, unseen)
    for batch in shop.batches("frames", job, unseen, BATCH):
        images = [shop.frames.read(node["frame"]) for node in batch]
        cards = [
            L3Card.from_properties(node).model_copy(
                update={
                    "visible_text": tuple(shop.shelf.reader().read(image)),
                    "visual_attributes": VisualAttributes(
                        dominant_colors=dominant_colors(np.asarray(image))
                    ),
                }
            )
            for node, image in zip(batch, images, strict=True)
        ]
        write_cards(
            shop, lease, batch, cards, image_vectors=shop.image_embedder.embed_images(images)
        )


def extract_missing(shop: Workshop, job: Job, nodes: Sequence[Row]) -> None:
    """Decode those of the frames whose JPEG is not in the store."""
    stored = shop.frames.keys(job.video_id) if nodes else set()
    if not (times := {node["timestamp"] for node in nodes if node["frame"] not in stored}):
        return
    plan = Plan(**job.video["plan"])
    sampling = Sampling(1 / plan.sample_rate, frozenset(times), MAX_SIDE)
    job.check_unchanged()
    for frame in decoder(plan.decoder)(job.source.path, sampling):
        shop.frames.write(frame_key(job.video_id, frame.time), Image.fromarray(frame.pixels))
        times.remove(frame.time)
        shop.report("extract", job.name, len(nodes) - len(times), len(nodes))
    if times:
        raise MediaError(f"{job.name} has no frame at {min(times)} s any more. Try --replan.")


def plan_note(shop: Workshop, job: Job) -> str | None:
    recorded = job.video["plan"] or {}
    for name, value in shop.settings.named_plan.items():
        if not shop.request.replan and recorded.get(name, value) != value:
            return f"Its tree has {name} {recorded[name]}; add --replan to change it to {value}."
    return None


def _needs_plan(shop: Workshop, job: Job) -> bool:
    return job.video["plan"] is None or shop.request.replan


def _plan(shop: Workshop, job: Job, lease: Lease) -> None:
    plan = shop.settings.plan
    samples = list(_scan(shop, job, plan)) if job.video["kind"] == "video" else []
    job.check_unchanged()
    cues = speech.stored_cues(lease)
    nodes = plan_tree(job.video_id, job.video["duration"], samples, cues, plan)
    before = [PlannedNode(**row) for row in lease.read("build.outline")]
    job.video["plan"] = plan.model_dump()
    lease.write_all(
        [
            *_tree_steps(job.video_id, nodes, before),
            *speech.attach(nodes, cues, lease.read("speech.passages")),
            ("build.set_video", {"properties": storable({"plan": job.video["plan"]})}),
        ]
    )
    keys = {frame_key(job.video_id, n.timestamp) for n in nodes if n.timestamp is not None}
    shop.frames.keep_only(job.video_id, keys)


def _scan(shop: Workshop, job: Job, plan: Plan) -> Iterator[Sample]:
    duration = job.video["duration"]
    sampling = Sampling(1 / plan.sample_rate, max_side=ANALYSIS_SIDE)
    sample = None
    for sample in analyse(decoder(plan.decoder)(job.source.path, sampling), plan):
        shop.report("scan", job.name, min(sample.time, duration), duration)
        yield sample
    if sample is None:
        raise MediaError(f"No frame of {job.name} can be decoded.")
    shop.report("scan", job.name, duration, duration)


def _tree_steps(
    video_id: str, nodes: Sequence[PlannedNode], before: Sequence[PlannedNode]
) -> list[Step]:
    rows: dict[int, list[Row]] = defaultdict(list)
    for node in nodes:
        properties = {"video_id": video_id, **node._asdict()}
        del properties["parent_id"]
        if node.timestamp is not None:
            properties["frame"] = frame_key(video_id, node.timestamp)
        rows[node.level].append(
            {"id": node.id, "parent_id": node.parent_id, "properties": properties}
        )
    moved = {(n.parent_id, n.id) for n in nodes} ^ {(n.parent_id, n.id) for n in before}
    return [
        ("build.clear_tree", {"keep": [node.id for node in nodes]}),
        ("build.add_scenes", {"rows": rows[1]}),
        ("build.add_events", {"rows": rows[2]}),
        ("build.add_frames", {"rows": rows[3]}),
        ("build.link_in_order", {}),
        ("build.mark_stale", {"ids": sorted({parent_id for parent_id, _ in moved})}),
    ]
