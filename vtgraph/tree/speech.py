"""Timed speech: cues as they came, and the sentences and passages derived from them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple, TypedDict

from vtgraph.text import UNSPACED, join, word_count

SAMPLE_RATE = 16_000
"""The sample rate of the mono sound that speech models take."""
PASSAGE_WORDS = 50
OVERLAP_WORDS = 15
LONGEST_SENTENCE_WORDS = 60
"""Speech without punctuation is cut at a cue's end before it grows past this."""
PAUSE_SECONDS = 6
"""A silence this long ends a sentence and a passage, whatever the punctuation."""

_ABBREVIATIONS = "".join(rf"(?<!\b{word})" for word in ("Mr", "Mrs", "Ms", "Dr", "Prof", "vs"))
_CLOSERS = "\"'”’)）」』"
SENTENCE_END = re.compile(
    # The first look-ahead only saves time.
    rf"(?=[。！？.!?…])(?:[。！？]|(?:{_ABBREVIATIONS}(?<!\b[A-Z])(?<!\.[a-z])\.|[!?…])"
    rf"(?=[{_CLOSERS}]?(?:\s|$|[{UNSPACED}])))[{_CLOSERS}]?"
)


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    speaker: str = ""
    """Who says it, if that is known."""

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


class SentenceTimes(TypedDict):
    """Where each sentence of a passage ends, when it starts and ends, and who says it."""

    cuts: list[int]
    starts: list[float]
    ends: list[float]
    speakers: list[str] | None


def ends_sentence(text: str) -> bool:
    return any(end.end() == len(text) for end in SENTENCE_END.finditer(text, len(text) - 2))


def gaps(cues: Iterable[Cue], duration: float) -> list[tuple[float, float]]:
    """Return the spans between 0 and `duration` that no cue covers."""
    found = []
    covered = 0.0
    for cue in sorted([*cues, Cue(duration, duration, "")]):
        if covered < (start := min(cue.start, duration)):
            found.append((covered, start))
        covered = max(covered, cue.end)
    return found


def coverage(cues: Iterable[Cue], duration: float) -> tuple[float, float]:
    """Return the share of the duration that the cues cover, and the longest gap in seconds."""
    lengths = [end - start for start, end in gaps(cues, duration)]
    return round(1 - sum(lengths) / duration, 4), round(max(lengths, default=0.0), 3)


def sentences(cues: Iterable[Cue]) -> list[Cue]:
    groups: list[list[Cue]] = []
    words = 0.0
    for piece in (piece for cue in sorted(cues, key=lambda c: c.start) for piece in _pieces(cue)):
        words += word_count(piece.text)
        if (
            not groups
            or ends_sentence(groups[-1][-1].text)
            or piece.speaker != groups[-1][-1].speaker
            or piece.start - groups[-1][-1].end >= PAUSE_SECONDS
            or words > LONGEST_SENTENCE_WORDS
        ):
            groups.append([])
            words = word_count(piece.text)
        groups[-1].append(piece)
    return [_merged(group) for group in groups]


def passages(said: Iterable[Cue], duration: float) -> list[Cue]:
    """Group sentences into passages. Each repeats the sentence before it, if that is short."""
    runs: list[list[Cue]] = []
    words = 0.0
    for sentence in said:
        if not runs or sentence.start - runs[-1][-1].end >= PAUSE_SECONDS:
            runs.append([])
            words = 0
        elif words >= PASSAGE_WORDS:
            runs.append([s for s in runs[-1][-1:] if word_count(s.text) <= OVERLAP_WORDS])
            words = sum(word_count(repeated.text) for repeated in runs[-1])
        runs[-1].append(sentence)
        words += word_count(sentence.text)

    # A passage's id is its span, so runs with one span are one passage.
    by_span: dict[tuple[float, float], list[str]] = {}
    for start, end, text, _ in map(_merged, runs):
        end = min(end, duration) if start < duration else end
        by_span.setdefault((round(start, 3), round(end, 3)), []).append(text)
    return [Cue(*span, join(texts)) for span, texts in by_span.items()]


def sentence_times(passage: Cue, said: Sequence[Cue]) -> SentenceTimes:
    """Locate a passage's sentences in its text. `said` holds all the video's sentences."""
    first = bisect_left(said, passage.start - 0.001, key=lambda sentence: sentence.start)
    found, cuts = list[Cue](), [0]
    for sentence in (said[i] for i in range(first, len(said))):
        if sentence.start > passage.end or (cut := cuts[-1]) == len(passage.text):
            break
        if (place := passage.text.find(sentence.text, cut, cut + len(sentence.text) + 1)) >= 0:
            found.append(sentence)
            cuts.append(place + len(sentence.text))
    if cuts[-1] < len(passage.text):  # cues that overlap can put sentences out of order
        found, cuts = [passage], [0, len(passage.text)]
    speakers = [each.speaker for each in found]
    return SentenceTimes(
        cuts=cuts[1:],
        starts=[round(min(each.start, passage.end), 3) for each in found],
        ends=[round(min(each.end, passage.end), 3) for each in found],
        speakers=speakers if any(speakers) else None,
    )


def passage_sentences(passage: Mapping[str, Any]) -> list[Cue]:
    """Return the sentences of a stored passage, from its `text` and its `SentenceTimes`."""
    cuts = pairwise([0, *passage["cuts"]])
    texts = (passage["text"][first:last].strip() for first, last in cuts)
    speakers = passage.get("speakers") or repeat("")
    return list(map(Cue, passage["starts"], passage["ends"], texts, speakers, strict=False))


def split_speech(cues: Iterable[Cue], borders: Sequence[float]) -> list[str]:
    """Return the speech before, between and after sorted borders, by each cue's middle."""
    shares: list[list[str]] = [[] for _ in range(len(borders) + 1)]
    for cue in cues:
        shares[bisect_right(borders, cue.middle)].append(cue.text)
    return [join(share) for share in shares]


def _pieces(cue: Cue) -> Iterator[Cue]:
    """Split a cue at the sentence ends inside it, dividing its time by their lengths."""
    ends = {0, len(cue.text), *(end.end() for end in SENTENCE_END.finditer(cue.text))}
    pace = (cue.end - cue.start) / max(len(cue.text), 1)
    for first, last in pairwise(sorted(ends)):
        if text := cue.text[first:last].strip():
            yield Cue(cue.start + first * pace, cue.start + last * pace, text, cue.speaker)


def _merged(cues: Sequence[Cue]) -> Cue:
    start, end = min(cue.start for cue in cues), max(cue.end for cue in cues)
    return Cue(start, end, join(cue.text for cue in cues), cues[0].speaker)
