"""Who and what enters or leaves the view of a fixed camera, from the captions before and after."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

Action = Literal["enters", "leaves"]

MOVERS = {
    "person": "man woman person boy girl child people men women children someone somebody "
    "pedestrian cyclist worker",
    "vehicle": "car truck van bus train tram motorcycle bicycle boat vehicle taxi tractor plane",
    "animal": "dog cat bird horse cow sheep goat pig deer fox wolf bear rabbit bunny squirrel "
    "monkey gorilla lion tiger elephant parrot owl duck chicken fish animal",
}
"""The things that come and go by themselves. A captioner often swaps two names of one kind."""
_KINDS = {noun: kind for kind, nouns in MOVERS.items() for noun in nouns.split()}
_COLOURS = "white|black|red|blue|green|yellow|silver|gr[ae]y|brown|orange"
_MOVER = re.compile(rf"(?i)\b(?:({_COLOURS}) )?({'|'.join(_KINDS)})(e?s)?\b(?!['’-])")
_BEFORE, _AFTER = {"enters": 1, "leaves": 1.5}, {"enters": 2.5, "leaves": 2}
"""The seconds around the change of picture in which it happens."""


class Mover(NamedTuple):
    kind: str
    noun: str
    words: str
    """As in "a white car" or "cars"."""


class View(NamedTuple):
    """A kept frame."""

    start: float
    caption: str
    is_same_view: bool


class Change(NamedTuple):
    time: float
    action: Action
    mover: Mover
    leaves_empty: bool = False

    @property
    def text(self) -> str:
        is_one = self.mover.words.startswith(("a ", "an ", "some"))
        return f"{self.mover.words} {self.action if is_one else self.action[:-1]}"

    @property
    def sentence(self) -> str:
        rest = " the picture, which is then empty." if self.leaves_empty else " the picture."
        return self.text.capitalize() + rest

    def span(self, duration: float) -> tuple[float, float]:
        start, end = self.time - _BEFORE[self.action], self.time + _AFTER[self.action]
        return round(max(start, 0), 3), round(min(end, duration), 3)


def movers(text: str) -> dict[str, Mover]:
    """Return the first thing of each kind that the text names."""
    found: dict[str, Mover] = {}
    for match in _MOVER.finditer(text):
        kind = _KINDS[noun := match[2].lower()]
        words = (match[0] if kind != "person" else match[2] + (match[3] or "")).lower()
        is_bare = match[3] or noun in ("people", "men", "women", "children") or "some" in noun
        article = "" if is_bare else "an " if words[0] in "aeiou" else "a "
        found.setdefault(kind, Mover(kind, noun, article + words))
    return found


def changes(views: Iterable[View]) -> Iterator[Change]:
    """Yield what comes and goes. Across a cut or a camera's move, nothing can be said to."""
    for before, after in pairwise(views):
        if after.is_same_view and before.caption and after.caption:
            old, new = movers(before.caption), movers(after.caption)
            if old.keys() - new.keys() and new.keys() - old.keys():
                continue  # more likely one thing under two names
            yield from (Change(after.start, "leaves", old[k], not new) for k in old if k not in new)
            yield from (Change(after.start, "enters", new[k]) for k in new if k not in old)
