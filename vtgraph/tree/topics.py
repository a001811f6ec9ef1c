"""For each sentence, the chance that a new topic begins there.

Every way of dividing the sentences into chapters has a score: the weighted sum of how well each
chapter's words belong together, of its length, and of the signs at its first sentence. This is a
semi-Markov conditional random field, and a sentence's chance is summed exactly over all divisions.

It reads only words and times. So a dry run and a repair find the chapters that `add` does,
whichever model makes the vectors.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vtgraph.text import join, stems
from vtgraph.tree.speech import Cue

Numbers = NDArray[np.float64]

# In log odds. scripts/fit_chapters.py fits them, and prints them.
CHAPTER_WEIGHTS = {
    "count": -3.12,  # the same for every chapter
    "length": 1.43,  # the logarithm of its seconds
    "length_squared": -0.37,
    "length_at_an_end": -1.27,  # openings and conclusions are often brief
    "cohesion": 1.19,  # how much likelier its words are, given that it repeats them
}
SIGN_WEIGHTS = {
    "shared_10": -0.23,  # the words in common between about so many seconds before and after
    "shared_60": -0.91,
    "shared_240": -0.27,
    "new_terms_15": 0.29,  # terms that came into use within about so many seconds before
    "new_terms_45": -0.62,
    "pause": 0.38,
    "after_long": 0.29,  # the seconds since the sentence before began
    "after_slow": 0.1,  # how much longer it took than its words need, as subtitles hide pauses
    "before_intent": 0.61,
    "after_question": -0.67,
    "after_closing": 0.71,
    "okay": 2.03,  # these and "closing" are in `_PHRASES`
    "now": 0.75,
    "so": 0.64,
    "intent": 1.41,
    "announcement": 0.71,
    "agenda": 1.01,
    "continuation": -0.92,
}

_FILLER = r"(?:(?:and|so|okay|ok|all right|but|well)\W+)"
_PHRASES = {
    "okay": r"^(?:okay|ok|all right|alright|anyway|anyhow|good|fine)\b|^好[，,的了]",
    "now": rf"^{_FILLER}*now\b|^(?:那么?)?现在",
    "so": r"^so\b|^那么",
    "intent": r"\b(?:let me|let's|(?:i|we) want(?:ed)? to|(?:i'd|i would) like to)\b|我们来|我想",
    "announcement": r"\b(?:(?:talk|talking|say|tell you) (?:\w+ ){0,4}about|discuss|introduce"
    r"|(?:move|moving|go|going) on|(?:turn|turning|move|moving|switch|shift) (?:now )?to"
    r"|(?:brings?|leads?|takes?) (?:us|me) (?:back )?to|(?:start|begin) (?:with|by|off))\b"
    r"|^(?:\w+\W+){0,5}(?:next|finally|another|second|third|last)\b|接下来|下面|讲一?[讲下]",
    "agenda": r"\b(?:today|lecture|topic|agenda|last time|conclude|conclusion|summar\w+|minutes)\b"
    r"|今天|总结",
    "continuation": r"^(?:and |but )?(?:it|he|she|they|you|that|this|these|those|his|their|because"
    r"|or|which|then|if|i mean|in other words|for example)\b|^(?:因为|它|他|比如)",
    "closing": rf"^{_FILLER}+(?:that|those)\b|\bquestions\b",
}
_SHORTEST_SENTENCE = 2
"""Seconds. A shorter one, such as "Okay.", is joined to the next."""
_LETTERS = 5
"""Words that begin with so many of the same letters count as one, in any language."""
_FEWEST_WORDS = 60
"""With fewer uses of repeated words than this, the speech tells nothing about topics."""
_USUAL_CHAPTER, _USUAL_VIDEO, _TERM_LIFE = 480, 2400, 240
_COUNT_IF_SHORT, _COHESION_IF_SHORT = 0.3, 0.7
"""In a short video, a chapter costs more and its few words count for more. Chosen so that most
tutorials stay whole, and three tutorials that are joined come apart."""
_PRIOR_SHARE, _PRIOR_WORDS = 0.6, 1500
"""A chapter starts out as if it had this share of the video's words, up to this many."""


class Evidence(NamedTuple):
    """What the weights apply to, for n sentences."""

    times: Numbers
    """The start, the start of each sentence but the first, and the end."""
    chapters: dict[str, Numbers]
    """At [i, j], of the chapter from `times[i]` to `times[j]`."""
    signs: dict[str, Numbers]
    """Of the n - 1 times at which a chapter may begin."""


def usual_chapter(duration: float) -> float:
    """Return the seconds that a chapter tends to last, which are fewer in a short video."""
    return _USUAL_CHAPTER * math.sqrt(min(duration / _USUAL_VIDEO, 1))


def evidence(said: Sequence[Cue], start: float, end: float) -> Evidence | None:
    """Return the evidence in the sentences between two times, or None if they say too little."""
    said = _without_short([sentence for sentence in said if start <= sentence.start < end])
    words = [
        list(dict.fromkeys(stem[:_LETTERS] for stem in stems(sentence.text))) for sentence in said
    ]
    uses = Counter(word for each in words for word in each)
    columns = {word: i for i, word in enumerate(word for word in uses if uses[word] > 1)}
    has = np.zeros((len(said), len(columns)), np.float32)
    for row, each in zip(has, words, strict=True):
        row[[columns[word] for word in each if word in columns]] = 1
    if has.sum() < _FEWEST_WORDS:
        return None
    times = np.array([start, *(sentence.start for sentence in said[1:]), end], float)
    signs = _word_signs(has, times[:-1]) | _wording_signs(said)
    # Each counts against its mean, or a speaker who always says "okay" would get more chapters.
    signs = {name: values - values.mean() for name, values in signs.items()}
    return Evidence(times, _chapter_features(has, times), signs)


def scores(found: Evidence, weights: Mapping[str, float]) -> tuple[Numbers, Numbers]:
    """Return the score of each possible chapter, and of a border at each inner time."""
    chapters = sum(weights[name] * values for name, values in found.chapters.items())
    borders = sum(weights[name] * values for name, values in found.signs.items())
    a_minute = 60 * len(found.times) / (found.times[-1] - found.times[0])
    return np.asarray(chapters), borders - np.log(a_minute)  # short sentences add no chapters


def path_sums(chapters: Numbers, borders: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Return each chapter's score with its end, and the log sums up to and on from each time."""
    steps = chapters + np.pad(borders, 1)
    before, after = np.zeros((2, len(steps)))
    for i, j in zip(range(1, len(steps)), range(len(steps) - 2, -1, -1), strict=True):
        before[i] = _log_sum(before[:i] + steps[:i, i])
        after[j] = _log_sum(after[j + 1 :] + steps[j, j + 1 :])
    return steps, before, after


def chances(found: Evidence, bonus: Numbers) -> Numbers:
    """Return the chance of a border at each inner time, with `bonus` added to its log odds."""
    chapters, borders = scores(found, CHAPTER_WEIGHTS | SIGN_WEIGHTS)
    _, before, after = path_sums(chapters, borders + bonus)
    return np.asarray(np.exp(before + after - before[-1])[1:-1])


def _log_sum(values: Numbers) -> float:
    most = values.max()
    return float(most + np.log(np.exp(values - most).sum()))


def _without_short(said: Sequence[Cue]) -> list[Cue]:
    joined: list[Cue] = []
    for sentence in said:
        if joined and sentence.start - (last := joined[-1]).start < _SHORTEST_SENTENCE:
            joined[-1] = Cue(last.start, sentence.end, join([last.text, sentence.text]))
        else:
            joined.append(sentence)
    return joined


def _chapter_features(has: NDArray[np.float32], times: Numbers) -> dict[str, Numbers]:
    length = np.log(np.maximum(times - times[:, None], 1) / usual_chapter(times[-1] - times[0]))
    shortness = max(math.log(_USUAL_VIDEO / (times[-1] - times[0])), 0)
    at_an_end = np.zeros_like(length)
    at_an_end[0] += length[0]
    at_an_end[:, -1] += length[:, -1]
    return {
        "count": np.broadcast_to(1 + _COUNT_IF_SHORT * shortness, length.shape),
        "length": length,
        "length_squared": length**2,
        "length_at_an_end": at_an_end,
        "cohesion": _cohesion(has) * (1 + _COHESION_IF_SHORT * shortness),
    }


def _cohesion(has: NDArray[np.float32]) -> Numbers:
    """Return each chapter's Dirichlet-multinomial log likelihood, less that under the video's."""
    rows, words = np.nonzero(has)
    earlier = np.cumsum(has, axis=0) - has
    firsts = np.searchsorted(rows, np.arange(len(has) + 1))
    rarity, ranks = len(words) / has.sum(axis=0)[words], earlier[rows, words]
    prior = min(_PRIOR_SHARE * len(words), _PRIOR_WORDS)
    totals = np.arange(len(words)) + prior
    cohesion = np.zeros((len(firsts), len(firsts)))
    for i, first in enumerate(firsts[:-1]):
        repeats = ranks[first:] - earlier[i, words[first:]]
        gains = np.log((repeats * rarity[first:] + prior) / totals[: len(repeats)])
        cohesion[i, i:] = np.append(0, np.cumsum(gains))[firsts[i:] - first]
    return cohesion / 20  # to the scale of the other features


def _word_signs(has: NDArray[np.float32], starts: Numbers) -> dict[str, Numbers]:
    ahead = (starts - starts[1:, None]).astype(np.float32)
    rarity, signs = np.log((len(has) + 1) / has.sum(axis=0)), {}
    whole = np.sqrt(has.sum(axis=0)) * rarity
    for seconds in (10, 60, 240):
        near = np.exp(-np.minimum(np.abs(ahead) / seconds, 30))
        a, b = (np.sqrt((near * side) @ has) * rarity for side in (ahead < 0, ahead >= 0))
        # Against what each side shares with the whole, which is less where it has few words.
        shared = (a * b).sum(axis=1) / ((a @ whole) * (b @ whole) / (whole @ whole) + 1e-6)
        signs[f"shared_{seconds}"] = 3 * np.log(shared / (shared.mean() + 1e-6) + 0.2)
    # A term comes into use where it has not been said for a while, and then is said again soon.
    so_far = np.pad(np.cumsum(has, axis=0), ((1, 0), (0, 0)))
    lately = so_far[:-1] - so_far[np.searchsorted(starts, starts - _TERM_LIFE)]
    soon = so_far[np.searchsorted(starts, starts + _TERM_LIFE)] - so_far[1:]
    new = (has * (lately == 0) * np.log1p(soon)).sum(axis=1)
    for seconds in (15, 45):
        recent = (np.exp(-np.abs(ahead) / seconds) * (ahead < 0)) @ new
        signs[f"new_terms_{seconds}"] = 2 * recent / (recent.mean() + 1e-6)
    return signs


def _wording_signs(said: Sequence[Cue]) -> dict[str, Numbers]:
    starts, ends = np.array([sentence[:2] for sentence in said], float).T
    texts = [sentence.text.lower().replace("’", "'") for sentence in said]
    has = {
        name: np.array([bool(re.search(pattern, text)) for text in texts], float)
        for name, pattern in _PHRASES.items()
    }
    seconds, letters = np.diff(starts), np.array([len(text) + 1 for text in texts[:-1]])
    return {
        "before_intent": np.append(has["intent"][2:], 0),
        "pause": np.log1p(np.clip(starts[1:] - ends[:-1], 0, 120)),
        "after_slow": np.log1p(np.clip(seconds - letters * np.median(seconds / letters), 0, 10)),
        "after_long": np.log(np.minimum(seconds, 30)),
        "after_question": np.array([text.endswith(("?", "？")) for text in texts[:-1]], float),
        "after_closing": has.pop("closing")[:-1],
        **{name: found[1:] for name, found in has.items()},
    }
