"""Answering without a language model: the sentences and Card lines that fit best, quoted."""

from collections.abc import Sequence

import numpy as np

from vtgraph.answer import writing
from vtgraph.answer.candidates import CandidateSpan, is_broad, videos_meant
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.lines import Entry, Line
from vtgraph.answer.reading import (
    Span,
    joined,
    outline_lines,
    read_spans,
    seen_lines,
    sentence_lines,
)
from vtgraph.answer.result import Answer
from vtgraph.cards.extractive import key_places
from vtgraph.search.channels.keywords import weigh_words
from vtgraph.store import spaces
from vtgraph.text import shorten, stems, word_count
from vtgraph.times import clock
from vtgraph.tree.ids import kind_of
from vtgraph.tree.speakers import is_anonymous
from vtgraph.tree.speech import PAUSE_SECONDS

_QUOTED, _OUTLINED = 3, 6
_LONGEST_SECONDS, _ENOUGH_WORDS = 30, 18
_NEAR_THE_PEAK = 20
_SHORT_SCREEN = 150
_PREAMBLE = "These are quotations from the videos:"
_PREAMBLE_ZH = "以下是视频中的原文引用："
_GUESS = "This option has the most words in common with the quotations, so it is only a guess."
_GUESS_ZH = "这个选项与引文重合最多，只是猜测。"


def answer(
    context: AnswerContext, candidates: Sequence[CandidateSpan], counts: Sequence[Entry]
) -> Answer:
    question = context.question
    named = [each for each in candidates if each.is_named]
    strong = [each for each in candidates if not each.is_weak and not each.is_named]
    if counts:
        lines = [row for row in counts if isinstance(row, Line)][:_QUOTED]
    elif named:
        lines = [line for candidate in named for line in _at(context, candidate)]
        if context.subject and strong:  # the time may be one that is spoken of
            lines += best_lines(context, strong[:1], context.query)
    elif is_broad(context, candidates):
        lines = _outline(context, videos_meant(context, candidates))
    else:
        # The first candidate is quoted even if only a later one is a strong match.
        quoted = dict.fromkeys([*candidates[:1], *strong]) if strong or question.options else ()
        lines = best_lines(context, list(quoted)[:_QUOTED], context.query)
    citations = writing.numbered(list(dict.fromkeys(lines)))

    parts = [f"{counts[0]}."] if counts else []
    if choice := _choose(context, lines) if question.options else None:
        parts.append(f"{choice}. {question.lettered[choice]}")
        parts.append(_GUESS_ZH if question.is_chinese else _GUESS)
    if citations and not counts:
        parts.append(_PREAMBLE_ZH if question.is_chinese else _PREAMBLE)
    for each in citations:
        place = f"{each.video} {clock(each.start)}" + f", {each.kind}" * (each.kind != "said")
        who = "" if is_anonymous(c.speaker for c in citations) else each.speaker
        place = f"{unbracketed(who)}, " * bool(who) + place
        parts.append(f"- “{unbracketed(shorten(each.text, 500))}” ({place}) [{each.number}]")
    if not parts:
        context.announce(best_lines(context, candidates[:_QUOTED], context.query))
        return writing.no_answer(context, "quotations")
    context.on_text(text := "\n".join(parts))
    return Answer(
        question=question.text,
        text=text,
        citations=citations,
        found=bool(counts or (citations and (strong or not question.options))),
        unsure=bool(choice),
        choice=choice,
        mode="quotations",
    )


def unbracketed(text: str) -> str:
    """Return a quotation in which no bracket can pass for a citation."""
    return text.translate(str.maketrans("[]", "()"))


def _at(context: AnswerContext, candidate: CandidateSpan) -> list[Line]:
    """Return what is shown and said at a time, or at a few places of a longer span."""
    video_id, start, end = candidate.span
    count = min(4, 1 + int((end - start) // _LONGEST_SECONDS))
    times = start + (np.arange(count) + 0.5) * (end - start) / count
    spans = [Span(video_id, time, time).widened(3) for time in times.tolist()]
    lines: list[Line] = []
    for span, row in zip(spans, read_spans(context.tools.graph, spans), strict=False):
        time = span.start + 3
        shown = [frame for frame in row["frames"] if frame["start"] <= time][-1:]
        seen = seen_lines(row | {"frames": shown, "events": [], "notes": []}, context.question.text)
        lines += sorted(seen, key=lambda line: line.kind != "on screen")
        lines += [joined(said)] if (said := sentence_lines(row, span)) else []
    return lines


def _outline(context: AnswerContext, video_ids: Sequence[str]) -> list[Line]:
    """Return each video's model-written outline, or else its key sentences or its captions."""
    graph, count = context.tools.graph, max(1, _OUTLINED // max(len(video_ids), 1))
    lines = []
    for video_id in video_ids:
        video = context.videos[video_id]
        whole = Span(video_id, 0, video["duration"])
        rows = [] if video["is_summarised"] else read_spans(graph, [whole])
        if said := [line for row in rows for line in sentence_lines(row, whole)]:
            lines += [said[place] for place in key_places([line.text for line in said], count)]
            continue
        outline = outline_lines(graph, video, 2)
        scenes, events = ([x for x in outline if x.kind == kind] for kind in ("scene", "event"))
        told = outline[:1] if count == 1 else scenes if scenes[1:] else events
        lines += told[:: -(-len(told) // count) or 1]
    return lines


def best_lines(
    context: AnswerContext, candidates: Sequence[CandidateSpan], text: str
) -> list[Line]:
    """Return, for each candidate, the line that best matches the text's words and its meaning."""
    graph = context.tools.graph
    spans = [
        Span(id_, max(start, peak - _NEAR_THE_PEAK), min(end, peak + _NEAR_THE_PEAK))
        for (id_, start, end), peak, *_ in candidates
    ]
    groups = []
    for candidate, span, row in zip(candidates, spans, read_spans(graph, spans), strict=False):
        said = sentence_lines(row, span)
        said = [line for line in said if line.speaker in context.speakers] or said
        seen = [part for line in seen_lines(row, text) for part in _parts(line)]
        own = [line for line in seen if line.node_id == candidate.node_id]
        is_spoken = candidate.node_id and kind_of(candidate.node_id) == "P"
        groups.append(said if is_spoken else own or said + seen)
    lines = [line for group in groups for line in group]
    if not lines:
        return []
    words = graph.transact(lambda transaction: weigh_words(transaction, text))
    texts = [line.text for line in lines]
    scores = words.shares(texts)
    if space := spaces.space_models(graph).get("text"):
        embed, model = context.tools.embed, space.model
        scores += 3 * embed.of_documents(model, texts) @ embed.of_texts("text", model, [text])[0]
    by_line = dict(zip(lines, scores.tolist(), strict=True))
    return [_completed(max(group, key=by_line.__getitem__), group) for group in groups if group]


def _parts(line: Line) -> list[Line]:
    """Split a screen full of text into its lines, so that only one of them is quoted."""
    if line.kind != "on screen" or len(line.text) <= _SHORT_SCREEN:
        return [line]
    parts = [part for part in line.text.split(" | ") if word_count(part) >= 3]
    return [line.model_copy(update={"text": part}) for part in parts] or [line]


def _completed(best: Line, group: Sequence[Line]) -> Line:
    """Return the line, extended by what is said next if it is short or a question."""
    for line in group[group.index(best) + 1 :] if best.kind == "said" else ():
        is_enough = word_count(best.text) >= _ENOUGH_WORDS and not best.text.endswith(("?", "？"))
        fits = line.start - best.end < PAUSE_SECONDS and line.end - best.start <= _LONGEST_SECONDS
        if is_enough or not fits or line.kind != "said" or line.speaker != best.speaker:
            break
        best = joined([best, line])
    return best


def _choose(context: AnswerContext, lines: Sequence[Line]) -> str:
    """Return the letter of the option that shares the most words with the lines."""
    known = set(stems(" ".join(line.text for line in lines)))
    asked = set(stems(context.question.text))
    options = {k: set(stems(text)) - asked for k, text in context.question.lettered.items()}
    return max(options, key=lambda k: len(options[k] & known) / (len(options[k]) + 0.5))
