"""A video's outline as Markdown, with any markup in its text escaped."""

import re
from collections.abc import Iterator, Sequence

from vtgraph.cards.extractive import NOTHING, QUOTATION
from vtgraph.text import shorten
from vtgraph.times import clock
from vtgraph.tree.nodes import L1Node, Node, Tree
from vtgraph.tree.speech import Cue, sentences

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~$#&]|(?<=^\d)\.|^[-+=]")
_TITLE_CHARACTERS = 80


def markdown(tree: Tree) -> str:
    return "\n\n".join(_paragraphs(tree)) + "\n"


def _paragraphs(tree: Tree) -> Iterator[str]:
    yield f"# {_escaped(tree.video.name)}"
    if not (has_scenes := len(tree.scenes) > 1) and (title := tree.scenes[0].card.title):
        yield f"**{_escaped(title)}**"
    yield _escaped(tree.video.overview)
    chapters: Sequence[Node] = tree.scenes if has_scenes else tree.scenes[0].children
    yield "## Chapters"
    yield "\n".join(f"- {_title(chapter)}" for chapter in chapters)
    for chapter in chapters:
        yield f"## {_title(chapter)}"
        yield _escaped(chapter.card.summary) or "(no Card yet)"
        events = [each for each in chapter.children if each.card.summary not in ("", NOTHING)]
        if has_scenes and events:
            yield "\n".join(f"- {clock(e.start)} {_escaped(e.card.summary)}" for e in events)


def _title(node: Node) -> str:
    """Return the time, and the title or else a first sentence, of the speech if there is any."""
    if isinstance(node, L1Node) and node.card.title:
        return f"{clock(node.start)} {_escaped(node.card.title)}"
    seen, _, said = node.card.summary.partition(QUOTATION)
    first = sentences([Cue(0, 0, said.removesuffix("”") or seen)])[:1]
    words = "".join(shorten(sentence.text.rstrip(".。"), _TITLE_CHARACTERS) for sentence in first)
    return f"{clock(node.start)} {_escaped(words)}".strip()


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))
