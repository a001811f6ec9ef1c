"""The second pass: plan the tree, keep its frames, and see what is in each without a VLM."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

import numpy as np
from PIL import Image

from vtgraph.build.colors import dominant_colors
from vtgraph.build.job import Job
from vtgraph.build.planning import POOL, needs_plan, plan_if_needed
from vtgraph.build.vectors import embed_pending
from vtgraph.build.workshop import Workshop
from vtgraph.errors import MediaError
from vtgraph.media.frames import Frame, Sampling, decoder
from vtgraph.media.stills import stills
from vtgraph.models.roles import batch_of
from vtgraph.store.frames import MAX_SIDE
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease
from vtgraph.tree.cards import L3Card, VisualAttributes
from vtgraph.tree.layers import Layers
from vtgraph.tree.plan import Plan


def is_pending(shop: Workshop, job: Job) -> bool:
    return needs_plan(shop, job) or job.video["unseen"] + job.video["awaiting"] > 0


def run(shop: Workshop, job: Job, lease: Lease) -> None:
    plan_if_needed(shop, job, lease)
    for _ in see(shop, job, lease):
        embed_pending(shop, lease)


def see(shop: Workshop, job: Job, lease: Lease) -> Iterator[float]:
    """Decode, read and embed the unseen frames. Between batches, yields where the next begins."""
    rows = lease.read("build.frames", seen=False, vectors=False)
    unseen = obtainable(shop, job, [row["node"] for row in rows])
    size = batch_of(shop.image_embedder) if unseen else 1
    with closing(_extract(shop, job, unseen)) as extracted:
        for batch in shop.batches("frames", job, unseen, size):
            yield batch[0]["start"]
            images = [shop.frames.read(next(extracted)) for _ in batch]
            vectors = shop.image_embedder.embed_images(images).tolist()
            rows = [
                {"id": node["id"], "card": _measured(shop, node, image), "vector": vector}
                for node, image, vector in zip(batch, images, vectors, strict=True)
            ]
            steps = [shop.space_guard("image"), ("build.write_seen", {"rows": rows})]
            lease.write_all([*steps, POOL] if batch[-1] is unseen[-1] else steps)
    yield np.inf


def obtainable(shop: Workshop, job: Job, nodes: Sequence[Row]) -> list[Row]:
    """Those whose JPEG is in the store, or can be taken from the video's file."""
    if not job.stamp:
        job.lost_frames |= {node["frame"] for node in nodes} - shop.frames.keys(job.video_id)
    return [node for node in nodes if node["frame"] not in job.lost_frames]


def extract_all(shop: Workshop, job: Job, nodes: Sequence[Row]) -> None:
    for _ in _extract(shop, job, nodes):
        shop.meter.check()


def _measured(shop: Workshop, node: Row, image: Image.Image) -> Row | None:
    """None for a frame that has only lost its vector, or came with a Card."""
    if "card_model" in node:
        return None
    colors = VisualAttributes(dominant_colors=dominant_colors(np.asarray(image)))
    lines = tuple(shop.shelf.reader().read(image))
    card = L3Card(visible_text=lines, visual_attributes=colors)
    return Layers(3, card.properties()).properties(by_language_model=False)


def _extract(shop: Workshop, job: Job, nodes: Sequence[Row]) -> Generator[str]:
    """Each frame's key in turn, once its JPEG is in the store. Only missing ones are decoded."""
    stored = shop.frames.keys(job.video_id) if nodes else set()
    decoded = _decode(job, [node["timestamp"] for node in nodes if node["frame"] not in stored])
    for node in nodes:
        if node["frame"] not in stored:
            frame = next(decoded, None)
            if not frame or frame.time != round(node["timestamp"], 3):
                lost = f"{job.name} has no frame at {node['timestamp']} s any more"
                raise MediaError(f"{lost}. Try --replan.")
            job.check_unchanged()
            shop.frames.write(node["frame"], Image.fromarray(frame.pixels))
        yield node["frame"]


def _decode(job: Job, times: Sequence[float]) -> Iterator[Frame]:
    if job.video.get("imported"):  # whose times are not those of the file's own frames
        yield from stills(job.source.path, times, MAX_SIDE, repeats=True)
    else:
        plan = Plan(**job.video["plan"])
        sampling = Sampling(1 / plan.sample_rate, frozenset(times), MAX_SIDE)
        yield from decoder(plan.decoder)(job.source.path, sampling)
