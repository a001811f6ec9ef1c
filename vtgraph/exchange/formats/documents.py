"""A video's transcript as SRT or WebVTT, and its outline as Markdown. Text stays text in each."""

import html
import re
from collections.abc import Iterator, Sequence

from vtgraph.cards.extractive import NOTHING, QUOTATION
from vtgraph.text import shorten
from vtgraph.times import clock
from vtgraph.tree.nodes import Node, Tree
from vtgraph.tree.speech import Cue, sentences

_LOOKS_LIKE_MARKUP = re.compile(r"<(?=/?[A-Za-z\d])|&(?=#?\w+;)|(?<=--)>|\{(?=[\\/biu])")
_MARKUP = re.compile(r"[<>&]|\{(?=[\\/biu])")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~$#&]|(?<=^\d)\.|^[-+=]")
_TITLE_CHARACTERS = 80


def srt(cues: Sequence[Cue]) -> str:
    """SRT has no escapes of its own, so only what a player would take for markup is changed."""
    return "".join(
        f"{number}\n{_times(cue, ',')}\n{_LOOKS_LIKE_MARKUP.sub(_entity, cue.text)}\n\n"
        for number, cue in enumerate(cues, start=1)
    )


def vtt(cues: Sequence[Cue]) -> str:
    blocks = (f"{_times(cue, '.')}\n{_MARKUP.sub(_entity, cue.text)}\n\n" for cue in cues)
    return "WEBVTT\n\n" + "".join(blocks)


def markdown(tree: Tree) -> str:
    return "\n\n".join(_paragraphs(tree)) + "\n"


def _paragraphs(tree: Tree) -> Iterator[str]:
    yield f"# {_plain(tree.video.name)}"
    yield _plain(tree.video.overview)
    has_scenes = len(tree.scenes) > 1
    chapters: Sequence[Node] = tree.scenes if has_scenes else tree.scenes[0].children
    yield "## Chapters"
    yield "\n".join(f"- {_title(chapter)}" for chapter in chapters)
    for chapter in chapters:
        yield f"## {_title(chapter)}"
        yield _plain(chapter.card.summary) or "(no Card yet)"
        told = [each for each in chapter.children if each.card.summary not in ("", NOTHING)]
        if has_scenes and told:
            yield "\n".join(f"- {clock(e.start)} {_plain(e.card.summary)}" for e in told)


def _title(node: Node) -> str:
    """What is said tells more of a chapter than what a local model saw."""
    seen, _, said = node.card.summary.partition(QUOTATION)
    first = sentences([Cue(0, 0, said.removesuffix("”") or seen)])[:1]
    words = "".join(shorten(sentence.text.rstrip(".。"), _TITLE_CHARACTERS) for sentence in first)
    return f"{clock(node.start)} {_plain(words)}".strip()


def _plain(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _entity(mark: re.Match[str]) -> str:
    return html.escape(mark[0]).replace("{", "&#123;")


def _times(cue: Cue, point: str) -> str:
    def stamp(time: float) -> str:
        minutes, milliseconds = divmod(round(time * 1000), 60_000)
        second, rest = divmod(milliseconds, 1000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}{point}{rest:03}"

    return f"{stamp(cue.start)} --> {stamp(cue.end)}"
