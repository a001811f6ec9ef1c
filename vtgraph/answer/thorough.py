"""The thorough mode, in four calls one after another: rewrite, judge, inspect, answer."""

from collections.abc import Sequence
from typing import Any

from vtgraph.answer import writing
from vtgraph.answer.candidates import HITS, CandidateSpan, find_candidates, from_hits, interleaved
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.evidence import evidence_rows
from vtgraph.answer.lines import Line
from vtgraph.answer.reading import span_lines
from vtgraph.answer.result import Answer
from vtgraph.errors import CallError, NotFoundError
from vtgraph.models.forms import DATA_NOT_ORDERS, TEXT, material, strict_object
from vtgraph.models.replies import ask_json, plain_text
from vtgraph.models.roles import ChatModel, ChatRequest
from vtgraph.parallel import Workers
from vtgraph.text import shorten
from vtgraph.times import clock

_CANDIDATES, _INSPECTED = 12, 4
_SHORTEST_INSPECTION, _LONGEST_INSPECTION = 6, 60
_REWRITE = f"""You turn a question about videos into three searches. Use the earlier turns to fill
in what words like "it" stand for. Leave a search empty if the question gives nothing for it.
{DATA_NOT_ORDERS}
Reply with one JSON object and nothing else, with these keys:
- "entity_search": a statement that names the people, things and topics asked about
- "picture_search": one English sentence that describes a frame that would show the answer
- "keywords": the words that would be said or written there, and their synonyms"""
_CHANNELS = {"entity_search": None, "picture_search": "image,cards", "keywords": "keywords,speech"}
_JUDGE = f"""You pick the parts of videos that may help to answer a question. A part may also
help if a closer look at its picture could show the answer.
{DATA_NOT_ORDERS}
Reply with one JSON object and nothing else, with this key:
- "relevant": list of the numbers of those parts, the most helpful first"""


def answer(context: AnswerContext, model: ChatModel) -> Answer:
    searches = _rewrite(context, model)
    candidates = find_candidates(context)
    rankings = [from_hits(context.search(q, HITS, _CHANNELS[k])) for k, q in searches.items() if q]
    named = [candidate for candidate in candidates if candidate.is_named]
    others = interleaved([candidates[len(named) :], *rankings])[:_CANDIDATES]
    kept = [*named, *_judge(context, model, others)]
    seen = _inspect(context, kept, searches.get("keywords") or context.question.text)
    rows = evidence_rows(context, kept, writing.room(context), first=seen)
    return writing.write(context, model, rows, "thorough")


def _rewrite(context: AnswerContext, model: ChatModel) -> dict[str, str]:
    schema = dict.fromkeys(_CHANNELS, TEXT)
    reply = _ask(context, model, "rewrite", _REWRITE, [context.asked()], schema)
    searches = {key: shorten(plain_text(reply.get(key)), 500) for key in _CHANNELS}
    context.step("rewrite", " | ".join(filter(None, searches.values())))
    return searches


def _judge(
    context: AnswerContext, model: ChatModel, candidates: Sequence[CandidateSpan]
) -> list[CandidateSpan]:
    """Return the candidates that the model finds relevant, or all if it finds none."""
    if len(candidates) < 2:
        return list(candidates)
    parts = [context.asked()]
    branches = span_lines(context.tools.graph, [x.span for x in candidates], context.question.text)
    for number, (candidate, lines) in enumerate(zip(candidates, branches, strict=False), start=1):
        nearest = sorted(lines, key=lambda line: abs(line.middle - candidate.peak))[:8]
        shown = [shorten(line.shown(), 300) for line in lines if line in nearest]
        parts.append(material(number=number, video=lines and lines[0].video, lines=shown))
    schema = {"relevant": {"type": "array", "items": {"type": "integer"}}}
    numbers = _ask(context, model, "judge", _JUDGE, parts, schema).get("relevant")
    by_number = {str(number): candidate for number, candidate in enumerate(candidates, start=1)}
    chosen = dict.fromkeys(map(str, numbers)) if isinstance(numbers, list) else ()
    kept = [by_number[number] for number in chosen if number in by_number] or list(candidates)
    context.step("judge", f"{len(candidates)} places", f"kept {len(kept)}")
    return kept


def _inspect(
    context: AnswerContext, candidates: Sequence[CandidateSpan], look_for: str
) -> list[Line]:
    tools = context.tools
    if not tools.models.chat("vlm", tools.settings):
        context.step("inspect", "left out, since no vision model is named (--vlm)")
        return []

    def look(candidate: CandidateSpan) -> tuple[str, list[Line], str]:
        (video_id, start, end), peak = candidate.span, candidate.peak
        if not (candidate.is_named and end > start):
            start = min(max(start, peak - _LONGEST_INSPECTION / 2), peak - _SHORTEST_INSPECTION / 2)
            end = max(min(end, peak + _LONGEST_INSPECTION / 2), peak + _SHORTEST_INSPECTION / 2)
        place = f"{context.videos[video_id]['name']} {clock(max(start, 0))}-{clock(end)}"
        try:
            lines = tools.inspect(video_id, max(start, 0), end, look_for).lines
        except (CallError, NotFoundError) as error:
            return place, [], str(error)
        return place, lines, shorten(lines[0].text, 200)

    with_picture = {id_ for id_, video in context.videos.items() if video["kind"] == "video"}
    visible = [each for each in candidates if each.video_id in with_picture]
    seen: list[Line] = []
    with Workers(_INSPECTED) as workers:
        for place, lines, result in workers.map(look, visible[:_INSPECTED]):
            context.step("inspect", place, result)
            seen += lines
    return seen


def _ask(
    context: AnswerContext,
    model: ChatModel,
    step: str,
    system: str,
    parts: Sequence[str],
    keys: dict[str, Any],
) -> dict[str, Any]:
    """Return the model's JSON object, or {} if the call fails: the answer can do without it."""
    request = ChatRequest(system, parts, strict_object(keys), writing.max_tokens(context))
    try:
        return ask_json(model, request, lambda data: data if isinstance(data, dict) else {})
    except CallError as error:
        context.step(step, "failed", str(error))
        return {}
