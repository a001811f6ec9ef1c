"""Events' mentions from their words: names, key terms, things seen, and the scenes' concepts."""

import json
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, filterfalse
from math import log
from typing import NamedTuple, TypedDict

from vtgraph.entities import concepts
from vtgraph.entities.mentions import EventFindings, listed
from vtgraph.entities.names import name_key
from vtgraph.entities.phrases import (
    Phrase,
    PhraseFinder,
    is_filler,
    is_key_term,
    is_menu,
    is_surely_a_term,
    is_worn,
)
from vtgraph.store.records import NodeRow
from vtgraph.text import shorten, word_count
from vtgraph.tree.entities import OCCURS_WITH, UNTYPED, Findings, Mention, Statement
from vtgraph.tree.speech import Cue, sentences

NAME = "local"
_MAX_MENTIONS = {"speech": 8, "screen": 3, "picture": 4}
"""The most mentions that one event keeps, by where they were found."""
_REPEATS = 3
"""How often a video has to say a plain noun for it to be a key term."""
_WORDS_OF_TALK = 40
"""An event with this much speech is about that, and not about the things around the speaker."""
_QUOTE_CHARACTERS = 160
_LINES_READ = 6
"""A frame with more lines of text is a page or a terminal, where capitals mean little."""


class FrameText(TypedDict):
    start: float
    end: float
    summary: str | None
    visible_entities: list[str] | None
    visible_text: list[str] | None


class EventRow(TypedDict):
    """An event and its frames, as the query `mentions.material` gives them."""

    event: NodeRow
    frames: list[FrameText]
    concepts: str | None
    """Those of the event's scene, if a local model has read it."""


class _Occurrence(NamedTuple):
    phrase: Phrase
    source: str
    where: Cue
    """The sentence or the frame that the phrase is in."""


def extract(
    events: Sequence[EventRow], cues: Sequence[Cue], language: str | None
) -> list[EventFindings]:
    """Return each event's mentions. It takes a whole video, as repetition shows the key terms."""
    said = sentences(cues)
    finder = PhraseFinder((sentence.text for sentence in said), language)
    borders = [row["event"]["start"] for row in events[1:]]
    said_in: list[list[Cue]] = [[] for _ in events]
    for sentence in said:
        said_in[bisect_right(borders, sentence.middle)].append(sentence)
    occurrences = [
        list(_in_event(row["frames"], speech, finder))
        for row, speech in zip(events, said_in, strict=True)
    ]
    full_names = _full_names([s.phrase for event in occurrences for s in event])
    by_event: list[dict[str, list[_Occurrence]]] = []
    for event in occurrences:
        by_key: dict[str, list[_Occurrence]] = defaultdict(list)
        by_event.append(by_key)
        for occurrence in event:
            phrase = full_names.get(occurrence.phrase.text, occurrence.phrase)
            by_key[name_key(phrase.text)].append(occurrence._replace(phrase=phrase))
    uses = Counter(key for each in by_event for key, found in each.items() for _ in found)
    spread = Counter(key for each in by_event for key in each)
    rarity = {key: log(1 + len(events) / count) for key, count in spread.items()}
    words, found = sum(word_count(sentence.text) for sentence in said) or 1, []
    for row, each in zip(events, by_event, strict=True):
        has_concepts = bool(row["concepts"])
        kept = {k: v for k, v in each.items() if _counts(v, uses[k], words, has_concepts)}
        found.append(_findings(row["event"], kept, uses, rarity))
    found = _with_concepts(events, said_in, found)
    return [
        EventFindings(row["event"]["id"], NAME, _with_card(row["event"], each))
        for row, each in zip(events, found, strict=True)
    ]


def _in_event(
    frames: Sequence[FrameText], said: Sequence[Cue], finder: PhraseFinder
) -> Iterator[_Occurrence]:
    is_talk = sum(word_count(sentence.text) for sentence in said) >= _WORDS_OF_TALK
    for frame in frames:
        span, lines = (frame["start"], frame["end"]), frame["visible_text"] or []
        for thing in () if is_talk else filterfalse(is_worn, frame["visible_entities"] or ()):
            phrase = Phrase(thing, listed(thing).type)
            yield _Occurrence(phrase, "picture", Cue(*span, frame["summary"] or ""))
        for line in filterfalse(is_menu, lines) if len(lines) <= _LINES_READ else ():
            for phrase in finder.phrases(line):
                if len(phrase.text) > 3 and (" " in phrase.text or not phrase.text.isalpha()):
                    yield _Occurrence(phrase, "screen", Cue(*span, line))
    for sentence in said:
        yield from (_Occurrence(each, "speech", sentence) for each in finder.phrases(sentence.text))


def _counts(found: Sequence[_Occurrence], uses: int, words: float, has_concepts: bool) -> bool:
    """True if a phrase is worth a mention. A model's concepts take the place of most nouns."""
    phrase = min(found, key=lambda each: list(_MAX_MENTIONS).index(each.source)).phrase
    if phrase.is_name:
        return not is_filler(phrase.text)
    if is_surely_a_term(phrase.text):
        return uses >= _REPEATS or not has_concepts
    return uses >= _REPEATS and not has_concepts and is_key_term(phrase.text, uses / words)


def _with_concepts(
    events: Sequence[EventRow], said_in: Sequence[Sequence[Cue]], found: Sequence[Findings]
) -> list[Findings]:
    """Add each concept to the events that name it, and each relation to the first that has both."""
    by_scene = {text: concepts.from_text(text) for row in events if (text := row["concepts"])}
    known = {each.name: each for scene in reversed(by_scene.values()) for each in scene.mentions}
    has, result = concepts.Occurrences(known), []
    for row, said, (mentions, statements) in zip(events, said_in, found, strict=True):
        event, own = row["event"], by_scene.get(row["concepts"] or "", Findings([], []))
        described = known | {each.name: each for each in own.mentions if each.description}
        by_key = {name_key(each.name): each for each in mentions}
        places: dict[str, tuple[Cue, bool]] = {}
        for where, is_picture in _texts(row["frames"], said):
            places |= {name: (where, is_picture) for name in has(where.text) if name not in places}
        for name, (where, is_picture) in places.items():
            same = by_key.get(name_key(name))
            by_key[name_key(name)] = described[name]._replace(
                type=same.type if same else "concept" if name.islower() else UNTYPED,
                description=described[name].description or _quote(where.text, name),
                generic=is_picture,
                span=_within(event, where),
            )
        stated = [each for each in own.statements if {each.source, each.target} <= places.keys()]
        own.statements[:] = [each for each in own.statements if each not in stated]
        pairs = {frozenset(map(name_key, (each.source, each.target))) for each in stated}
        stated += [s for s in statements if {name_key(s.source), name_key(s.target)} not in pairs]
        result.append(Findings(list(by_key.values()), stated))
    return result


def _texts(frames: Sequence[FrameText], said: Sequence[Cue]) -> Iterator[tuple[Cue, bool]]:
    """Yield an event's sentences, screen lines and captions, each with whether it is a caption."""
    yield from ((sentence, False) for sentence in said)
    for frame in frames:
        for line in frame["visible_text"] or ():
            yield Cue(frame["start"], frame["end"], line), False
    for frame in () if said else frames:
        yield Cue(frame["start"], frame["end"], frame["summary"] or ""), True


def _within(event: NodeRow, where: Cue) -> tuple[float, float]:
    start = min(max(where.start, event["start"]), event["end"])
    return round(start, 3), round(max(start, min(where.end, event["end"])), 3)


def _full_names(phrases: Sequence[Phrase]) -> dict[str, Phrase]:
    """Return the full name for each surname that only one person in the video has."""
    people: dict[str, set[str]] = defaultdict(set)
    for phrase in phrases:
        if phrase.type == "person" and len(words := phrase.text.split()) > 1:
            people[words[-1]].add(phrase.text)
    return {
        last: Phrase(min(names), "person")
        for last, names in people.items()
        if len(set(map(name_key, names))) == 1
    }


def _findings(
    event: NodeRow,
    by_key: dict[str, list[_Occurrence]],
    uses: Counter[str],
    rarity: dict[str, float],
) -> Findings:
    def rank(key: str) -> tuple[float, str]:
        phrase = by_key[key][0].phrase
        kind = 3 if phrase.is_name else 1.5 if is_surely_a_term(phrase.text) else 1
        return -kind * rarity[key] * log(1 + len(by_key[key])) * log(1 + uses[key]), key

    mentions: list[Mention] = []
    together: dict[Cue, list[str]] = defaultdict(list)
    taken: Counter[str] = Counter()
    for key in sorted(filter(None, by_key), key=rank):
        found = sorted(by_key[key], key=lambda s: (list(_MAX_MENTIONS).index(s.source), s.where))
        phrase, source, where = found[0]
        if taken[source] == _MAX_MENTIONS[source]:
            continue
        taken[source] += 1
        mentions.append(
            Mention(
                name=phrase.text,
                type=phrase.type,
                description=_quote(where.text, phrase.text),
                confidence=_confidence(phrase, source, uses[key]),
                generic=source == "picture" and phrase.type != UNTYPED,
                span=_within(event, where),
            )
        )
        for place in dict.fromkeys(occurrence.where for occurrence in found):
            together[place].append(phrase.text)

    pairs: dict[tuple[str, str], list[Cue]] = defaultdict(list)
    for place, names in sorted(together.items()):
        for pair in combinations(names, 2):
            pairs[pair].append(place)
    statements = [
        Statement(a, OCCURS_WITH, b, _quote(places[0].text, a), min(len(places), 10))
        for (a, b), places in pairs.items()
    ]
    return Findings(mentions, statements)


def _with_card(event: NodeRow, found: Findings) -> Findings:
    """Drop the mentions that were taken off the event's Card, and add those put on it."""
    shown = {name_key(name): name for name in event["entities"] or ()}
    original = json.loads(event["written"] or "{}").get("entities", shown.values())
    written = set(map(name_key, original))
    own = (name for key, name in shown.items() if event["card_prompt"] or key not in written)
    kept = [each for each in found.mentions if name_key(each.name) not in written - shown.keys()]
    return Findings(kept + list(map(listed, own)), found.statements)


def _confidence(phrase: Phrase, source: str, uses: int) -> float:
    """Return a rough confidence, which is higher for names, for speech and for repetition."""
    base = 0.6 if phrase.is_name and source == "speech" else 0.4
    return round(base + 0.1 * min(uses - 1, 3), 2)


def _quote(text: str, name: str) -> str:
    """Return the words around the name."""
    place = text.lower().find(name.lower())
    start = text.find(" ", place - 60, place) + 1 if place > _QUOTE_CHARACTERS - 60 else 0
    return "…" * bool(start) + shorten(text[start:], _QUOTE_CHARACTERS)
