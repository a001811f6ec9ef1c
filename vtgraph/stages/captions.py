"""Frames' Cards from a local captioner. Frames that look the same share one caption."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from vtgraph.cards import extractive
from vtgraph.cards.caption_check import CaptionCheck
from vtgraph.cards.drafts import Draft
from vtgraph.media.changes import is_blank
from vtgraph.stages.frames import extract_all, obtainable
from vtgraph.stages.job import Job
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Transaction
from vtgraph.store.records import NodeRow
from vtgraph.tree.cards import L3Card
from vtgraph.tree.layers import Layers

_SAME_CAPTION = 0.95
"""The cosine of two image vectors from which a caption could not tell them apart."""
_SAME_SCREEN, _LINES_OF_A_SCREEN = 0.8, 8
"""The same for two screens full of text, of which a caption only says that they are that."""
_ORIGINALS_REMEMBERED = 30


def caption_frames(
    frames: FrameStore,
    job: Job,
    due: set[str],
    model: str,
    load: Callable[[], Any],
    check: CaptionCheck | None,
) -> Iterator[list[Draft]]:
    """Yield the Cards of the frames in `due`, a batch at a time."""
    nodes = job.graph.transact(partial(_frames_with_vectors, job.id))
    every_frame = job.record.keeps_every_frame
    at_hand = {node["id"]: node for node in obtainable(frames, job, list(nodes.values()))}
    twins = {
        id_: twin
        for id_, twin in ({} if every_frame else _earlier_twins(nodes.values())).items()
        if id_ in due
        and not nodes[id_].get("stale")  # a frame that was marked stale is looked at itself
        and (twin["id"] in due or (twin.get("card_model") == model and "written" not in twin))
        and twin["id"] in at_hand
    }
    shown = extract_all(frames, job, [n for i, n in at_hand.items() if i in due and i not in twins])
    all_blank = all(is_blank(np.asarray(frames.read(node["frame"]))) for node in shown)
    for batch in job.batches("captions", shown, 1 if all_blank else load().batch):
        images = {node["id"]: frames.read(node["frame"]) for node in batch}
        # Shown a blank frame, a captioner invents a scene.
        images = {id_: image for id_, image in images.items() if not is_blank(np.asarray(image))}
        texts = load().caption(list(images.values())) if images else []
        vectors = [nodes[id_]["image_embedding"] for id_ in images]
        texts = check.checked(texts, vectors) if check else texts
        captions = dict(zip(images, texts, strict=True))
        yield (drafts := [_draft(node, captions.get(node["id"]), model, node) for node in batch])
        for draft in drafts:
            nodes[draft.node_id]["summary"] = draft.card.summary
    if twins:
        yield [_draft(nodes[id_], twin["summary"], model, twin) for id_, twin in twins.items()]


def _frames_with_vectors(video_id: str, transaction: Transaction) -> dict[str, NodeRow]:
    """Each vector is packed as it arrives, since a list takes eight times the memory."""
    nodes = (row["node"] for row in transaction.stream("build.frames", video_id=video_id))
    return {
        node["id"]: node | {"image_embedding": np.array(node["image_embedding"], np.float32)}
        for node in nodes
    }


def _earlier_twins(nodes: Iterable[NodeRow]) -> dict[str, NodeRow]:
    """Return, by id, the earlier frame that each repeated picture looks the same as.

    Such frames were kept for their text, which OCR reads, or because the picture came back.
    """
    twins: dict[str, NodeRow] = {}
    originals: deque[NodeRow] = deque(maxlen=_ORIGINALS_REMEMBERED)
    for node in nodes:
        likeness = [_beyond_the_limit(node, other) for other in originals]
        if likeness and max(likeness) >= 0:
            twins[node["id"]] = originals[int(np.argmax(likeness))]
        else:
            originals.append(node)
    return twins


def _beyond_the_limit(node: NodeRow, other: NodeRow) -> float:
    are_screens = all(len(x.get("ocr_text") or ()) >= _LINES_OF_A_SCREEN for x in (node, other))
    limit = _SAME_SCREEN if are_screens else _SAME_CAPTION
    return float(np.dot(node["image_embedding"], other["image_embedding"])) - limit


def _draft(node: NodeRow, caption: str | None, model: str, captioned: NodeRow) -> Draft:
    card = extractive.frame_card(L3Card.from_properties(Layers.of(node).written), caption)
    return Draft(node["id"], card, model, [captioned["frame"]])
