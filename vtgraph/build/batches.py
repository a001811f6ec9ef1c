"""Which of an event's frames a vision model is shown, and in which calls."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vtgraph.settings import Settings
from vtgraph.tree.nodes import Matrix

_FRAMES_PER_IMAGE = 4
"""A call describes at most this many times as many frames as it may have images."""


class Shown(NamedTuple):
    """A frame, and the frame whose image stands for it, by their places in the event."""

    frame: int
    image: int


def frame_batches(vectors: Matrix, settings: Settings, *, every_image: bool) -> list[list[Shown]]:
    """An event with too many frames for one call shares images among frames that look alike.

    Those are mostly one screen with other text on it, and the text goes with each frame.
    """
    size, images = settings.batch_frames, list(range(len(vectors)))
    if len(vectors) > size and not every_image:
        chosen = _most_varied(vectors, size, until_alike=settings.look_alike)
        nearest = (vectors @ vectors[chosen].T).argmax(axis=1)
        images = [i if i in chosen else chosen[nearest[i]] for i in images]
    return in_batches(map(Shown, range(len(images)), images, strict=False), size)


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
    """The frames from which the event's own Card is written."""
    return _most_varied(vectors, settings.event_frames)


def _most_varied(vectors: Matrix, count: int, until_alike: float = -1) -> list[int]:
    """From the most typical frame, add the one least like any so far, in time order.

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
