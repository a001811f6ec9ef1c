"""Where to look for an answer: the times that a question names, and its hits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from vtgraph.answer.context import AnswerContext
from vtgraph.answer.reading import Span
from vtgraph.cards.extractive import QUOTATION
from vtgraph.errors import UsageError
from vtgraph.search.hits import Hit
from vtgraph.store.speakers import list_speakers
from vtgraph.text import stems
from vtgraph.times import clock
from vtgraph.tree.ids import kind_of

HITS = 8
_VIDEOS_MEANT, _VIDEOS_OUTLINED = 3, 60
_READ_ON = 45
"""The seconds after what the last answer cited, in which a follow-up is often answered."""
_SPEAKING = "presentation present talk say speak contribute mention view opinion"
_VIDEO = "(?:video|talk|lecture|meeting|film|clip|recording)"
_THAT_VIDEO = re.compile(rf"(?i)\b(?:this|that) (?:whole |entire )?{_VIDEO}\b|[这那]个视频")
_WHOLE = re.compile(rf"(?i)\b(?:{_VIDEO}s?|course|series)\b")
_A_CHAPTER = re.compile(r"(?i)\b(?:the|this|that) chapter\b")


class CandidateSpan(NamedTuple):
    span: Span
    peak: float
    is_named: bool = False
    """True if the question names this time."""
    is_weak: bool = False
    node_id: str | None = None
    """The node that matched."""
    is_seen: bool = False
    """True if a picture matched, and no words that are said or written."""

    @property
    def video_id(self) -> str:
        return self.span.video_id


def from_hits(hits: Iterable[Hit]) -> list[CandidateSpan]:
    return [
        CandidateSpan(
            Span(h.video_id, h.start, h.end), h.peak, False, h.weak, h.node_ids[0], _is_seen(h)
        )
        for h in hits
    ]


def _is_seen(hit: Hit) -> bool:
    is_pictured = {"image", "motion"} & set(hit.channels) and kind_of(hit.node_ids[0]) != "P"
    return bool(is_pictured) and "On screen:" not in hit.text and QUOTATION not in hit.text


def interleaved(rankings: Iterable[Sequence[CandidateSpan]]) -> list[CandidateSpan]:
    """Return the first of each ranking, then the second, less those that earlier ones cover."""
    kept: list[CandidateSpan] = []
    for new in filter(None, chain(*zip_longest(*rankings))):
        spans = (other.span for other in kept if other.video_id == new.video_id)
        if not any(span.start <= new.peak <= span.end for span in spans):
            kept.append(new)
    return kept


def find_candidates(context: AnswerContext) -> list[CandidateSpan]:
    """Return the times and the chapter that the question names, and then its hits."""
    question = context.question
    candidates = interleaved(_rankings(context))
    named = [
        CandidateSpan(Span(video_id, start, end), start, is_named=True)
        for video_id in (videos_meant(context, candidates) if question.names_a_time else ())
        for start, end in question.times(context.videos[video_id]["duration"])
    ]
    named += _chapter(context, candidates)
    named = named or _longest_turns(context)
    found = [each for each in (*named, *candidates) if each.video_id in context.videos]
    context.is_weak = all(each.is_weak for each in found) and not is_broad(context, found)
    places = (f"{context.videos[x.video_id]['name']} {clock(x.peak)}" for x in found[:4])
    context.step("search", question.text, f"{len(found)} places: {', '.join(places)}")
    return found


def _rankings(context: AnswerContext) -> Iterator[list[CandidateSpan]]:
    question, after = context.question, context.after
    cited = [c for c in after.citations if c.video_id in context.videos][:3] if after else []
    if context.topic:
        # A follow-up is first looked for in the videos that gave the last answer.
        within = list(context.named_videos) or sorted({each.video_id for each in cited})
        if not question.points_back:
            own = from_hits(context.search(question.text, HITS, within=within))
            if all(each.is_weak for each in own):
                own = from_hits(context.search(question.text, HITS))
            yield (own := [each for each in own if not each.is_weak])
            if own and not any(each.video_id in within for each in own):
                return
        else:
            yield [CandidateSpan(Span(c.video_id, c.start, c.end + _READ_ON), c.end) for c in cited]
        yield from_hits(context.search(context.query, HITS, within=within))
    elif context.subject or not (question.names_a_time or question.wants_summary):
        each_video = [[id_] for id_ in context.named_videos] or [[]]
        yield from (from_hits(context.search(question.text, HITS, within=v)) for v in each_video)
    if question.options:
        yield from_hits(context.search(" ".join([question.text, *question.options]), HITS))


def _chapter(context: AnswerContext, candidates: Sequence[CandidateSpan]) -> list[CandidateSpan]:
    """Return the chapter that the question numbers, or that it asks to have summarised."""
    question, strong = context.question, [each for each in candidates if not each.is_weak]
    place, time = question.chapter, None
    if place is not None:
        if (video_ids := videos_meant(context, candidates, may_follow=True))[1:]:
            raise UsageError("Say whose chapter: name a video in the question, or with --video.")
    elif question.wants_summary and _A_CHAPTER.search(question.text):
        cited = context.after.citations if context.after else ()
        near = [(x.video_id, x.peak) for x in strong] + [(c.video_id, c.middle) for c in cited]
        video_ids, time = ([near[0][0]], near[0][1]) if near else ([], None)
    else:
        return []
    found = []
    for video_id in filter(context.videos.get, video_ids):
        scenes = context.tools.graph.run("tools.outline", video_id=video_id, depth=1)
        if time is not None:
            place = sum(scene["start"] <= time for scene in scenes) - 1
        if place is None or not scenes or place >= len(scenes):
            raise UsageError(f"{context.videos[video_id]['name']} has {len(scenes)} chapter(s).")
        span = Span(video_id, scenes[place]["start"], scenes[place]["end"])
        found.append(CandidateSpan(span, span.start, True, node_id=scenes[place]["id"]))
    return found


def _longest_turns(context: AnswerContext) -> list[CandidateSpan]:
    """Return where a speaker talks longest, if the question asks only what they say."""
    names = stems(" ".join([*context.speakers, _SPEAKING]))
    if not context.speakers or set(stems(" ".join(context.subject))) - set(names):
        return []
    found = (
        s
        for s in list_speakers(context.tools.graph, context.video_ids)
        if s.name in context.speakers
    )
    return [
        CandidateSpan(Span(each.video_id, each.start, each.end).widened(_READ_ON), each.start, True)
        for each in sorted(found, key=lambda each: -each.seconds)[:_VIDEOS_MEANT]
    ]


def is_broad(context: AnswerContext, candidates: Sequence[CandidateSpan]) -> bool:
    """True if the question is about whole videos, and not about anything in them."""
    question = context.question
    compares = question.wants_comparison and not context.topic and len(context.videos) > 1
    if any(each.is_named for each in candidates) or not (question.wants_summary or compares):
        return False
    return not context.subject or bool(question.wants_summary and _labelled(context))


def _labelled(context: AnswerContext) -> list[str]:
    """Return the videos whose names or tags have all of the subject, as a course's do."""
    wanted = set(stems(" ".join(context.subject)))
    labels = {
        id_: re.sub(r"[\W_]", " ", " ".join([video["name"], *(video["tags"] or ())]))
        for id_, video in context.videos.items()
    }
    found = [id_ for id_, label in labels.items() if wanted and wanted <= set(stems(label))]
    return found if found[1:] or _WHOLE.search(context.question.text) else []


def videos_meant(
    context: AnswerContext, candidates: Sequence[CandidateSpan], *, may_follow: bool = False
) -> list[str]:
    """Return the videos that the question names or follows up on, or else those that it matches."""
    if context.named_videos:
        return list(context.named_videos)
    question = context.question
    if question.wants_summary and (labelled := _labelled(context)):
        return labelled[:_VIDEOS_OUTLINED]
    long_enough = [
        video_id
        for video_id, video in context.videos.items()
        if not question.names_a_time or question.times(video["duration"])
    ]

    def first_of(video_ids: Iterable[str]) -> list[str]:
        return [id_ for id_ in dict.fromkeys(video_ids) if id_ in long_enough][:_VIDEOS_MEANT]

    # A summary is of all that is in scope, unless it asks for "that video".
    follows = may_follow or question.names_a_time or _THAT_VIDEO.search(question.text)
    cited = [c.video_id for c in context.after.citations] if context.after and follows else []
    matched = [each.video_id for each in candidates if not each.is_weak and context.subject]
    if meant := first_of(cited) or first_of(matched):
        return meant
    if not question.names_a_time or (count := len(long_enough)) <= _VIDEOS_MEANT:
        return long_enough[:_VIDEOS_OUTLINED]
    if context.subject:
        return first_of(each.video_id for each in candidates)
    raise UsageError(f"{count} videos have that time. Name one in the question, or with --video.")
