"""From scored candidates to moments: each is grown or trimmed to fit, and no two overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf, sqrt

import numpy as np

from vtgraph.search.candidates import Candidate, VideoFacts
from vtgraph.search.request import Request
from vtgraph.search.topics import topic_span
from vtgraph.search.words import Words
from vtgraph.tree.speech import PAUSE_SECONDS, Cue, passage_sentences

EXPLANATION, REMARK = 1.7, 0.25
"""The usual seconds of an explanation and of a remark, per square root of the video's seconds."""
IN_A_LONG_VIDEO = 0.23
"""The further power of its length by which explanations grow in a video of over ten minutes."""
LONGEST_REACH = 250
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
"""With no pictures, a moment grows over frames with this share of the best score."""
ALIKE_PICTURE = 0.015
"""Otherwise it grows over those whose picture's cosine is at most this much lower."""
WRITTEN = 0.6
"""But if this share of the query is on screen, it lasts for as long as those words stay."""
NEAR_A_CUT, SHORT_SHOT = 1.5, 6
"""A moment's end moves this many seconds to meet a cut. A shot this short is taken whole."""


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
    is_weak: bool = False
    factor: float = 1

    @property
    def score(self) -> float:
        return self.best.score * self.factor


class Timeline:
    """The scored candidates of one video."""

    def __init__(
        self, candidates: Sequence[Candidate], words: Words, video: VideoFacts, request: Request
    ) -> None:
        self.candidates = candidates
        self._words, self._speakers, self._video = words, request.speakers, video
        self._request = request
        longer = max(video.duration / 600, 1) ** IN_A_LONG_VIDEO
        usual = EXPLANATION * longer if request.wants_explanation else REMARK
        self._reach = min(usual * sqrt(video.duration), LONGEST_REACH)
        self._passages = [each for each in candidates if each.kind == "P"]
        self._known_shares: dict[str, dict[Cue, float]] = {}

    def moment(self, best: Candidate) -> Moment:
        """Return the moment that grows from one candidate."""
        if best.kind == "P":
            if self._request.names_a_topic and (
                span := topic_span(best, self._passages, self._words, self._video)
            ):
                return replace(self._spoken(best), start=span[0], end=span[1])
            return self._quoted(best) or self._spoken(best)
        start, end = best.start, best.end
        if best.kind == "L3":
            start, end = on_cuts(*self._frames_like(best), self._video.cuts)
        for channel, spot in best.spots.items():
            if best.evidence[channel] == max(best.evidence.values()):
                start, end = spot
        if (taken := best.row["timestamp"]) is not None and start <= taken < end:
            return Moment(best, start, end, taken)
        return Moment(best, start, end, (start + end) / 2)

    def _frames_like(self, best: Candidate) -> tuple[float, float]:
        """Return the span of the unbroken run of frames that show what `best` does."""
        start, end = best.start, best.end
        frames = [each for each in self.candidates if each.kind == "L3"]
        written, *others = self._words.shares([each.screen for each in (best, *frames)]).tolist()

        def is_alike(frame: Candidate, has_written: float) -> bool:
            if written >= WRITTEN:
                return bool(has_written >= written - 0.01)
            if frame.picture is None or best.picture is None:
                return frame.score >= ALIKE_FRAME * best.score
            return frame.picture >= best.picture - ALIKE_PICTURE

        frames = [x for x, share in zip(frames, others, strict=True) if is_alike(x, share)]
        for frame in frames:
            end = frame.end if frame.start == end else end
        for frame in reversed(frames):
            start = frame.start if frame.end == start else start
        return start, end

    def _quoted(self, best: Candidate) -> Moment | None:
        """Return the sentences in which the query is said word for word, if it is a clause."""
        said = list(self._shares(best))
        if not self._request.may_be_a_quotation:
            return None
        if not (place := next(self._request.as_phrase.places([x.text for x in said]), None)):
            return None
        return Moment(
            best, said[place][0].start, said[place][-1].end, said[place][0].middle, said[place]
        )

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


def on_cuts(start: float, end: float, cuts: Sequence[float]) -> tuple[float, float]:
    """Return the span with its ends moved out to the cuts around it, where those are near."""
    before = cuts[place - 1] if (place := bisect_right(cuts, start)) else -inf
    after = cuts[place] if (place := bisect_left(cuts, end)) < len(cuts) else inf
    if after - before <= SHORT_SHOT:
        return before, after
    return (
        before if start - before <= NEAR_A_CUT else start,
        after if after - end <= NEAR_A_CUT else end,
    )


def _moment_at(moments: Sequence[Moment], time: float) -> Moment | None:
    return next((moment for moment in moments if moment.start <= time <= moment.end), None)


def _length(sentence: Cue) -> float:
    return len(sentence.text) + 20
