"""The few hundred words of a long stretch of speech that a small model has time to read."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from vtgraph.text import content_terms, stems, word_count

_HESITATION = re.compile(
    r"(?i)\{\w+\}|\[(?:music|laughter|applause|inaudible)\]"
    r"|(?:, ?)?(?<![\w-])(?:u[hm]+|er|mm+(?:-hmm)?|hmm+|uh-huh)(?![\w-])(?: ?,)?"
    r"|(?:, ?)\b(?:you know|i mean),"
)
_STUTTER = re.compile(r"(?i)\b((?:[a-z']+ ){1,3})(?:, )?\1+")
_OPENING_SHARE = 0.1
_WORDS_A_PART = 45
_MOST_WORDS_A_SENTENCE = 70


def fluent(speech: str) -> str:
    """Return speech without its hesitations, repeated words and marks of noise."""
    text = " ".join(_HESITATION.sub(" ", speech).split())
    text = _STUTTER.sub(r"\1", text + " ").strip()
    return re.sub(r"(?<=:)(?: ?[.,])+| (?=[.,?!](?: |$))", "", text)


def term_weights(part: Sequence[str], whole: Sequence[str]) -> dict[str, float]:
    """Return, by stem, how much each term marks these sentences among all of the video's."""
    here = Counter(stem for sentence in part for stem in set(stems(sentence)))
    anywhere = Counter(stem for sentence in whole for stem in set(stems(sentence)))
    return {
        stem: math.log(count) * math.log(1 + len(whole) / max(anywhere[stem], 1)) * _care(stem)
        for stem, count in here.items()
    }


def excerpt(said: Sequence[str], weights: dict[str, float], words: float) -> list[int]:
    """Return the places of sentences of about this many words: the first, then the most telling.

    The speech is cut into equal parts, and each gives its best, so that none is passed over.
    """
    useful = [i for i, sentence in enumerate(said) if len(content_terms(sentence)) >= 2]
    sizes = {i: word_count(said[i]) for i in useful}
    if sum(sizes.values()) <= words:
        return useful
    chosen: list[int] = []
    while sum(map(sizes.__getitem__, chosen)) < _OPENING_SHARE * words:
        chosen.append(useful.pop(0))
    left, weights = words - sum(map(sizes.__getitem__, chosen)), dict(weights)
    terms = {i: set(stems(said[i])) for i in useful}
    count = max(round(left / _WORDS_A_PART), 1)
    parts = [
        useful[len(useful) * n // count : len(useful) * (n + 1) // count] for n in range(count)
    ]
    while left > 0 and any(parts):
        for part in (part for part in parts if part and left > 0):
            best = max(part, key=lambda i: _worth(terms[i], weights) / math.sqrt(sizes[i] + 12))
            part.remove(best)
            if sizes[best] <= _MOST_WORDS_A_SENTENCE:
                chosen.append(best)
                left -= sizes[best]
                weights |= {stem: 0.7 * weights.get(stem, 0) for stem in terms[best]}
    return sorted(chosen)


def _worth(terms: set[str], weights: dict[str, float]) -> float:
    return math.fsum(weights.get(stem, 0) for stem in terms)


def _care(stem: str) -> float:
    """Short words are mostly common ones, and a video is too little text to learn that from."""
    return min(len(stem) / 6, 1) if stem.isascii() else 1
