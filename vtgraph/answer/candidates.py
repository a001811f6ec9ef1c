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
    """A place to look."""

    span: Span
    peak: float
    is_named: bool = False
    """By the question's own words, as a time."""
    is_weak: bool = False
    node_id: str | None = None
    """The node that matched."""


def leads_from(hits: Iterable[Hit]) -> list[CandidateSpan]:
    return [
        CandidateSpan(Span(h.video_id, h.start, h.end), h.peak, False, h.weak, h.node_ids[0])
        for h in hits
    ]


def interleaved(rankings: Iterable[Sequence[CandidateSpan]]) -> list[CandidateSpan]:
    """The best of each, then the second best, leaving out what an earlier one covers."""
    leads: list[CandidateSpan] = []
    for lead in filter(None, chain(*zip_longest(*rankings))):
        if not any(
            other.span.video_id == lead.span.video_id
            and other.span.start <= lead.peak <= other.span.end
            for other in leads
        ):
            leads.append(lead)
    return leads


def find_leads(inquiry: AnswerContext) -> list[CandidateSpan]:
    """The times that the question names, then its hits. A follow-up also looks where it follows."""
    question, after = inquiry.question, inquiry.after
    queries = [question.text] if inquiry.subject or not question.names_a_time else []
    if question.options:
        queries.append(" ".join([question.text, *question.options]))
    if after and queries:
        queries.append(f"{after.question} {question.text}")
    rankings = [leads_from(inquiry.search(query, HITS)) for query in queries]
    if after:
        cited = [c for c in after.citations if c.video_id in inquiry.videos][:3]
        rankings.append([CandidateSpan(Span(c.video_id, c.start, c.end), c.middle) for c in cited])
    leads = interleaved(rankings)
    named = [
        CandidateSpan(Span(video_id, start, end), start, is_named=True)
        for video_id in (videos_meant(inquiry, leads) if question.names_a_time else ())
        for start, end in question.times(inquiry.videos[video_id]["duration"])
    ]
    found = [lead for lead in (*named, *leads) if lead.span.video_id in inquiry.videos]
    places = (f"{inquiry.videos[x.span.video_id]['name']} {clock(x.peak)}" for x in found[:4])
    inquiry.step("search", question.text, f"{len(found)} places: {', '.join(places)}")
    return found


def videos_meant(inquiry: AnswerContext, leads: Sequence[CandidateSpan]) -> list[str]:
    """Those that the question names or follows up on, or else that it matches."""
    question = inquiry.question
    able = [
        video_id
        for video_id, video in inquiry.videos.items()
        if not question.names_a_time or question.times(video["duration"])
    ]
    cited = [citation.video_id for citation in inquiry.after.citations] if inquiry.after else []
    matched = [lead.span.video_id for lead in leads if not lead.is_weak and inquiry.subject]
    if inquiry.named_videos:
        return list(inquiry.named_videos)
    for hinted in (cited, matched):
        if meant := [video_id for video_id in dict.fromkeys(hinted) if video_id in able]:
            return meant[:_VIDEOS_MEANT]
    if question.names_a_time and len(able) > _VIDEOS_MEANT:
        if not inquiry.subject:
            raise UsageError(
                f"{len(able)} videos have that time. Name one in the question, or with --video."
            )
        return [v for v in dict.fromkeys(x.span.video_id for x in leads) if v in able][
            :_VIDEOS_MEANT
        ]
    return able[:_VIDEOS_OUTLINED]
