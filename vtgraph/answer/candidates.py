"""Where to look for an answer: the times that a question names, and its hits."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from vtgraph.answer.context import AnswerContext
from vtgraph.answer.reading import Span
from vtgraph.errors import UsageError
from vtgraph.search.hits import Hit
from vtgraph.times import clock

HITS = 8
_VIDEOS_MEANT, _VIDEOS_OUTLINED = 3, 30


class CandidateSpan(NamedTuple):
    span: Span
    peak: float
    is_named: bool = False
    """True if the question names this time."""
    is_weak: bool = False
    node_id: str | None = None
    """The node that matched."""

    @property
    def video_id(self) -> str:
        return self.span.video_id


def from_hits(hits: Iterable[Hit]) -> list[CandidateSpan]:
    return [
        CandidateSpan(Span(h.video_id, h.start, h.end), h.peak, False, h.weak, h.node_ids[0])
        for h in hits
    ]


def interleaved(rankings: Iterable[Sequence[CandidateSpan]]) -> list[CandidateSpan]:
    """Return the first of each ranking, then the second, less those that earlier ones cover."""
    kept: list[CandidateSpan] = []
    for new in filter(None, chain(*zip_longest(*rankings))):
        spans = (other.span for other in kept if other.video_id == new.video_id)
        if not any(span.start <= new.peak <= span.end for span in spans):
            kept.append(new)
    return kept


def find_candidates(context: AnswerContext) -> list[CandidateSpan]:
    """Return the times that the question names, its hits, and what the last answer cited."""
    question, after = context.question, context.after
    queries = [question.text] if context.subject or not question.names_a_time else []
    if question.options:
        queries.append(" ".join([question.text, *question.options]))
    if after and queries:
        queries.append(f"{after.question} {question.text}")
    rankings = [from_hits(context.search(query, HITS)) for query in queries]
    if after:
        cited = [c for c in after.citations if c.video_id in context.videos][:3]
        rankings.append([CandidateSpan(Span(c.video_id, c.start, c.end), c.middle) for c in cited])
    candidates = interleaved(rankings)
    named = [
        CandidateSpan(Span(video_id, start, end), start, is_named=True)
        for video_id in (videos_meant(context, candidates) if question.names_a_time else ())
        for start, end in question.times(context.videos[video_id]["duration"])
    ]
    found = [each for each in (*named, *candidates) if each.video_id in context.videos]
    places = (f"{context.videos[x.video_id]['name']} {clock(x.peak)}" for x in found[:4])
    context.step("search", question.text, f"{len(found)} places: {', '.join(places)}")
    return found


def videos_meant(context: AnswerContext, candidates: Sequence[CandidateSpan]) -> list[str]:
    """Return the videos that the question names or follows up on, or else those that it matches."""
    if context.named_videos:
        return list(context.named_videos)
    question = context.question
    long_enough = [
        video_id
        for video_id, video in context.videos.items()
        if not question.names_a_time or question.times(video["duration"])
    ]

    def first_of(video_ids: Iterable[str]) -> list[str]:
        return [id_ for id_ in dict.fromkeys(video_ids) if id_ in long_enough][:_VIDEOS_MEANT]

    cited = [citation.video_id for citation in context.after.citations] if context.after else []
    matched = [each.video_id for each in candidates if not each.is_weak and context.subject]
    if meant := first_of(cited) or first_of(matched):
        return meant
    if not question.names_a_time or (count := len(long_enough)) <= _VIDEOS_MEANT:
        return long_enough[:_VIDEOS_OUTLINED]
    if context.subject:
        return first_of(each.video_id for each in candidates)
    raise UsageError(f"{count} videos have that time. Name one in the question, or with --video.")
