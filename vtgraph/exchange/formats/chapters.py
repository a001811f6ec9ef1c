"""A video's chapters as a WebVTT track, and as lines for its description."""

from vtgraph.cards.titles import UNTITLED
from vtgraph.exchange.formats.vtt import vtt
from vtgraph.text import join
from vtgraph.times import clock
from vtgraph.tree.nodes import Tree
from vtgraph.tree.speech import Cue

_BRACKETS = str.maketrans("<>", "‹›")
"""YouTube refuses a description with angle brackets, and has no way to escape them."""


def chapters(tree: Tree) -> list[Cue]:
    """Return each scene's span, with its title on one line."""
    return [
        Cue(scene.start, scene.end, join([scene.card.title]) or f"{UNTITLED}{number}")
        for number, scene in enumerate(tree.scenes, start=1)
    ]


def chapter_track(tree: Tree) -> str:
    return vtt(chapters(tree))


def description(tree: Tree) -> str:
    """Return a line for each chapter. Players want the first at 0:00."""
    return "".join(
        f"{clock(chapter.start if place else 0)} {chapter.text.translate(_BRACKETS)}\n"
        for place, chapter in enumerate(chapters(tree))
    )
