"""Which calls an event's Cards take, and which frames a vision model is shown in each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vtgraph.cards.due import CardRules
from vtgraph.settings import Settings
from vtgraph.store.records import NodeRow
from vtgraph.tree.nodes import Matrix

_FRAMES_PER_IMAGE = 4
"""A call describes at most this many times as many frames as it may have images."""


class Shown(NamedTuple):
    """A frame, and the frame whose image stands for it, by their places in the event."""

    frame: int
    image: int


class EventCalls(NamedTuple):
    batches: list[list[Shown]]
    """The frames that are due, a call for each batch."""
    images: list[int]
    """The frames shown for the event's Card, which then comes first and is the frames' context.
    With none, the event's Card comes last, and is written from its frames' Cards."""
    is_one_call: bool = False
    """True if the only batch's call writes the event's Card too."""


def event_calls(
    event: NodeRow, frames: Sequence[NodeRow], rules: CardRules, *, every_image: bool
) -> EventCalls:
    """Return the calls for an event and those of its frames that a vision model can be shown."""
    vectors, settings = vectors_of(frames), rules.settings
    due = [place for place, frame in enumerate(frames) if rules.is_due(frame)]
    is_mended = any(frame.get("stale") or frame.get("written") for frame in frames)
    if not due or (is_mended and event.get("card_model")):
        # A repair or a correction travels upward: the frames go first, and the event follows.
        every_image = every_image or any(frames[place].get("stale") for place in due)
        batches = frame_batches(vectors[due], settings, every_image=every_image)
        return EventCalls([[Shown(due[a], due[b]) for a, b in batch] for batch in batches], [])
    batches = frame_batches(vectors, settings, every_image=every_image)
    images = representatives(vectors, settings)
    if len(batches) == 1:
        images = sorted({shown.image for shown in batches[0]})
    is_one_call = len(batches) == 1 and len(due) == len(frames) and rules.is_due(event)
    batches = [[shown for shown in batch if shown.frame in due] for batch in batches]
    return EventCalls(list(filter(None, batches)), images, is_one_call)


def vectors_of(frames: Sequence[NodeRow]) -> Matrix:
    return np.array([frame["image_embedding"] for frame in frames], np.float32)


def frame_batches(vectors: Matrix, settings: Settings, *, every_image: bool) -> list[list[Shown]]:
    """Return the frames in batches. In a crowded event, frames that look alike share an image.

    Those are mostly one screen with other text on it, and the text goes with each frame.
    """
    size, images = settings.batch_frames, list(range(len(vectors)))
    if len(vectors) > size and not every_image:
        chosen = _most_varied(vectors, size, until_alike=settings.look_alike)
        nearest = (vectors @ vectors[chosen].T).argmax(axis=1)
        images = [i if i in chosen else chosen[nearest[i]] for i in images]
    return in_batches(map(Shown._make, enumerate(images)), size)


def in_batches(frames: Iterable[Shown], size: int) -> list[list[Shown]]:
    """Return the frames in batches that each need at most `size` images."""
    batches: list[list[Shown]] = []
    for shown in sorted(frames, key=lambda shown: shown.image):
        last = batches[-1] if batches else []
        too_many = len({other.image for other in [*last, shown]}) > size
        if not last or too_many or len(last) >= size * _FRAMES_PER_IMAGE:
            batches.append([])
        batches[-1].append(shown)
    return [sorted(batch) for batch in batches]


def representatives(vectors: Matrix, settings: Settings) -> list[int]:
    """Return the places of the frames from which the event's own Card is written."""
    return _most_varied(vectors, settings.event_frames)


def _most_varied(vectors: Matrix, count: int, until_alike: float = -1) -> list[int]:
    """Return the most typical frame and, one by one, the frame least like those chosen so far.

    It goes on past `count` until every frame is at least `until_alike` to a chosen one.
    """
    if len(vectors) <= count:
        return list(range(len(vectors)))
    likeness = np.round(vectors @ vectors.T, 4)
    chosen = [int(likeness.sum(axis=1).argmax())]
    while len(chosen) < len(vectors):
        best = likeness[:, chosen].max(axis=1)
        best[chosen] = np.inf
        if len(chosen) >= count and best.min() >= until_alike:
            break
        chosen.append(int(best.argmin()))
    return sorted(chosen)
