"""The thorough mode, in four calls one after another: rewrite, judge, inspect, answer."""

from collections.abc import Sequence
from typing import Any

from vtgraph.answer import writing
from vtgraph.answer.candidates import HITS, CandidateSpan, find_leads, interleaved, leads_from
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
_SHORTEST_LOOK, _LONGEST_LOOK = 6, 60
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


def answer(inquiry: AnswerContext, model: ChatModel) -> Answer:
    searches = _rewrite(inquiry, model)
    leads = find_leads(inquiry)
    rankings = [leads_from(inquiry.search(q, HITS, _CHANNELS[k])) for k, q in searches.items() if q]
    named = [lead for lead in leads if lead.is_named]
    others = interleaved([leads[len(named) :], *rankings])[:_CANDIDATES]
    kept = [*named, *_judge(inquiry, model, others)]
    seen = _inspect(inquiry, kept, searches.get("keywords") or inquiry.question.text)
    rows = evidence_rows(inquiry, kept, writing.room(inquiry), first=seen)
    return writing.write(inquiry, model, rows, "thorough")


def _rewrite(inquiry: AnswerContext, model: ChatModel) -> dict[str, str]:
    schema = dict.fromkeys(_CHANNELS, TEXT)
    reply = _ask(inquiry, model, "rewrite", _REWRITE, [inquiry.asked()], schema)
    searches = {key: shorten(plain_text(reply.get(key)), 500) for key in _CHANNELS}
    inquiry.step("rewrite", " | ".join(filter(None, searches.values())))
    return searches


def _judge(
    inquiry: AnswerContext, model: ChatModel, leads: Sequence[CandidateSpan]
) -> list[CandidateSpan]:
    if len(leads) < 2:
        return list(leads)
    parts = [inquiry.asked()]
    branches = span_lines(inquiry.tools.graph, [x.span for x in leads], inquiry.question.text)
    for number, (lead, lines) in enumerate(zip(leads, branches, strict=False), start=1):
        nearest = sorted(lines, key=lambda line: abs(line.middle - lead.peak))[:8]
        shown = [shorten(line.shown(), 300) for line in lines if line in nearest]
        parts.append(material(number=number, video=lines and lines[0].video, lines=shown))
    schema = {"relevant": {"type": "array", "items": {"type": "integer"}}}
    numbers = _ask(inquiry, model, "judge", _JUDGE, parts, schema).get("relevant")
    by_number = {str(number): lead for number, lead in enumerate(leads, start=1)}
    chosen = dict.fromkeys(map(str, numbers)) if isinstance(numbers, list) else ()
    kept = [by_number[number] for number in chosen if number in by_number] or list(leads)
    inquiry.step("judge", f"{len(leads)} places", f"kept {len(kept)}")
    return kept


def _inspect(inquiry: AnswerContext, leads: Sequence[CandidateSpan], look_for: str) -> list[Line]:
    tools = inquiry.tools
    if not tools.models.chat("vlm", tools.settings):
        inquiry.step("inspect", "left out, since no vision model is named (--vlm)")
        return []

    def look(lead: CandidateSpan) -> tuple[str, list[Line], str]:
        video_id, start, end = lead.span
        if not (lead.is_named and end > start):
            start = min(max(start, lead.peak - _LONGEST_LOOK / 2), lead.peak - _SHORTEST_LOOK / 2)
            end = max(min(end, lead.peak + _LONGEST_LOOK / 2), lead.peak + _SHORTEST_LOOK / 2)
        place = f"{inquiry.videos[video_id]['name']} {clock(max(start, 0))}-{clock(end)}"
        try:
            lines = tools.inspect(video_id, max(start, 0), end, look_for).lines
        except (CallError, NotFoundError) as error:
            return place, [], str(error)
        return place, lines, shorten(lines[0].text, 200)

    visible = [x for x in leads if inquiry.videos.get(x.span.video_id, {}).get("kind") == "video"]
    seen: list[Line] = []
    with Workers(_INSPECTED) as workers:
        for place, lines, result in workers.map(look, visible[:_INSPECTED]):
            inquiry.step("inspect", place, result)
            seen += lines
    return seen


def _ask(
    inquiry: AnswerContext,
    model: ChatModel,
    stage: str,
    system: str,
    parts: Sequence[str],
    keys: dict[str, Any],
) -> dict[str, Any]:
    """An answer can do without these stages, so one that fails gives nothing."""
    request = ChatRequest(system, parts, strict_object(keys), writing.max_tokens(inquiry))
    try:
        return ask_json(model, request, lambda data: data if isinstance(data, dict) else {})
    except CallError as error:
        inquiry.step(stage, "failed", str(error))
        return {}
