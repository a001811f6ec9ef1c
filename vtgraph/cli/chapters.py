"""A video's overview and chapters, laid out to fit one screen."""

import textwrap
from itertools import accumulate
from typing import TYPE_CHECKING

from vtgraph.text import join
from vtgraph.times import clock
from vtgraph.tree.speech import Cue, sentences

if TYPE_CHECKING:
    from vtgraph.tree.nodes import Tree

_MOST_LINES = 3


def chapter_lines(tree: Tree, width: int, height: int) -> list[str]:
    """Return every chapter's time and title, with as much of the summaries as the height allows."""
    scenes, overview = tree.scenes, tree.video.overview
    if not scenes:
        return ["It has no chapters yet. `vtgraph add` makes them."]
    lines = _fitting(overview, 0, width, height // 3) or _wrapped(overview, 0, width)
    lines = ["", *lines, ""] if lines else [""]
    room = min((height - len(lines) - 1) // len(scenes) - 1, _MOST_LINES)
    digits = len(clock(scenes[-1].start))
    for scene in scenes:
        title = join([scene.card.title]) or (
            "(no title yet)" if scene.card_model else "(no Card yet)"
        )
        lines.append(f"{clock(scene.start):>{digits}}  {title}")
        if scene.card.summary != overview:
            lines += _fitting(scene.card.summary, digits + 4, width, room)
    return [*lines, "", "--depth 1, 2 or 3 shows its scenes, events and frames, with their ids."]


def _fitting(text: str, indent: int, width: int, height: int) -> list[str]:
    """Return the lines of as many of the text's first sentences as fit whole."""
    said = (each.text for each in sentences([Cue(0, 0, text)]))
    starts = (
        s + "”" * (s.count("“") > s.count("”")) for s in accumulate(said, lambda *two: join(two))
    )
    wrapped = (_wrapped(start, indent, width) for start in starts if not start.endswith("…”"))
    return next(reversed([lines for lines in wrapped if len(lines) <= height]), [])


def _wrapped(text: str, indent: int, width: int) -> list[str]:
    from rich.cells import cell_len

    # Chinese characters take two columns each.
    columns = max((width - indent) * len(text) // max(cell_len(text), 1), 10)
    return [" " * indent + line for line in textwrap.wrap(text, columns, break_on_hyphens=False)]
