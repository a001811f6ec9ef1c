"""A query's words: for the keyword index, and for weighing how much of the query a text holds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

import numpy as np

from vtgraph.text import WORD, content_terms, script, stems, terms, typed
from vtgraph.tree.nodes import Matrix

_MOST_TERMS = 256  # Lucene refuses more than 1,024 clauses
_MOST_WEIGHED = 32
_ASKS_FOR_EXPLANATION = re.compile(
    r"(?i)\b(?:how(?! (?:many|much|long|old)\b)|why|what(?! (?:time|year|day|colou?r)\b)"
    r"|summar\w+|expla\w+|describe|define|discuss\w*|overview|steps|a way"
    r"|(?:can|could|should|would|do) (?:i|you|we))\b"
    r"|如何|怎么|怎样|什么(?!时候)|总结|概括|解释|介绍|讨论|步骤|能不能|可以.*吗"
)


def keyword_terms(query: str) -> list[str]:
    return list(dict.fromkeys(content_terms(query) or terms(query)))[:_MOST_TERMS]


def weighed_terms(query: str) -> list[str]:
    return list(dict.fromkeys(content_terms(query)))[:_MOST_WEIGHED]


def lucene_query(query_terms: Sequence[str]) -> str:
    """Return the terms in quotes. They hold no quote or backslash, so none can act as syntax."""
    return " ".join(f'"{term}"' for term in query_terms)


def best_lines(lines: Sequence[str], query: str) -> list[str]:
    """Return the lines that hold any of the query's words, those with the most first."""
    wanted = set(keyword_terms(query))
    shared = {line: len(wanted.intersection(terms(line))) for line in lines}
    return sorted(filter(shared.get, lines), key=lambda line: -shared[line])


def marked(text: str, query: str) -> list[tuple[str, bool]]:
    """Return the text in pieces, each with whether it is one of the query's words."""
    wanted, is_marked = set(stems(typed(query))), [False] * len(text)
    for word in WORD.finditer(text):
        is_unspaced = script(word[0]) == "CJK"
        places = range(word.start(), max(word.end() - 1, word.start() + 1))
        pairs = [(at, min(at + size, word.end())) for at in places for size in (1, 2)]
        for start, end in pairs if is_unspaced else [word.span()]:
            if wanted.intersection(stems(text[start:end])):
                is_marked[start:end] = [True] * (end - start)
    runs = groupby(zip(text, is_marked, strict=True), key=lambda pair: pair[1])
    return [("".join(letter for letter, _ in run), mark) for mark, run in runs]


def asks_for_explanation(query: str) -> bool:
    """True if a stretch of speech answers the query, as for a how or a why, and not one remark."""
    return bool(_ASKS_FOR_EXPLANATION.search(query))


class Words:
    """The query's stems and its pairs of neighbouring stems, each with its share of the query."""

    def __init__(self, query: str, rarity: Mapping[str, float]) -> None:
        """Weigh the terms by `rarity`, which leaves out those that the library does not have."""
        weights = {stem: rarity[term] for term in rarity for stem in stems(term)}
        # A term that the library lacks is as rare as can be, and no text can hold its share.
        lacking = len(weighed_terms(query)) - len(rarity)
        total = sum(weights.values()) + lacking * max(weights.values(), default=0) or 1
        self._stems = list(weights)
        self._pairs = [p for p in dict.fromkeys(pairwise(stems(query))) if weights.keys() >= {*p}]
        self.stem_shares = np.array([weights[stem] / total for stem in self._stems])
        self.pair_shares = np.array([(weights[a] + weights[b]) / 2 / total for a, b in self._pairs])
        self.known = float(self.stem_shares.sum()) if lacking else 1.0
        """The share of the query that the library has anywhere."""

    def counts(self, texts: Sequence[str]) -> tuple[Matrix, Matrix]:
        """Return how often each text has each stem, and each pair."""
        of_stems = np.zeros((len(texts), len(self._stems)), np.float32)
        of_pairs = np.zeros((len(texts), len(self._pairs)), np.float32)
        # Stemming is most of a search's time, and a text without these beginnings needs none.
        beginnings = [stem[: max(2, len(stem) - 2)] for stem in self._stems]
        for row, text in enumerate(map(str.lower, texts)):
            if any(beginning in text for beginning in beginnings):
                found = stems(text)
                of_stems[row] = [found.count(stem) for stem in self._stems]
                if np.count_nonzero(of_stems[row]) > 1:
                    pairs = Counter(pairwise(found))
                    of_pairs[row] = [pairs[pair] for pair in self._pairs]
        return of_stems, of_pairs

    def shares(self, texts: Sequence[str]) -> Matrix:
        """Return how much of the query each text holds, from 0 to 1."""
        return np.asarray((self.counts(texts)[0] > 0) @ self.stem_shares, np.float32)
