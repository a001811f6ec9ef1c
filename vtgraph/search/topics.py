"""A query that names a topic wants the chapter that dwells on it, not the sentence that names it.

The weights were fitted to the titles of lectures' chapters.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vtgraph.search.candidates import Candidate, Gathered, VideoFacts
from vtgraph.search.words import Words
from vtgraph.tree.chapters import SHORTEST
from vtgraph.tree.nodes import Matrix

IN_CHAPTER, LASTING, BRIEF = 0.6, 0.65, -0.45
"""The weights of the query's words: in the chapter, over minutes, and only just there."""
CLOSE_NEARBY, CLOSE_IN_VIDEO, CLOSE_ITSELF = 0.4, 0.55, 0.3
"""The weights of passages that are close in meaning."""
OPENING = -0.6
"""The weight of a video's first minutes, which name every topic that is to come."""
_MINUTES, _MOMENT, _OPENING_SECONDS = 300, 30, 120
_DWELLS, _DWELLS_IF_PARAPHRASED, _ALL_WORDS, _OTHERS = 0.62, 0.3, 0.85, 5
"""A chapter dwells on a query if five more passages have this much of what its best one has."""
_AS_MUCH = 0.7
_SOFTNESS, _FADING = 0.8, 400
"""The lower score, and the seconds, at which a passage has 1/e of the best one's pull on a span."""


def by_topic(
    scored: Mapping[str, Sequence[Candidate]], gathered: Gathered
) -> dict[str, list[Candidate]]:
    """Return each video's candidates, with the passages ranked again among themselves."""
    passages = {id_: [c for c in each if c.kind == "P"] for id_, each in scored.items()}
    every = [passage for each in passages.values() for passage in each]
    best = max(every, key=lambda passage: passage.score, default=None)
    if not best or not _is_a_topic(best, passages, gathered):
        return {id_: list(each) for id_, each in scored.items()}
    cosines = np.sort([passage.row["cosine"] or 0 for passage in every])[-50:]
    scale = float(cosines[0]), max(float(cosines[-1] - cosines[0]), 0.02)
    gains = {
        passage.id: gain
        for id_, each in passages.items()
        if each
        for passage, gain in zip(
            each, _gains(each, gathered, gathered.videos[id_], *scale), strict=True
        )
    }
    # The best passage keeps its score, or speech would outrank every picture.
    surplus = max(each.score + gains[each.id] for each in every) - best.score

    def gained(each: Candidate) -> Candidate:
        if each.kind != "P":
            return each
        share = (each.score + gains[each.id] - surplus) / each.score if each.score > 0 else 1
        share = max(share, 0.05)
        return replace(each, evidence={name: part * share for name, part in each.evidence.items()})

    return {id_: list(map(gained, each)) for id_, each in scored.items()}


def topic_span(
    best: Candidate, passages: Sequence[Candidate], words: Words, video: VideoFacts
) -> tuple[float, float] | None:
    """Return the minutes in which the topic is discussed, if the passage's chapter dwells on it.

    They end at chapters' borders where those are near. A chapter may hold two topics, or half.
    """
    if not _dwells(best, passages, words, video):
        return None
    times, scores = np.array([(each.middle, each.score) for each in passages]).T
    weights = np.exp((scores - scores.max()) / _SOFTNESS - np.abs(times - best.middle) / _FADING)
    centre, reach = weights @ times / weights.sum(), min(_MINUTES, video.duration / 6)
    borders = [0, *(scene[1] for scene in video.scenes)]

    def on_border(time: float) -> float:
        nearest = min(borders, key=lambda border: abs(border - time))
        return nearest if abs(nearest - time) < reach / 2 or not 0 < time < video.duration else time

    return min(on_border(centre - reach), best.start), max(on_border(centre + reach), best.end)


def _is_a_topic(
    best: Candidate, passages: Mapping[str, Sequence[Candidate]], gathered: Gathered
) -> bool:
    """True if a chapter dwells on the query, and has about as much of it as the best passage."""
    words = gathered.words

    def matching(passage: Candidate) -> float:
        of_stems, of_pairs = words.counts([passage.text])
        return float((of_stems[0] > 0) @ words.stem_shares + (of_pairs[0] > 0) @ words.pair_shares)

    is_quoted = words.shares([best.text])[0] >= _ALL_WORDS
    leading = (max(each, key=lambda passage: passage.score) for each in passages.values() if each)
    return any(
        _dwells(each, passages[each.video_id], words, gathered.videos[each.video_id])
        for each in leading
        if not is_quoted or matching(each) >= _AS_MUCH * matching(best)
    )


def _dwells(
    best: Candidate, passages: Sequence[Candidate], words: Words, video: VideoFacts
) -> bool:
    """True if the passage's chapter keeps coming back to the query's words."""
    start, end = next(((a, b) for a, b, *_ in video.scenes if a <= best.middle < b), (0, 0))
    if len(video.scenes) < 2 or end - start < SHORTEST:
        return False
    texts = [each.text for each in passages if start <= each.middle < end]
    first, *others = sorted(words.shares(texts).tolist(), reverse=True)
    needed = _DWELLS if first >= _ALL_WORDS else _DWELLS_IF_PARAPHRASED
    return bool(first and sum(others[:_OTHERS]) >= needed * _OTHERS * first)


def _gains(
    passages: Sequence[Candidate], gathered: Gathered, video: VideoFacts, floor: float, unit: float
) -> Matrix:
    times = np.array([each.middle for each in passages])
    apart, words = np.abs(times[:, None] - times), gathered.words
    counts, _ = words.counts([each.text for each in passages])
    closeness = (np.array([each.row["cosine"] or 0 for each in passages]) - floor) / unit
    close, lasting = np.maximum(closeness + 0.3, 0), np.exp(-apart / _MINUTES)
    chapters = np.searchsorted([scene[0] for scene in video.scenes], times, "right")
    in_chapter = (chapters[:, None] == chapters) @ counts
    of_words = IN_CHAPTER * in_chapter / (in_chapter + 2) + LASTING * np.log1p(lasting @ counts)
    of_words += BRIEF * np.log1p(np.exp(-apart / _MOMENT) @ counts)
    of_meaning = CLOSE_NEARBY * np.log1p(lasting @ close) + CLOSE_IN_VIDEO * np.log1p(close.sum())
    of_place = CLOSE_ITSELF * closeness + OPENING * np.exp(-times / _OPENING_SECONDS)
    return np.asarray(of_words @ words.stem_shares + of_meaning + of_place, np.float32)
