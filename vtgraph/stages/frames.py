"""The frames stage: each kept frame's JPEG, image vector, on-screen text and colours."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from PIL import Image

from vtgraph.errors import MediaError
from vtgraph.media.colors import dominant_colors
from vtgraph.media.decoders import decoder
from vtgraph.media.frames import Frame, Sampling
from vtgraph.media.stills import stills
from vtgraph.models.registry import Registry
from vtgraph.models.roles import TextReader
from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.job import Job, VideoView
from vtgraph.stages.plan import POOL_IMAGES
from vtgraph.store.frames import MAX_SIDE, FrameStore
from vtgraph.store.graph import Row
from vtgraph.store.lease import Lease
from vtgraph.store.records import NodeRow
from vtgraph.tree.cards import L3Card, VisualAttributes
from vtgraph.tree.layers import Layers

_SECONDS_A_FRAME = 0.8
_TYPICAL_SCREEN_TOKENS = 50


@dataclass
class FrameStage(Stage[NodeRow]):
    name, until, has_own_issues = "frames", "frames", True

    policy: Policy
    frames: FrameStore
    models: Registry
    embedders: Embedders

    def due(self, video: VideoView) -> list[NodeRow]:
        nodes = self.unread(video)
        is_described = "vlm" in self.policy.models and self.policy.reaches("captions")
        # The Cards stage then reads them, so that decoding overlaps with the model's calls.
        return [] if is_described and any(not node.get("card_model") for node in nodes) else nodes

    def unread(self, video: VideoView) -> list[NodeRow]:
        """Return the frames that have not been through the image model and OCR."""
        nodes = (n for n in video.nodes if n.get("frame") and not n.get("has_image_vector"))
        return [
            node for node in nodes if self.policy.only is None or node["id"] in self.policy.only
        ]

    def run(self, work: Sequence[NodeRow], job: Job, lease: Lease) -> None:
        for _ in self.read(work, job, lease):
            self.embedders.embed_texts(lease, whole_batches=True)
        self.embedders.embed_texts(lease)

    def cost(self, work: Sequence[NodeRow], video: VideoView) -> Cost:
        with_text = [_TYPICAL_SCREEN_TOKENS for node in work if not node.get("card_model")][::2]
        return self.reading_cost(work) + self.embedders.cost(with_text)

    def reading_cost(self, nodes: Sequence[NodeRow]) -> Cost:
        """Return the cost of `read`, and mark the frames as read."""
        for node in nodes:
            node["has_image_vector"] = True
        return (
            Cost.of(self.policy.models["image"], _SECONDS_A_FRAME * len(nodes)) if nodes else Cost()
        )

    def read(self, nodes: Sequence[NodeRow], job: Job, lease: Lease) -> Iterator[float]:
        """Decode, embed and read the frames. Before each batch, yield the time that it begins."""
        nodes = obtainable(self.frames, job, nodes)
        size = self.embedders.get("image").batch if nodes else 1
        with closing(extract(self.frames, job, nodes)) as extracted:
            for batch in job.batches("frames", nodes, size):
                yield batch[0]["start"]
                images = [self.frames.read(next(extracted)) for _ in batch]
                vectors = self.embedders.get("image").embed_images(images).tolist()
                rows = [
                    {"id": node["id"], "card": self._first_card(job, node, image), "vector": vector}
                    for node, image, vector in zip(batch, images, vectors, strict=True)
                ]
                steps = [self.embedders.guard("image"), ("build.write_seen", {"rows": rows})]
                lease.write_all([*steps, POOL_IMAGES] if batch[-1] is nodes[-1] else steps)
        yield np.inf

    def _first_card(self, job: Job, node: NodeRow, image: Image.Image) -> Row | None:
        """Return the frame's text and colours, or None if it has a Card already."""
        if node.get("card_model"):
            return None
        policy = self.policy
        reader: TextReader = self.models.load(
            policy.models["reader"], policy.settings, job.reporter
        )
        colors = VisualAttributes(dominant_colors=dominant_colors(np.asarray(image)))
        card = L3Card(visible_text=tuple(lines := reader.read(image)), visual_attributes=colors)
        unread = {"has_unread_text": getattr(lines, "has_unread_text", False) or None}
        return Layers(3, card.properties()).properties(by_language_model=False) | unread


def obtainable(frames: FrameStore, job: Job, nodes: Sequence[NodeRow]) -> list[NodeRow]:
    """Return the frames whose JPEG is stored or can be taken from the file, in time order."""
    if not job.stamp:
        job.lost_frames |= {node["frame"] for node in nodes} - frames.keys(job.id)
    kept = (node for node in nodes if node["frame"] not in job.lost_frames)
    return sorted(kept, key=lambda node: (node["timestamp"], node["id"]))


def extract_all(frames: FrameStore, job: Job, nodes: Sequence[NodeRow]) -> list[NodeRow]:
    """Store the frames' JPEGs where they are missing, and return those that now have one."""
    for _ in extract(frames, job, nodes := obtainable(frames, job, nodes)):
        job.reporter.check()
    return nodes


def extract(frames: FrameStore, job: Job, nodes: Sequence[NodeRow]) -> Generator[str]:
    """Yield each frame's key once its JPEG is stored. Only the missing ones are decoded."""
    stored = frames.keys(job.id) if nodes else set()
    decoded = decode(job, [node["timestamp"] for node in nodes if node["frame"] not in stored])
    for node in nodes:
        if node["frame"] not in stored:
            frame = next(decoded, None)
            if not frame or frame.time != round(node["timestamp"], 3):
                lost = f"{job.name} has no frame at {node['timestamp']} s any more"
                raise MediaError(f"{lost}. Try --replan.")
            job.check_unchanged()
            frames.write(node["frame"], Image.fromarray(frame.pixels))
        yield node["frame"]


def decode(video: VideoView, times: Sequence[float]) -> Iterator[Frame]:
    """Yield the file's frames at these times."""
    if video.record.imported or not (plan := video.record.plan):
        # An imported tree's times are not those of the file's own frames.
        yield from stills(video.source.path, times, MAX_SIDE, repeats=True)
    else:
        sampling = Sampling(1 / plan.sample_rate, frozenset(times), MAX_SIDE)
        yield from decoder(plan.decoder)(video.source.path, sampling)
