"""Answers that code puts together from the graph, since no model could better them."""

import re
from collections.abc import Sequence
from typing import Any

from vtgraph.answer import quotations, writing
from vtgraph.answer.candidates import CandidateSpan, from_hits
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.counting import count
from vtgraph.answer.lines import Line
from vtgraph.answer.question import Question
from vtgraph.answer.reading import outline_lines
from vtgraph.answer.result import Answer, Mode
from vtgraph.text import script, stems
from vtgraph.times import clock
from vtgraph.tree.speech import Cue, sentences

_HITS, _EXPLAINS, _IN_PASSING = 40, 0.6, 60
"""The hits looked at, the share of the best score that counts as explaining, and seconds."""
_TO_LOOK_AT = 5
_CANNOT_MEASURE = (
    "vtgraph cannot tell: it does not count or measure things in pictures. Look at these moments:",
    "vtgraph 无法判断：它不会清点或测量画面中的东西。请看这些片段：",
)


def summary(context: AnswerContext, video_ids: Sequence[str], mode: Mode) -> Answer | None:
    """Return the overviews that a model wrote of the videos, or None if there are none to give."""
    videos = [context.videos[id_] for id_ in sorted(video_ids, key=lambda v: _order(context, v))]
    told = " ".join(video["overview"] or "" for video in videos)
    is_written = any(video["is_summarised"] for video in videos)
    if not videos[1:] and (not is_written or script(told) != script(context.question.text)):
        return None
    parts: list[tuple[str, Line]] = []
    for video in videos:
        if not (lines := outline_lines(context.tools.graph, video, 1)):
            continue
        if videos[1:]:
            first = sentences([Cue(0, 0, video["overview"] or lines[0].text)])[0].text
            parts.append((f"- {video['name']}: {first}", lines[0]))
        else:
            parts.append((video["overview"] or lines[0].text, lines[0]))
            parts += [(f"- {clock(line.start)} {line.text}", line) for line in lines[1:]]
    is_cut = len(videos) > 1 and len(videos) < len(context.videos) and not context.subject
    last = f"These are {len(videos)} of the {len(context.videos)} videos."
    return cited_answer(context, parts, mode, last * is_cut * (not context.named_videos))


def first_explained(context: AnswerContext, mode: Mode) -> Answer:
    """Return the earliest place that dwells on the subject, and any mention before it."""
    subject = context.subject or Question(context.topic).subject()
    wanted, query = (
        set(stems(" ".join(subject))),
        " ".join(subject) if context.subject else context.topic,
    )
    hits = [hit for hit in context.search(query, _HITS) if not hit.weak] if subject else []
    hits = [hit for hit in hits if wanted <= set(stems(hit.text))] or hits
    context.step("search", query, f"{len(hits)} places")
    explaining = [hit for hit in hits if hit.score >= _EXPLAINS * hits[0].score]
    explaining.sort(key=lambda hit: (_order(context, hit.video_id), hit.start))
    if not (lines := quotations.best_lines(context, from_hits(explaining[:1]), query)):
        return writing.no_answer(context, mode)

    def place(line: Line) -> tuple[Any, float]:
        return _order(context, line.video_id), line.start

    def told(words: str, line: Line) -> tuple[str, Line]:
        return f"{words} {line.video} {clock(line.start)}: “{line.text}”", line

    is_chinese = context.question.is_chinese
    parts = [told("最早的讲解在" if is_chinese else "It is first explained in", lines[0])]
    counts = count(context.tools.graph, " ".join(subject), context.video_ids)
    first = min((line for each in counts for line in each.places), key=place, default=None)
    if first and (place(first)[0], first.start + _IN_PASSING) < place(lines[0]):
        parts.append(told("更早提到过：" if is_chinese else "It comes up before that in", first))
    is_undated = any(not context.videos[hit.video_id]["recorded"] for hit in hits)
    by_name = is_undated and len({hit.video_id for hit in hits}) > 1
    return cited_answer(
        context, parts, mode, "Videos with no date are in their names' order." * by_name
    )


def cannot_measure(
    context: AnswerContext, candidates: Sequence[CandidateSpan], mode: Mode
) -> Answer | None:
    """Return the places to look at, if only the pictures could tell the number asked for."""
    strong = [each for each in candidates if not each.is_weak] or candidates
    if not (strong and strong[0].is_seen):
        return None
    seen = [x for x in strong if x.is_seen and x.video_id == strong[0].video_id][:_TO_LOOK_AT]
    context.step("cannot tell", "only the pictures could")
    context.on_text(opening := _CANNOT_MEASURE[context.question.is_chinese] + "\n")
    lines = sorted(quotations.best_lines(context, seen, context.query), key=lambda x: x.start)
    parts = [(f"- {line.video} {clock(line.start)}: {line.text}", line) for line in lines]
    found = cited_answer(context, parts, mode)
    return found.model_copy(update={"text": opening + found.text, "found": False, "unsure": True})


def _order(context: AnswerContext, video_id: str) -> tuple[Any, ...]:
    """Return a key that sorts by date and then by name, with lecture 2 before lecture 10."""
    video = context.videos[video_id]
    name = re.sub(r"\d+", lambda number: number[0].zfill(20), video["name"].casefold())
    return not video["recorded"], str(video["recorded"]), name


def cited_answer(
    context: AnswerContext, parts: Sequence[tuple[str, Line]], mode: Mode, remark: str = ""
) -> Answer:
    """Return an answer with a line for each part, which cites its evidence."""
    if not parts:
        return writing.no_answer(context, mode)
    cited = [f"{quotations.unbracketed(text)} [{n}]" for n, (text, _) in enumerate(parts, start=1)]
    context.on_text(text := "\n".join([*cited, remark]).strip())
    citations = writing.numbered([line for _, line in parts])
    return Answer(question=context.question.text, text=text, citations=citations, mode=mode)
