"""The second pass: plan the tree, keep its frames, and see what is in each without a VLM."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

import numpy as np
from PIL import Image

from vtgraph.build import speech
from vtgraph.build.cards import card_properties
from vtgraph.build.changes import ANALYSIS_SIDE, analyse
from vtgraph.build.colors import dominant_colors
from vtgraph.build.job import Job
from vtgraph.build.vectors import embed_pending
from vtgraph.build.workshop import Workshop
from vtgraph.entities import mentions
from vtgraph.errors import MediaError
from vtgraph.media.frames import Sampling, decoder
from vtgraph.store.frames import MAX_SIDE, frame_key
from vtgraph.store.graph import Row, Step
from vtgraph.store.lease import Lease
from vtgraph.store.videos import storable
from vtgraph.tree.cards import L3Card, VisualAttributes
from vtgraph.tree.plan import Plan, PlannedNode, Sample, plan_tree

BATCH = 8
_POOL: Step = ("build.pool_images", {})


def is_pending(shop: Workshop, job: Job) -> bool:
    return _needs_plan(shop, job) or job.video["unseen"] + job.video["awaiting"] > 0


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    plan_if_needed(shop, job, lease)
    for _ in see(shop, job, lease):
        embed_pending(shop, lease)


def plan_if_needed(shop: Workshop, job: Job, lease: Lease) -> None:
    if _needs_plan(shop, job):
        _plan(shop, job, lease)


def see(shop: Workshop, job: Job, lease: Lease) -> Iterator[float]:
    """Decode, read and embed the unseen frames. Between batches, yields where the next begins."""
    unseen = [row["node"] for row in lease.read("build.frames", seen=False, vectors=False)]
    with closing(_extract(shop, job, unseen)) as extracted:
        for batch in shop.batches("frames", job, unseen, BATCH):
            yield batch[0]["start"]
            images = [shop.frames.read(next(extracted)) for _ in batch]
            vectors = shop.image_embedder.embed_images(images).tolist()
            rows = [
                {
                    "id": node["id"],
                    "card": card_properties(_measured(shop, image)),
                    "vector": vector,
                }
                for node, image, vector in zip(batch, images, vectors, strict=True)
            ]
            steps = [shop.space_guard("image"), ("build.write_seen", {"rows": rows})]
            lease.write_all([*steps, _POOL] if batch[-1] is unseen[-1] else steps)
    yield np.inf


def extract_all(shop: Workshop, job: Job, nodes: Sequence[Row]) -> None:
    for _ in _extract(shop, job, nodes):
        shop.meter.check()


def _measured(shop: Workshop, image: Image.Image) -> L3Card:
    colors = VisualAttributes(dominant_colors=dominant_colors(np.asarray(image)))
    return L3Card(visible_text=tuple(shop.shelf.reader().read(image)), visual_attributes=colors)


def _extract(shop: Workshop, job: Job, nodes: Sequence[Row]) -> Generator[str, None, None]:
    """Each frame's key in turn, once its JPEG is in the store. Only missing ones are decoded."""
    stored = shop.frames.keys(job.video_id) if nodes else set()
    plan = Plan(**job.video["plan"])
    times = frozenset(node["timestamp"] for node in nodes if node["frame"] not in stored)
    sampling = Sampling(1 / plan.sample_rate, times, MAX_SIDE)
    decoded = decoder(plan.decoder)(job.source.path, sampling) if times else iter(())
    for node in nodes:
        while node["frame"] not in stored:
            if not (frame := next(decoded, None)):
                lost = f"{job.name} has no frame at {node['timestamp']} s any more"
                raise MediaError(f"{lost}. Try --replan.")
            job.check_unchanged()
            stored.add(key := frame_key(job.video_id, frame.time))
            shop.frames.write(key, Image.fromarray(frame.pixels))
        yield node["frame"]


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
    samples = scan(shop, job, plan)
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


def scan(shop: Workshop, job: Job, plan: Plan) -> list[Sample]:
    if job.video["kind"] != "video":
        return []
    duration, samples = job.video["duration"], []
    sampling = Sampling(1 / plan.sample_rate, max_side=ANALYSIS_SIDE)
    for sample in analyse(decoder(plan.decoder)(job.source.path, sampling), plan):
        shop.report("scan", job.name, min(sample.time, duration), duration)
        shop.meter.check()
        samples.append(sample)
    if not samples:
        raise MediaError(f"No frame of {job.name} can be decoded.")
    shop.report("scan", job.name, duration, duration)
    return samples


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
    gone = {n.id for n in before if n.level == 2} - {n.id for n in nodes}
    return [
        *mentions.dropping(sorted(gone)),
        ("build.clear_tree", {"keep": [node.id for node in nodes]}),
        ("build.add_scenes", {"rows": rows[1]}),
        ("build.add_events", {"rows": rows[2]}),
        ("build.add_frames", {"rows": rows[3]}),
        ("build.link_in_order", {}),
        _POOL,
        ("build.mark_stale", {"ids": sorted({parent_id for parent_id, _ in moved})}),
    ]
