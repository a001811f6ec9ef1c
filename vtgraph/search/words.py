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
_MARKABLE = re.compile(rf"\d+(?:,\d{{3}})+|{WORD.pattern}")
_ASKS_FOR_EXPLANATION = re.compile(
    r"(?i)\b(?:how(?! (?:many|much|long|old)\b)|why|what(?! (?:time|year|day|colou?r)\b)"
    r"|summar\w+|expla\w+|describe|define|discuss\w*|overview|steps|a way"
    r"|(?:can|could|should|would|do) (?:i|you|we))\b"
    r"|如何|怎么|怎样|什么(?!时候)|总结|概括|解释|介绍|讨论|步骤|能不能|可以.*吗"
)


def keyword_terms(query: str) -> list[str]:
    found = keywords(query) or keywords(query, with_stop_words=True)
    return list(dict.fromkeys(found))[:_MOST_TERMS]


def weighed_terms(query: str) -> list[str]:
    return list(dict.fromkeys(keywords(query)))[:_MOST_WEIGHED]


def lucene_query(query_terms: Sequence[str]) -> str:
    """Return the terms as typed and folded, in quotes, so that none can act as syntax."""
    forms = dict.fromkeys(form for term in query_terms for form in (term, fold(term)))
    return " ".join('"{}"'.format(re.sub(r'["\\]', " ", form)) for form in forms)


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
        self.stem_shares = np.array([weight / total for weight in weights.values()])
        self.pair_shares = np.array([(weights[a] + weights[b]) / 2 / total for a, b in self._pairs])
        self.known = float(self.stem_shares.sum()) if lacking else 1.0
        """The share of the query that the library has anywhere."""

    def counts(self, texts: Sequence[str]) -> tuple[Matrix, Matrix]:
        """Return how often each text has each stem, and each pair."""
        of_stems = np.zeros((len(texts), len(self._stems)), np.float32)
        of_pairs = np.zeros((len(texts), len(self._pairs)), np.float32)
        # Stemming is most of a search's time, and a text without these beginnings needs none.
        beginnings = [
            each[: 2 if each.isdigit() else max(2, len(each) - 2)] for each in self._stems
        ]
        for row, text in enumerate(texts):
            if any(map(fold(text).__contains__, beginnings)):
                found = keyword_stems(text)
                of_stems[row] = list(map(found.count, self._stems))
                if np.count_nonzero(of_stems[row]) > 1:
                    pairs = Counter(pairwise(found))
                    of_pairs[row] = [pairs[pair] for pair in self._pairs]
        return of_stems, of_pairs

    def shares(self, texts: Sequence[str]) -> Matrix:
        """Return how much of the query each text holds, from 0 to 1."""
        return np.asarray((self.counts(texts)[0] > 0) @ self.stem_shares, np.float32)
