"""Cards made without a language model, from the captions and the speech below them."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vtgraph.cards.titles import UNTITLED
from vtgraph.models.local.caption import without_invented_writing
from vtgraph.text import content_terms, is_degenerate, join, shorten, word_count
from vtgraph.times import clock
from vtgraph.tree.cards import L1Card, L2Card, L3Card
from vtgraph.tree.motion import View, changes
from vtgraph.tree.nodes import L1Node, L2Node, L3Node
from vtgraph.tree.speech import Cue, sentences

NAME = "extractive"
NOTHING = "Nothing is said or shown."
QUOTATION = "Said: “"
_LIST_LENGTH = 12
_TEXT_LINES = 40
_LONGEST_SENTENCE = 240
_SPOKEN_WORDS_A_MINUTE = 20
"""With this much speech, a scene is about what is said, and not about how the speaker looks."""
_UNCLEAR = re.compile(
    r"(?i)^(?:and |but |so,? )?(?:it|he|she|they|that|this|these|those|because|or|which|then)\b"
    r"|\b(?:uh|um|you know|i mean)\b|--|[?{\[]"
)
"""Matches a sentence that leans on the one before it, hesitates, breaks off or only asks."""

# Captions are plain English: a thing is the words after an article, up to the next joint.
_JOINTS = """about above across against along and appears are around as at be before behind below
    beside between but by called can contains depicts displays down features for from
    has have in inside into is it labeled looks made named near next of on onto or out
    over reads says shows sits stands that the through titled to towards under up walks
    was where which while who with a an"""
_JOINT = rf"(?:{'|'.join(_JOINTS.split())})\b"
_WORD = rf"(?!{_JOINT})[a-z][a-z-]*"
_THING = re.compile(
    rf"\b(?:an?|two|three|four|several) ((?:{_WORD}(?:,| and) (?=[a-z-]+ {_WORD}))?{_WORD}"
    rf"(?: (?![a-z]+ing {_JOINT}){_WORD}){{0,3}})"
)
_ACTION = re.compile(rf"\b(?:is|are|while) ([a-z]+ing\b(?: {_JOINT})*(?: {_WORD}){{0,3}})")
_FRAMING = re.compile(
    r"^(?:The|This) image (?:shows|features|depicts|displays|contains|is(?: of)?) "
)
_NOT_THINGS = re.compile(
    r"\b(?:background|image|photo|picture|view|close-up|screenshot|group|few|[a-z]+ally)$"
)


def frame_card(seen: L3Card, caption: str | None) -> L3Card:
    """Return a frame's Card, given its text and colours. No caption means a blank frame."""
    colors = " and ".join(seen.visual_attributes.dominant_colors)
    checked = without_invented_writing(caption or "", seen.visible_text)
    checked = "" if is_degenerate(checked) else checked
    summary = _FRAMING.sub("", checked or f"A {'blank ' * (caption is None)}{colors} picture.")
    words = re.sub(r'"[^"]*"', ",", checked.lower()).replace(" in front of ", " before ")
    things = (thing for thing in _THING.findall(words) if not _NOT_THINGS.search(thing))
    actions = (re.sub(rf"(?: {_JOINT})+$", "", action) for action in _ACTION.findall(words))
    return L3Card(
        frame_summary=summary[:1].upper() + summary[1:],
        visible_entities=tuple(dict.fromkeys(things)),
        ongoing_actions=tuple(dict.fromkeys(actions)),
        visible_text=seen.visible_text,
        visual_attributes=seen.visual_attributes,
    )


def event_card(event: L2Node) -> L2Card:
    frames = [frame.card for frame in event.children]
    pictures = _main_pictures(event.children, 3)
    first, last = (frames[0].summary, frames[-1].summary) if frames else ("", "")
    moves = list(changes(View(x.start, x.card.summary, x.is_same_view) for x in event.children))
    state = " ".join(f"{clock(move.time)} {move.sentence}" for move in moves[:_LIST_LENGTH])
    if not state and first and last and _overlap(first, last) < 0.3:
        state = f"First: {first} Last: {last}"
    return L2Card(
        event_description=_describe(pictures, key_sentences(event.speech, 2)),
        entities=_commonest(frame.visible_entities for frame in frames),
        actions=_commonest([(move.text for move in moves), *(f.ongoing_actions for f in frames)]),
        action_subjects=_commonest(f.visible_entities[:1] for f in frames if f.ongoing_actions),
        visible_text=_commonest((frame.visible_text for frame in frames), _TEXT_LINES),
        state_changes=state or None,
    )


def scene_card(scene: L1Node) -> L1Card:
    events = [event.card for event in scene.children]
    frames = [frame for event in scene.children for frame in event.children]
    speech = join(event.speech for event in scene.children)
    repeated = [term for term, count in Counter(_topics(speech)).most_common() if count > 1]
    steps = [
        f"{clock(event.start)} {shorten(event.card.summary, 100)}"
        for event in scene.children
        if event.card.summary not in ("", NOTHING)
    ]
    said = _whole_sentences(_sentences(speech), 3)
    is_spoken = word_count(speech) >= _SPOKEN_WORDS_A_MINUTE * (scene.end - scene.start) / 60
    pictures = [] if said and is_spoken else _main_pictures(frames, 2)
    return L1Card(
        scene_summary=_describe(pictures, said),
        key_entities=_commonest(event.entities for event in events),
        main_actions=_commonest(event.actions for event in events),
        topic_keywords=tuple(repeated[:_LIST_LENGTH]),
        visible_text=_commonest((event.visible_text for event in events), _TEXT_LINES),
        temporal_flow=" → ".join(steps) if len(steps) > 1 else "",
    )


def overview(scenes: Sequence[Mapping[str, Any]]) -> str:
    """Return the scenes' titles and their most telling sentences, or the one scene's summary."""
    told = [scene["summary"] for scene in scenes if scene.get("summary") not in (None, "", NOTHING)]
    if len(told) < 2:
        return told[0] if told else NOTHING
    named = (title for scene in scenes if (title := scene.get("title")))
    titles = list(dict.fromkeys(title for title in named if not title.startswith(UNTITLED)))
    topics = "; ".join(titles[:: len(titles) // _LIST_LENGTH + 1])
    # Where there is speech, the captions are not what the video is about.
    quoted = [said.removesuffix("”") for text in told if (said := text.partition(QUOTATION)[2])]
    parts = (part for text in quoted or told for part in text.split(" … "))
    best = _whole_sentences([each for part in parts for each in _sentences(part)], 2)
    listed = [f"Topics: {topics}."] if topics and not is_degenerate(topics) else []
    return _describe(listed, best) if quoted else _describe(listed + best, [])


def key_sentences(speech: str, count: int) -> list[str]:
    said = _sentences(speech)
    return [shorten(said[place], 300) for place in key_places(said, count)]


def _sentences(text: str) -> list[str]:
    return [sentence.text for sentence in sentences([Cue(0, 0, text)])]


def _whole_sentences(said: Sequence[str], count: int) -> list[str]:
    """Return key sentences, if possible of those on the main terms that can be read alone."""
    said = list(dict.fromkeys(said))
    short = [text for text in said if len(text) <= _LONGEST_SENTENCE]
    if len(clear := [text for text in short if not _UNCLEAR.search(text)]) >= 3 * count:
        main = set(_commonest(map(_topics, said)))
        clear.sort(key=lambda text: -len(main.intersection(_topics(text))))
        short = sorted(clear[: 3 * count], key=said.index)
    if not short:  # speech with no punctuation has no sentences, so some of its words stand in
        short = [part for text in said for part in textwrap.wrap(text, _LONGEST_SENTENCE)]
    return [short[place] for place in key_places(short, count)]


def key_places(said: Sequence[str], count: int) -> list[int]:
    """Return the places of the sentences that together cover most of the speech's main terms."""
    weights = {term: math.log1p(times) for term, times in Counter(_topics(join(said))).items()}
    topics = [set(_topics(text)) for text in said]

    def worth(index: int) -> float:
        return math.fsum(weights.get(t, 0) for t in topics[index]) / math.sqrt(
            len(said[index]) + 80
        )

    chosen: set[int] = set()
    for _ in range(min(count, len(said))):
        chosen.add(best := max((i for i in range(len(said)) if i not in chosen), key=worth))
        weights = {term: weight for term, weight in weights.items() if term not in topics[best]}
    return sorted(chosen)


def _describe(pictures: list[str], said: list[str]) -> str:
    quotation = [f"{QUOTATION}{' … '.join(said)}”"] if said else []
    return " ".join(pictures + quotation) or NOTHING


def _main_pictures(frames: Sequence[L3Node], count: int) -> list[str]:
    """Return the captions of the longest-lasting frames in time order, without look-alikes."""
    chosen: list[L3Node] = []
    captioned = (frame for frame in frames if frame.card.summary)
    for frame in sorted(captioned, key=lambda frame: frame.start - frame.end):
        if len(chosen) < count and all(
            _overlap(frame.card.summary, other.card.summary) < 0.5 for other in chosen
        ):
            chosen.append(frame)
    return [frame.card.summary for frame in sorted(chosen, key=lambda frame: frame.start)]


def _overlap(text: str, other: str) -> float:
    a, b = set(content_terms(text)), set(content_terms(other))
    return len(a & b) / min(len(a), len(b)) if a and b else float(text == other)


def _topics(text: str) -> list[str]:
    return [term for term in content_terms(text) if len(term) > 1 and not term.isdigit()]


def _commonest(lists: Iterable[Iterable[str]], length: int = _LIST_LENGTH) -> tuple[str, ...]:
    counts = Counter(item for items in lists for item in items)
    return tuple(item for item, _ in counts.most_common(length))
