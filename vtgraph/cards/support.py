"""Checking whether a text supports a claim, allowing for different spellings and word orders."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from vtgraph.entities.names import IN_FULL
from vtgraph.text import UNSPACED, content_terms, stems
from vtgraph.tree.speech import Cue, sentences

_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0eff])"
_TOKEN = re.compile(rf"[{UNSPACED}]+|{_LETTER}+[+#]*|\d+(?:\.\d+)*")
_ASCII_TOKEN = re.compile(r"[a-z]+[+#]*|\d+(?:\.\d+)*")
# These begin with the rare character, which makes them several times as fast.
_HUMP = re.compile(r"[A-Z](?<=[a-z].)")
_LEFT_OUT = re.compile(r"[\u0300-\u036f'’,](?:(?<![',’])|(?<!,)s\b|(?<=\d,)(?=\d{3}\b))")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_GLOSS = re.compile(r"(?<=\w) ?[(（][^()（）]*[)）]$")
_OTHER_FORM = IN_FULL | {full: short for short, full in IN_FULL.items()}
_PARTICLES = frozenset("的了着之和与")
_TYPO_FROM, _MISREAD_FROM = 6, 8
"""The letters that a word needs to be allowed one typo, and a line to be allowed a few."""
_MISREAD_LIKENESS = 88


def tokens(text: str) -> list[str]:
    """Return the words and numbers, without case, width, accents or punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text)
    text = unicodedata.normalize("NFC", _LEFT_OUT.sub("", _HUMP.sub(r" \g<0>", text))).casefold()
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return [word for token in _TOKEN.findall(text) for word in _words(token)]


def _words(token: str) -> list[str]:
    if not _IS_UNSPACED(token):
        return [token]
    import rjieba

    return list(rjieba.cut(token))


class _Text:
    def __init__(self, text: str) -> None:
        self.tokens = tokens(text)
        self.letters = "".join(self.tokens)

    @cached_property
    def _borders(self) -> set[int]:
        return {0, *accumulate(map(len, self.tokens))}

    @cached_property
    def _words(self) -> list[str]:
        return sorted(set(self.tokens))

    def spells(self, letters: str) -> bool:
        """True if some consecutive words have exactly these letters, however they are spaced."""
        return any(self._is_whole(letters, at) for at in self._places(letters))

    def has_word(self, word: str) -> bool:
        if self.spells(word) or (word in _OTHER_FORM and self.spells(_OTHER_FORM[word])):
            return True
        if not word[-1].isalpha() or _IS_UNSPACED(word):
            return False
        alike = self._words[
            bisect_left(self._words, word[:2]) : bisect_left(self._words, word[:2] + "\uffff")
        ]
        if set(stems(word)).intersection(stems(" ".join(alike))):
            return True
        return len(word) >= _TYPO_FROM and bool(
            process.extractOne(word, self._words, scorer=Levenshtein.distance, score_cutoff=1)
        )

    def _places(self, letters: str) -> Iterator[int]:
        at = -1
        while (at := self.letters.find(letters, at + 1)) >= 0:
            yield at

    def _is_whole(self, letters: str, at: int) -> bool:
        end = at + len(letters)
        starts, ends = at in self._borders, end in self._borders
        if not (starts or _IS_UNSPACED(letters[0])) or not (ends or _IS_UNSPACED(letters[-1])):
            return False
        # Chinese words are parts of longer ones, as 猫 is of 小猫. But 马上海关 has no 上海.
        return starts or ends or self._borders.isdisjoint(range(at, end))


class Sources:
    """Texts that may support a claim, whose words must be in one text or one spoken sentence."""

    def __init__(self, texts: Iterable[Iterable[str]], speech: str = "") -> None:
        self._texts, self._speech = [list(filter(None, lines)) for lines in texts], speech
        self._lines = dict.fromkeys(line for lines in self._texts for line in lines)

    @cached_property
    def _all(self) -> _Text:
        return _Text("\n".join([*self._lines, self._speech]))

    @cached_property
    def _each(self) -> list[_Text]:
        said = (sentence.text for sentence in sentences([Cue(0, 0, self._speech)]))
        return list(map(_Text, dict.fromkeys([*map("\n".join, self._texts), *said])))

    def has(self, claim: str) -> bool:
        """True if the claim is exactly one of the lines."""
        return claim in self._lines

    def name(self, claim: str, *, whole: bool = False) -> bool:
        """True if a source names this thing, with its words in any order and with any ending.

        A remark in brackets at its end needs a source only with `whole`.
        """
        if self.has(claim):
            return True
        if not (words := tokens(claim if whole else _GLOSS.sub("", claim))):
            return False
        if self._all.spells("".join(words)):
            return True
        words = [word for word in words if content_terms(word) and word not in _PARTICLES] or words
        return all(map(self._all.has_word, words)) and (
            not words[1:] or any(all(map(text.has_word, words)) for text in self._each)
        )

    def quote(self, claim: str) -> bool:
        """True if a source has these words in this order, but for a few misread letters."""
        if self.has(claim):
            return True
        if not (words := tokens(claim)):
            return False
        if self._all.spells(letters := "".join(words)):
            return True
        if not words[1:]:
            return self._all.has_word(letters)
        numbers = [word for word in words if word[0].isdigit()]
        return _has_misread(self._all, letters, numbers) and any(
            _has_misread(text, letters, numbers) for text in self._each
        )


def _has_misread(text: _Text, letters: str, numbers: list[str]) -> bool:
    if len(letters) < _MISREAD_FROM or not all(map(text.spells, numbers)):
        return False
    compare = fuzz.partial_ratio if len(text.letters) > len(letters) else fuzz.ratio
    return bool(compare(letters, text.letters, score_cutoff=_MISREAD_LIKENESS))
