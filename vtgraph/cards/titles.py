"""Titles made without a language model: the phrases that set a chapter apart from the others."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vtgraph.entities.phrases import PhraseFinder
from vtgraph.text import UNSPACED, content_terms, join, language_of, stems
from vtgraph.tree.speech import Cue, sentences

UNTITLED = "Part "
"""With its number, the title of a chapter in which nothing is said or shown."""
_PHRASES, _CHARACTERS = 3, 60
_WEAKEST = 0.35
"""A phrase needs this share of the best one's score."""
_ENOUGH_SENTENCES = 5
"""With fewer, the screen, the Cards and the captions count too."""
_WORD = re.compile(r"[\u30a0-\u30ff]{3,}|[\u4e00-\u9fff]{2,}|[^\s\d!-@\[-`{-¿\u2000-\u206f।]+|\S")
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Material(NamedTuple):
    """What a chapter's title can be drawn from."""

    speech: str
    screen: Sequence[str] = ()
    """The lines of text that are shown, once for each event that shows them."""
    described: Sequence[str] = ()
    """Its frames' captions, and the summaries that language models wrote."""

    def texts(self) -> list[str]:
        said = [each.text for each in sentences([Cue(0, 0, self.speech)])]
        if len(said) >= _ENOUGH_SENTENCES:
            return said
        # What is said or written outweighs a description of the picture.
        return [*said, *self.screen] * 3 + list(self.described)


def key_phrase_titles(chapters: Sequence[Material], language: str | None) -> list[str]:
    """Return a title for each of a video's chapters."""
    texts = [chapter.texts() for chapter in chapters]
    whole = [text for each in texts for text in each]
    language = (language or language_of(join(whole)) or "en")[:2]
    finder = PhraseFinder(whole, language)
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    places: list[dict[str, list[float]]] = [defaultdict(list) for _ in chapters]
    for each, found in zip(texts, places, strict=True):
        for place, text in enumerate(each):
            phrases = [phrase.text for phrase in finder.phrases(text) if language != "ja"]
            for phrase in dict.fromkeys(
                phrases if language in ("en", "zh") else _any_phrases(text)
            ):
                if key := " ".join(stems(phrase)):
                    forms[key][phrase] += 1
                    found[key].append(place / len(each))
    titles = []
    for number, (chapter, found) in enumerate(zip(chapters, places, strict=True), start=1):
        shown, share = set(stems(join(chapter.screen))), len(texts[number - 1]) / (len(whole) or 1)
        scores = {
            key: _score(key, at, forms[key].total(), share, shown) for key, at in found.items()
        }
        phrases = [forms[key].most_common(1)[0][0] for key in _best(scores)]
        titles.append(_listed(phrases, language) or f"{UNTITLED}{number}")
    return titles


def _score(key: str, places: Sequence[float], uses: int, share: float, shown: set[str]) -> float:
    """Return a phrase's worth in a chapter that has this share of the video's sentences."""
    words = key.split()
    times = sum(1.3 - 0.6 * place for place in places)  # a topic is named early
    # A phrase that is spread evenly over the video sets no chapter apart.
    own = max((len(places) + share) / (uses + 1) - 0.7 * share, 0.01)
    size = 1 + 0.8 * (len(words) > 1 and len(places) > 1) + min(len(key), 12) / 12
    return math.pow(times, 0.8) * own * size * (1 + 0.5 * shown.issuperset(words))


def _best(scores: dict[str, float]) -> list[str]:
    """Return the best keys that share no word. A phrase stands in for a word of its own."""
    ranked, chosen = sorted(scores, key=lambda key: (-scores[key], key)), list[str]()
    for key in ranked:
        if len(chosen) == _PHRASES or scores[key] < _WEAKEST * scores[ranked[0]]:
            break
        taken = {word for each in chosen for word in each.split()}
        if taken.isdisjoint(key.split()):
            fuller = (k for k in ranked[:20] if key in k.split()[1:] or k.startswith(f"{key} "))
            good = (
                k for k in fuller if scores[k] > scores[key] / 2 and taken.isdisjoint(k.split())
            )
            chosen.append(next(good, key))
    return chosen


def _any_phrases(text: str) -> Iterator[str]:
    """Yield long words, alone and in pairs, for languages whose nouns cannot be told."""
    before = ""
    for word in _WORD.findall(text):
        is_unspaced = bool(_UNSPACED.match(word))
        is_long = len(word) >= (2 if is_unspaced or "가" <= word[0] <= "힣" else 5)
        if not (is_long and len(word) <= 30 and content_terms(word)) or "ぁ" <= word[0] <= "ゟ":
            word = ""
        yield from filter(None, [word, before and word and not is_unspaced and f"{before} {word}"])
        before = word


def _listed(phrases: Sequence[str], language: str) -> str:
    while len(phrases) > 1 and sum(map(len, phrases)) > _CHARACTERS:
        phrases = phrases[:-1]
    if any(map(_UNSPACED.search, phrases)):
        title = "、".join(phrases)
    elif language == "en" and len(phrases) > 1:
        title = f"{', '.join(phrases[:-1])} and {phrases[-1]}"
    else:
        title = ", ".join(phrases)
    return title if title[1:2].isupper() else title[:1].upper() + title[1:]
