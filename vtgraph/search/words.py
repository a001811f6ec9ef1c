"""A query's words: for the keyword index, and for weighing how much of the query a text holds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

import numpy as np

from vtgraph.folding import fold
from vtgraph.keywords import keyword_stems, keywords
from vtgraph.text import WORD, script, stem, typed
from vtgraph.tree.nodes import Matrix

_MOST_TERMS = 120  # Lucene refuses more than 1,024 clauses, and a term can make eight
_MOST_WEIGHED = 32
_RESPELT = 0.4
_MARKABLE = re.compile(rf"\d+(?:,\d{{3}})+|{WORD.pattern}")
_ASKS_FOR_EXPLANATION = re.compile(
    r"(?i)\b(?:how(?! (?:many|much|long|old)\b)|why|what(?! (?:time|year|day|colou?r)\b)"
    r"|summar\w+|expla\w+|describe|define|discuss\w*|overview|steps|a way"
    r"|(?:can|could|should|would|do) (?:i|you|we))\b"
    r"|如何|怎么|怎样|什么(?!时候)|总结|概括|解释|介绍|讨论|步骤|能不能|可以.*吗"
)
_IN_A_CLAUSE = re.compile(
    r"(?:\b(?:i|we|you|he|she|it|they|me|us|him|them|my|your|this|that|there|here|is|are|was|were|am"
    r"|be|been|has|have|had|do|does|did|will|would|can|could|should|must|not|so|just)\b|n['’]t\b)"
    r"|(?i:^\W*(?:i|we|you|he|she|it|they|this|that|there|let['’]s|please)\b)|[我你他她了吗呢吧]"
)
"""These words are matched in lower case only, since a heading may have "Is" or "Not"."""


def keyword_terms(query: str) -> list[str]:
    found = keywords(query) or keywords(query, with_stop_words=True)
    return list(dict.fromkeys(found))[:_MOST_TERMS]


def weighed_terms(query: str) -> list[str]:
    return list(dict.fromkeys(keywords(query)))[:_MOST_WEIGHED]


def lucene_query(query_terms: Sequence[str], *, other_spellings: bool = True) -> str:
    """Return the terms as typed and folded, in quotes, so that none can act as syntax."""
    forms = dict.fromkeys(form for term in query_terms for form in (term, fold(term)))
    quoted = ('"{}"'.format(re.sub(r'["\\]', " ", form)) for form in forms)
    if not other_spellings:
        return " ".join(f"text:{x}" for x in quoted)
    # Few English texts have other spellings, so in that field even a common word seems rare.
    return " ".join(f"text:{x} spellings:{x}^{_RESPELT if x.isascii() else 1}" for x in quoted)


def best_lines(lines: Sequence[str], query: str) -> list[str]:
    """Return the lines that hold any of the query's words, those with the most first."""
    wanted = set(map(stem, keyword_terms(query)))
    shared = {line: len(wanted.intersection(keyword_stems(line))) for line in lines}
    return sorted(filter(shared.get, lines), key=lambda line: -shared[line])


def marked(text: str, query: str) -> list[tuple[str, bool]]:
    """Return the text in pieces, each with whether it is one of the query's words."""
    wanted, is_marked = set(map(stem, keywords(typed(query)))), [False] * len(text)
    for word in _MARKABLE.finditer(text):
        is_unspaced = script(word[0]) == "CJK"
        places = range(word.start(), max(word.end() - 1, word.start() + 1))
        pairs = [(at, min(at + size, word.end())) for at in places for size in (1, 2)]
        for start, end in pairs if is_unspaced else [word.span()]:
            if wanted.intersection(keyword_stems(text[start:end])):
                is_marked[start:end] = [True] * (end - start)
    runs = groupby(zip(text, is_marked, strict=True), key=lambda pair: pair[1])
    return [("".join(letter for letter, _ in run), mark) for mark, run in runs]


def asks_for_explanation(query: str) -> bool:
    """True if a stretch of speech answers the query, as for a how or a why, and not one remark."""
    return bool(_ASKS_FOR_EXPLANATION.search(query))


def names_a_topic(query: str) -> bool:
    """True if the query reads as a heading does, and not as something that a person would say."""
    return bool(keywords(query)) and not _IN_A_CLAUSE.search(query)


class Exclusion:
    """Words and phrases that a hit must not have, in any of their forms."""

    def __init__(self, excluded: Sequence[str]) -> None:
        self._stems = [_spaced(keywords(each, with_stop_words=True)) for each in excluded]

    def is_in(self, text: str) -> bool:
        found = _spaced(keywords(text, with_stop_words=True)) if self._stems else ""
        return any(each.strip() and each in found for each in self._stems)


def _spaced(words: Sequence[str]) -> str:
    # Pairs of Chinese characters overlap, so one character is found at either end of a pair.
    return "".join(stem(x) if script(x) == "CJK" else f" {stem(x)} " for x in words)


class Words:
    """The query's stems and its pairs of neighbouring stems, each with its share of the query."""

    def __init__(self, query: str, rarity: Mapping[str, float]) -> None:
        """Weigh the terms by `rarity`, which leaves out those that the library does not have."""
        weights = {stem(term): rarity[term] for term in rarity}
        # A term that the library lacks is as rare as can be, and no text can hold its share.
        lacking = len(weighed_terms(query)) - len(rarity)
        total = sum(weights.values()) + lacking * max(weights.values(), default=0) or 1
        self._stems = list(weights)
        pairs = dict.fromkeys(pairwise(map(stem, keywords(query))))
        self._pairs = [pair for pair in pairs if weights.keys() >= {*pair}]
        self._beginnings = [x[: 2 if x.isdigit() else max(2, len(x) - 2)] for x in self._stems]
        self._counted: dict[str, list[int]] = {}
        self.stem_shares = np.array([weight / total for weight in weights.values()])
        self.pair_shares = np.array([(weights[a] + weights[b]) / 2 / total for a, b in self._pairs])
        self.only_word = fold(*rarity) if len(rarity) == 1 and not lacking else None
        """The query's one word as it was typed, if it has just one and the library has that."""
        self.known = float(self.stem_shares.sum()) if lacking else 1.0
        """The share of the query that the library has anywhere."""

    def counts(self, texts: Sequence[str]) -> tuple[Matrix, Matrix]:
        """Return how often each text has each stem, and each pair."""
        rows = [self._counted.get(text) or self._count(text) for text in texts]
        table = np.array(rows, np.float32).reshape(len(texts), len(self._stems) + len(self._pairs))
        return table[:, : len(self._stems)], table[:, len(self._stems) :]

    def _count(self, text: str) -> list[int]:
        # Stemming is most of a search's time, and a text without these beginnings needs none.
        found = keyword_stems(text) if any(map(fold(text).__contains__, self._beginnings)) else []
        of_stems = list(map(found.count, self._stems))
        pairs = Counter(pairwise(found if sum(map(bool, of_stems)) > 1 else ()))
        return self._counted.setdefault(text, [*of_stems, *(pairs[pair] for pair in self._pairs)])

    def shares(self, texts: Sequence[str]) -> Matrix:
        """Return how much of the query each text holds, from 0 to 1."""
        return np.asarray((self.counts(texts)[0] > 0) @ self.stem_shares, np.float32)
