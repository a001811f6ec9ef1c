"""Spans and outlines of videos, read from the graph as lines."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from vtgraph.answer.lines import Kind, Line
from vtgraph.search.words import best_lines
from vtgraph.store.graph import Graph, Row
from vtgraph.text import join, shorten, word_count
from vtgraph.tree.speech import PAUSE_SECONDS, Cue, passage_sentences

_LINE_WORDS, _LINE_SECONDS = 25, 25
_SCREEN_CHARACTERS = 600


class Span(NamedTuple):
    video_id: str
    start: float
    end: float


def read_spans(graph: Graph, spans: Sequence[Span]) -> list[Row]:
    """A row for each span whose video is still there."""
    return graph.run("tools.spans", spans=[span._asdict() for span in spans])


def span_lines(graph: Graph, spans: Sequence[Span], about: str = "") -> list[list[Line]]:
    """In time order. Of a screen full of text, the lines that bear on `about` come first."""
    rows = read_spans(graph, spans)
    present = {row["video_id"] for row in rows}
    spans = [span for span in spans if span.video_id in present]
    return [
        sorted([*seen_lines(row, about), *said_lines(row, span)], key=lambda line: line.start)
        for span, row in zip(spans, rows, strict=True)
    ]


def speech_in(graph: Graph, span: Span) -> list[Line]:
    return [line for row in read_spans(graph, [span]) for line in said_lines(row, span)]


def sentence_lines(row: Row, span: Span) -> list[Line]:
    said: dict[Cue, str] = {}
    for passage in row["passages"]:
        for sentence in passage_sentences(passage):
            if sentence.start <= span.end and sentence.end > span.start:
                said.setdefault(sentence, passage["id"])
    return [_line(row, "said", id_, *sentence) for sentence, id_ in sorted(said.items())]


def said_lines(row: Row, span: Span) -> list[Line]:
    """Short sentences are put together, since each line costs tokens of its own."""
    lines: list[Line] = []
    for line in sentence_lines(row, span):
        last = lines[-1] if lines else None
        if (
            last
            and word_count(last.text + " " + line.text) <= _LINE_WORDS
            and line.start - last.end < PAUSE_SECONDS
            and line.end - last.start <= _LINE_SECONDS
        ):
            lines[-1] = joined([last, line])
        else:
            lines.append(line)
    return lines


def joined(lines: Sequence[Line]) -> Line:
    whole = {"end": max(line.end for line in lines), "text": join(line.text for line in lines)}
    return lines[0].model_copy(update=whole)


def outline_lines(graph: Graph, video: Row, depth: int) -> list[Line]:
    """The overview, then scenes and, at depth 2, their events."""
    names = {"video": video["name"], "video_id": video["id"]}
    nodes = graph.run("tools.outline", video_id=video["id"], depth=depth)
    lines = [
        _line(names, "scene" if n["level"] == 1 else "event", n["id"], n["start"], n["end"], text)
        for n in nodes
        if (text := n["summary"])
    ]
    if video["overview"] and sum(line.kind == "scene" for line in lines) > 1:
        whole = _line(names, "overview", video["id"], 0, video["duration"], video["overview"])
        lines.insert(0, whole)
    return lines


def seen_lines(row: Row, about: str) -> Iterator[Line]:
    # A local model's event Card only repeats its frames and its speech.
    events: Iterable[Row] = (event for event in row["events"] if event["card_prompt"])
    for event in events:
        yield _line(row, "event", event["id"], event["start"], event["end"], event["summary"])
    before: tuple[str | None, str] = (None, "")
    for frame in row["frames"]:
        place, lines = (frame["id"], frame["start"], frame["end"]), frame["visible_text"] or []
        screen = " | ".join(lines)
        if len(screen) > _SCREEN_CHARACTERS:
            screen = " | ".join(dict.fromkeys([*best_lines(lines, about), *lines]))
        if frame["summary"] and frame["summary"] != before[0]:
            yield _line(row, "seen", *place, frame["summary"])
        if screen and screen != before[1]:
            yield _line(row, "on screen", *place, shorten(screen, _SCREEN_CHARACTERS))
        before = frame["summary"], screen
    for note in row["notes"]:
        yield _line(row, "inspected", note["id"], note["start"], note["end"], note["text"])


def _line(row: Row, kind: Kind, node_id: str, start: float, end: float, text: str) -> Line:
    return Line(
        video=row["video"],
        video_id=row["video_id"],
        start=start,
        end=end,
        kind=kind,
        text=text,
        node_id=node_id,
    )
