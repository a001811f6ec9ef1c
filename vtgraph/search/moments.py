"""From scored candidates to moments: each is grown or trimmed to fit, and no two overlap."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from vtgraph.search.candidates import Candidate
from vtgraph.search.words import Words
from vtgraph.tree.speech import PAUSE_SECONDS, Cue, passage_sentences

EXPLANATION, REMARK = 1.7, 0.25
"""The usual seconds of an explanation and of a remark, per square root of the video's seconds."""
LONGEST_REACH = 150
SOFTNESS = 0.5
"""A passage that scores this much less than the best has 1/e of the best's weight."""
FORWARD_SHIFT = 0.15
"""The share of the reach by which weights shift forward: a subject is named, then discussed."""
EDGE = 0.5
"""A moment ends where the smoothed weight falls below this share of its best sentence's."""
FLAT = 0.3
"""The part of a passage's weight that its sentences share by length, whatever their words."""
NAMED_SPEAKER = 4
"""The factor for the sentences of a speaker whom the query names."""
ALIKE_FRAME = 0.8
"""A moment grows over the frames that have this share of the best frame's score."""


@dataclass
class Moment:
    best: Candidate
    start: float
    end: float
    peak: float
    """The time that matches best."""
    said: list[Cue] = field(default_factory=list)
    """The sentences of the best passage that are in the moment."""
    merged: list[Candidate] = field(default_factory=list)


class Timeline:
    """The scored candidates of one video."""

    def __init__(
        self,
        candidates: Sequence[Candidate],
        words: Words,
        duration: float,
        speakers: Container[str] = (),
        *,
        explanation: bool,
    ) -> None:
        self.candidates = candidates
        self._words, self._speakers = words, speakers
        self._reach = min((EXPLANATION if explanation else REMARK) * sqrt(duration), LONGEST_REACH)
        self._passages = [each for each in candidates if each.kind == "P"]
        self._known_shares: dict[str, dict[Cue, float]] = {}

    def moment(self, best: Candidate) -> Moment:
        """Return the moment that grows from one candidate."""
        if best.kind == "P":
            return self._spoken(best)
        start, end = best.start, best.end
        if best.kind == "L3":
            start, end = self._frames_like(best)
        for channel, spot in best.spots.items():
            if best.evidence[channel] == max(best.evidence.values()):
                start, end = spot
        if (taken := best.row["timestamp"]) is not None and start <= taken < end:
            return Moment(best, start, end, taken)
        return Moment(best, start, end, (start + end) / 2)

    def _frames_like(self, best: Candidate) -> tuple[float, float]:
        """Return the span of the unbroken run of frames that match about as well as `best`."""
        start, end = best.start, best.end
        floor = ALIKE_FRAME * best.score
        frames = [each for each in self.candidates if each.kind == "L3" and each.score >= floor]
        for frame in frames:
            end = frame.end if frame.start == end else end
        for frame in reversed(frames):
            start = frame.start if frame.end == start else start
        return start, end

    def _spoken(self, best: Candidate) -> Moment:
        """Weigh the nearby sentences, smooth the weights over time, and grow while they last."""
        reach = self._reach
        near = [
            p for p in self._passages if p.start - 4 * reach <= best.middle <= p.end + 4 * reach
        ]
        weights: dict[Cue, float] = {}
        for passage in near:
            fading = abs(passage.middle - best.middle) / (2 * reach)
            weight = np.exp(min(passage.score - best.score, 0) / SOFTNESS - fading)
            for sentence, share in self._shares(passage).items():
                weights[sentence] = weights.get(sentence, 0) + weight * share
        said, own = sorted(weights), self._shares(best)
        centre = max(
            own, key=lambda s: (best.start <= s.middle <= best.end, own[s] / _length(s) ** 0.5)
        )
        starts, ends = np.array([sentence[:2] for sentence in said]).T
        middles = (starts + ends) / 2
        distances = np.abs(middles[:, None] - middles - FORWARD_SHIFT * reach) - (ends - starts) / 2
        smoothed = np.exp(-2 * np.maximum(distances, 0) / reach) @ [weights[s] for s in said]

        first = last = said.index(centre)
        kept, pause = smoothed >= EDGE * smoothed[first], max(PAUSE_SECONDS, reach / 4)
        while first and kept[first - 1] and starts[first] - ends[first - 1] < pause:
            first -= 1
        while said[last + 1 :] and kept[last + 1] and starts[last + 1] - ends[last] < pause:
            last += 1
        inside = [sentence for sentence in said[first : last + 1] if sentence in own]
        return Moment(best, said[first].start, ends[first : last + 1].max(), centre.middle, inside)

    def _shares(self, passage: Candidate) -> dict[Cue, float]:
        """Return a passage's sentences, each with its share of the match."""
        if passage.id not in self._known_shares:
            said = passage_sentences(passage.row)
            lengths = np.array(list(map(_length, said)))
            parts = FLAT * lengths / lengths.sum() + self._words.shares([s.text for s in said])
            parts *= [NAMED_SPEAKER if each.speaker in self._speakers else 1 for each in said]
            self._known_shares[passage.id] = dict(zip(said, parts / parts.sum(), strict=True))
        return self._known_shares[passage.id]


def choose(timelines: Mapping[str, Timeline], k: int) -> list[Moment]:
    """Return the best `k` moments. A candidate that lies in a better moment is merged into it."""
    ranking = (each for timeline in timelines.values() for each in timeline.candidates)
    chosen: list[Moment] = []
    by_video: dict[str, list[Moment]] = {video_id: [] for video_id in timelines}
    for candidate in sorted(ranking, key=lambda each: (-each.score, each.id)):
        if len(chosen) == k or candidate.score <= 0:
            break
        others = by_video[candidate.video_id]
        if not (existing := _moment_at(others, candidate.middle)):
            moment = timelines[candidate.video_id].moment(candidate)
            existing = _moment_at(others, moment.peak)
        if existing:
            existing.merged.append(candidate)
            continue
        moment.start = max([moment.start, *(o.end for o in others if o.end <= moment.peak)])
        moment.end = min([moment.end, *(o.start for o in others if o.start >= moment.peak)])
        others.append(moment)
        chosen.append(moment)
    return chosen


def _moment_at(moments: Sequence[Moment], time: float) -> Moment | None:
    return next((moment for moment in moments if moment.start <= time <= moment.end), None)


def _length(sentence: Cue) -> float:
    return len(sentence.text) + 20
