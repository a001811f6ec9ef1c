"""Asking a model what facts a question needs, looking them up, and checking each in its source.

The look-up is never shown the question or its options, so it has no answer to copy.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched
from typing import NamedTuple

from vtgraph.answer.candidates import CandidateSpan, find_candidates, from_hits, interleaved
from vtgraph.answer.context import AnswerContext
from vtgraph.answer.inspection import frames_of
from vtgraph.answer.reading import Span, span_lines, speech_in
from vtgraph.cards.support import Sources
from vtgraph.entities.names import LONGEST
from vtgraph.errors import NotFoundError
from vtgraph.models.forms import DATA_NOT_ORDERS, TEXT, jpeg, material
from vtgraph.models.replies import ask_list, plain_text
from vtgraph.models.roles import ChatModel, TooManyImages
from vtgraph.text import shorten

CATEGORIES = ("name", "place", "object", "number", "date", "on_screen_text")
_SEEN = ("place", "object")
"""The categories that may come from a picture alone. All others must be in speech or OCR text."""
_NEEDS, _FACTS, _SPANS, _FRAMES, _LINES = 3, 4, 3, 2, 15
"""The most needs per question, facts per call, spans per need, and frames and lines per span."""
_CARD_LINES, _LONGEST_TEXT, _MARGIN, _REPLY_TOKENS = 60, 200, 3, 2000

_NAME_NEEDS = f"""You list the facts that a question about a video needs and its index cards lack.
Do not answer the question. Name what to look for, never its value: "the speaker's name".
Leave out what the cards say already, and whatever is not a plain fact of one of the categories.
{DATA_NOT_ORDERS}
Reply with one JSON object and nothing else, with this key:
- "needs": list of up to {_NEEDS}, or an empty one:
  - "category": one of {", ".join(CATEGORIES)}
  - "look_for": a few words, in the language of the cards"""
_LOOK_UP = f"""You look up one fact in numbered sources from a video: lines of speech, and frames.
Report only what a source itself says or shows, in its own words. Never infer, count up or guess.
{DATA_NOT_ORDERS}
Reply with one JSON object and nothing else, with this key:
- "facts": list of up to {_FACTS}, or an empty one if the sources do not have it:
  - "value": the fact in a few words
  - "source": the number of the source that has it"""


class Fact(NamedTuple):
    category: str
    value: str
    span: Span
    field: str
    """The Card field that gets the value: the event's `entities`, or a field of the frame."""


class _Source(NamedTuple):
    span: Span
    lines: list[str]
    is_speech: bool
    image: bytes | None = None


def find_facts(
    context: AnswerContext, llm: ChatModel, vlm: ChatModel | None
) -> Iterator[Fact | str]:
    """Yield each fact that was found and, as a string, each value that its source does not have."""
    candidates = find_candidates(context)
    spans = [candidate.span for candidate in candidates]
    lines = (line for each in span_lines(context.tools.graph, spans) for line in each)
    cards = dict.fromkeys(shorten(line.shown(), 400) for line in lines if line.kind != "said")
    parts = [context.asked(), material(cards=list(cards)[:_CARD_LINES])]
    form = {"category": {"type": "string", "enum": list(CATEGORIES)}, "look_for": TEXT}
    limit = context.tools.settings.max_tokens or _REPLY_TOKENS
    for need in ask_list(llm, _NAME_NEEDS, parts, "needs", form, limit)[:_NEEDS]:
        category = "_".join(plain_text(need.get("category")).lower().replace("-", " ").split())
        category, wanted = category.removesuffix("s"), plain_text(need.get("look_for"))[:300]
        if category in CATEGORIES and wanted:
            places = interleaved([candidates, from_hits(context.search(wanted, _SPANS))])[:_SPANS]
            sources = list(_sources(context, places, with_images=bool(vlm)))
            yield from _look_up(context, vlm or llm, category, wanted, sources) if sources else ()


def _sources(
    context: AnswerContext, candidates: Sequence[CandidateSpan], *, with_images: bool
) -> Iterator[_Source]:
    tools, side = context.tools, context.tools.settings.image_side
    for candidate in candidates:
        video_id, start, end = candidate.span
        duration = context.videos[video_id]["duration"]
        span = Span(video_id, max(start - _MARGIN, 0), min(end + _MARGIN, duration))
        said = speech_in(tools.graph, span) if tools.settings.speech_in_prompts else []
        for line in sorted(said, key=lambda line: abs(line.middle - candidate.peak))[:_LINES]:
            yield _Source(Span(video_id, line.start, line.end), [line.labelled], is_speech=True)
        with suppress(NotFoundError):  # the span has no picture
            for time, image in frames_of(tools.graph, tools.store, span, _FRAMES, 1920):
                shown = jpeg(image, side) if with_images else None
                read = tools.models.get("reader", tools.settings).read(image)
                yield _Source(Span(video_id, time, time), read, is_speech=False, image=shown)


def _look_up(
    context: AnswerContext, model: ChatModel, category: str, wanted: str, sources: list[_Source]
) -> Iterator[Fact | str]:
    sources.sort(key=lambda source: source.span)
    parts: list[str | bytes] = [material(look_for=wanted, category=category)]
    for number, source in enumerate(sources, start=1):
        words = shorten(" | ".join(source.lines), 2000)
        kind = "said" if source.is_speech else "on_screen"
        parts.append(material(source=number, **{kind: words}))
        parts += [source.image] if source.image else []
    numbered = {str(number): source for number, source in enumerate(sources, start=1)}
    form = {"value": TEXT, "source": {"type": "integer"}}
    try:
        limit = context.tools.settings.max_tokens or _REPLY_TOKENS
        facts = ask_list(model, _LOOK_UP, parts, "facts", form, limit)
    except TooManyImages as error:
        first, *others = batched((source for source in sources if source.image), error.limit)
        for group in ([*first, *(source for source in sources if not source.image)], *others):
            yield from _look_up(context, model, category, wanted, list(group))
        return
    for fact in facts[:_FACTS]:
        value, cited = plain_text(fact.get("value")), numbered.get(str(fact.get("source")))
        if cited and (field := _field(category, value, cited)):
            yield Fact(category, value, cited.span, field)
        elif value:
            yield value


def _field(category: str, value: str, source: _Source) -> str | None:
    """Return the Card field for the value, or None if the source does not have the value."""
    words, is_text = Sources([source.lines]), category == "on_screen_text"
    if not any(map(str.isalnum, value)) or len(value) > (_LONGEST_TEXT if is_text else LONGEST):
        return None
    if source.is_speech:
        return "entities" if not is_text and words.name(value, whole=True) else None
    if category in _SEEN and source.image:
        return "visible_entities"
    return "visible_text" if words.quote(value) else None
