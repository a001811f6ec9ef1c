"""Where chapters begin, by the speech, the slides and the picture."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from vtgraph.text import word_count
from vtgraph.tree import topics
from vtgraph.tree.speech import Cue, sentences
from vtgraph.tree.topics import Numbers

SHORTEST, LONGEST = 90, 5400
"""A chapter's seconds. The upper limit keeps a scene small enough to read in one query."""
LIKELY = 0.15
"""What a border must be worth. At this, lectures get about as many as their publishers give."""
_NEAR, _STEP = 30, 5
_PAIR = 0.56
"""How far apart the moments of a pair are, as a share of the usual chapter."""
_WINDOW, _MARGIN = 3600, 900
"""Long speech is read a window at a time, with a margin. This bounds the time and the memory."""

# There are no labelled videos with pictures, so these are set by judgement.
_LASTING = 60
"""The seconds on each side of a change over which the picture is compared."""
_NEW_PICTURE = 0.4
"""Where little is said, a chapter begins if this share of the picture changes for good."""
_FEW_WORDS = 40
"""Within `_LASTING` seconds."""
_PICTURE_ODDS, _SLIDE_ODDS = 4, 1
"""The log odds that a wholly new picture, and a new slide, add to the nearest sentence."""
_SLIDE_STAYS, _REACH = 10, 15


class Sample(NamedTuple):
    """What the scan found out about one sampled frame."""

    time: float
    blank: bool
    differs: bool
    """True if it differs from the last frame kept."""
    change: float
    """How much it changed from the sample before, from 0 (not at all) to 1 (a cut)."""
    colours: bytes = b""
    """The share of the picture, out of 255, in each of a few ranges of colour."""
    cuts: tuple[float, ...] = ()
    """The times of the cuts since the sample before."""
    since: float | None = None
    """When its picture appeared, if that is known to the frame."""
    is_same_view: bool = False
    """True if a fixed camera shows the same place as in the last frame kept."""


class Chapter(NamedTuple):
    """A chapter that the video's publisher made."""

    start: float
    title: str


class _Change(NamedTuple):
    time: float
    share: float
    """How much of the picture's colour is different for the next minute."""
    is_slide: bool
    """True if the picture was still before it, and stays still after it."""


def chapter_starts(duration: float, samples: Sequence[Sample], cues: Sequence[Cue]) -> list[float]:
    """Return the times after 0 at which a chapter begins."""
    if duration < 2 * SHORTEST:
        return []
    said, changes = sentences(cues), _changes(samples)
    found = [*_by_speech(duration, said, changes), *_by_picture(said, changes)]
    times, chances = np.array(sorted(found)).reshape(-1, 2).T
    return choose(duration, times, chances)


def choose(duration: float, times: Numbers, chances: Numbers) -> list[float]:
    """Return the times that are worth most as borders, far enough apart to make chapters.

    A border is worth the chance that there is one near it. It gains for each pair of moments that
    it separates and that are probably in two chapters, and loses for those probably in one.
    """
    near = chances / 10  # of the sentences around a border, the likeliest itself wins
    for i, time in enumerate(times):
        at = slice(*np.searchsorted(times, [time - _NEAR, time + _NEAR]))
        near[i] += chances[at] @ (1 - 0.3 * np.abs(times[at] - time) / _NEAR)
    apart = _PAIR * topics.usual_chapter(duration)
    pairs, sums = np.arange(0, duration - apart, _STEP), np.append(0, np.cumsum(chances))
    between = sums[np.searchsorted(times, pairs + apart)] - sums[np.searchsorted(times, pairs)]
    gains = (1 - 2 * np.exp(-between * (1 + between / 2))) * _STEP / apart
    firsts, lasts = np.searchsorted(pairs, [times - apart, times])
    borders, is_free = [0.0, duration], (times >= SHORTEST) & (times <= duration - SHORTEST)
    while is_free.any():
        so_far = np.append(0, np.cumsum(gains))
        worth = np.where(is_free, near + so_far[lasts] - so_far[firsts], -np.inf)
        if worth[best := worth.argmax()] < LIKELY:
            break
        borders.append(times[best])
        gains[firsts[best] : lasts[best]] = 0
        is_free &= np.abs(times - times[best]) >= SHORTEST
    while long := [(a, b) for a, b in pairwise(sorted(borders)) if b - a > LONGEST]:
        for start, end in long:
            inside = near * (np.abs(times - (start + end) / 2) < (end - start) / 4)
            borders.append(times[inside.argmax()] if inside.any() else (start + end) / 2)
    return [round(float(time), 3) for time in sorted(borders)[1:-1]]


def _by_speech(
    duration: float, said: Sequence[Cue], changes: Sequence[_Change]
) -> Iterator[tuple[float, float]]:
    """Yield each sentence's start, with the chance that a chapter begins there."""
    windows = max(ceil((duration - 2 * _MARGIN) / _WINDOW), 1)
    for start, end in pairwise(np.linspace(0, duration, windows + 1)):
        if found := topics.evidence(said, max(start - _MARGIN, 0), min(end + _MARGIN, duration)):
            times = found.times[1:-1]
            chances = topics.chances(found, _picture_odds(times, changes))
            yield from (each for each in zip(times, chances, strict=True) if start <= each[0] < end)


def _picture_odds(times: Numbers, changes: Sequence[_Change]) -> Numbers:
    odds = np.zeros(len(times))
    for time, share, is_slide in changes:
        if abs(times[nearest := np.abs(times - time).argmin()] - time) <= _REACH:
            odds[nearest] = max(odds[nearest], _PICTURE_ODDS * share + _SLIDE_ODDS * is_slide)
    # A picture that changes all the time makes no more chapters than a still one.
    return np.asarray(odds - odds.mean())


def _by_picture(said: Sequence[Cue], changes: Sequence[_Change]) -> Iterator[tuple[float, float]]:
    """Yield the lasting changes of picture around which little is said, each with a chance."""
    starts = np.array([sentence.start for sentence in said])
    for time, share, _ in changes:
        if share >= _NEW_PICTURE:
            first, last = np.searchsorted(starts, [time - _LASTING, time + _LASTING]).tolist()
            if sum(word_count(sentence.text) for sentence in said[first:last]) < _FEW_WORDS:
                yield time, 0.5 + share / 2


def _changes(samples: Sequence[Sample]) -> list[_Change]:
    """Return the new slides, and the changes of colour that are the largest near their time."""
    if len(samples := [sample for sample in samples if sample.colours]) < 2:
        return []
    times = np.array([sample.time for sample in samples])
    colours = np.array([np.frombuffer(sample.colours, np.uint8) for sample in samples])
    sums = np.pad(np.cumsum(colours, axis=0, dtype=np.int32), ((1, 0), (0, 0)))
    at = np.arange(1, len(times))
    first = np.searchsorted(times, times[:-1] - _LASTING, "right")
    last = np.searchsorted(times, times[1:] + _LASTING)
    before = (sums[at] - sums[first]) / (at - first)[:, None]
    after = (sums[last] - sums[at]) / (last - at)[:, None]
    shares = np.append(0, np.abs(after - before).sum(axis=1) / 2 / 255)
    kept = np.flatnonzero([sample.differs for sample in samples])
    stays = np.diff(times[kept], append=times[-1]) >= _SLIDE_STAYS
    slides = set(kept[1:][stays[:-1] & stays[1:]])
    changes = []
    for i, a, b in zip(at, first, last, strict=True):
        is_largest = a + shares[a:b].argmax() == i
        if is_largest or i in slides:
            time = round((times[i - 1] + times[i]) / 2, 3)
            changes.append(_Change(time, shares[i] * is_largest, i in slides))
    return changes
