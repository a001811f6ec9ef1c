"""Checking a small model's captions against the frames' image vectors, and against each other.

The limits are cosines of SigLIP, chosen on about 90 captions. CLIP's higher ones always pass.
"""

import re
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from vtgraph.tree.motion import MOVERS
from vtgraph.tree.nodes import Matrix

_PEOPLE = MOVERS["person"].split()
_CREATURE = re.compile(rf"\b(?:{'|'.join([*_PEOPLE, *MOVERS['animal'].split()])})\b")
_UNRELATED, _ABSENT = 0.095, 0.055
"""Below these, a caption is of something else, and a creature that it names is not there."""
_BETTER_CAPTION, _BETTER_CREATURE = 0.05, 0.025
"""By how much a neighbouring frame's caption, or a creature in one, must fit better to win."""
_NEIGHBOURS = 16


class CaptionCheck:
    """Checks the captions of one video, in time order."""

    def __init__(self, embed: Callable[[str], Matrix]) -> None:
        self._embed = cache(embed)
        self._nearby: deque[str] = deque(maxlen=_NEIGHBOURS)

    def checked(self, captions: Sequence[str], frames: Sequence[Matrix]) -> list[str]:
        """Return each frame's caption, mended, or a better one, or "" if none can be trusted."""
        self._nearby.extend(filter(None, captions))
        return [text and self._checked(text, x) for text, x in zip(captions, frames, strict=True)]

    def _checked(self, caption: str, frame: Matrix) -> str:
        def fit(text: str) -> float:
            return float(np.dot(self._embed(text), frame))

        def presence(creature: str) -> float:
            return fit(f"a photo of a {creature}")

        # A person is a small part of a picture, so the same room's caption without one fits well.
        has_people = set(_CREATURE.findall(caption)) & set(_PEOPLE)
        best = max([caption, *self._nearby], key=fit)
        if not has_people and fit(best) - fit(caption) >= _BETTER_CAPTION:
            caption = best
        if fit(caption) < _UNRELATED:
            return ""
        rivals = sorted({name for text in self._nearby for name in _CREATURE.findall(text)})
        for name in dict.fromkeys(_CREATURE.findall(caption)):
            others = (x for x in rivals if x not in _PEOPLE or name not in _PEOPLE)
            rival = max([name, *others], key=presence)
            if presence(rival) - presence(name) >= _BETTER_CREATURE:
                caption = re.sub(rf"\b{name}\b", rival, caption)
            elif presence(name) < _ABSENT:
                caption = _without(name, caption)
        return caption


def _without(name: str, caption: str) -> str:
    """Return the caption up to the clause that names this, which may leave nothing."""
    kept = re.split(rf"(?:^|,)[^,]*\b{name}\b", caption, maxsplit=1)[0]
    return kept if kept in ("", caption) else kept + "."
