"""Spans and outlines of videos, read from the graph as lines."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

from vtgraph.answer.lines import NOTE_KINDS, Kind, Line, heading
from vtgraph.cards.excerpts import excerpt, fluent, term_weights
from vtgraph.search.words import best_lines
from vtgraph.store.graph import Graph, Row
from vtgraph.store.records import NodeRow
from vtgraph.text import shorten, word_count
from vtgraph.times import clock
from vtgraph.tree.speakers import as_dialogue
from vtgraph.tree.speech import PAUSE_SECONDS, Cue, passage_sentences

_LINE_WORDS, _LINE_SECONDS = 25, 25
_SCREEN_CHARACTERS = 600


class Span(NamedTuple):
    video_id: str
    start: float
    end: float

    def widened(self, seconds: float) -> Span:
        return Span(self.video_id, self.start - seconds, self.end + seconds)


class VideoRow(TypedDict):
    id: str
    name: str
    original_name: str | None
    title: str | None
    kind: str
    duration: float
    overview: str | None
    is_summarised: bool | None
    """True if a model wrote the overview."""
    tags: list[str] | None
    recorded: Any


class FrameRow(NodeRow):
    visible_text: list[str]


class VideoNames(TypedDict):
    video: str
    video_id: str


class SpanRow(VideoNames):
    """Everything that overlaps a span, each list in time order."""

    events: list[NodeRow]
    frames: list[FrameRow]
    passages: list[Row]
    notes: list[NodeRow]


def read_spans(graph: Graph, spans: Sequence[Span]) -> list[SpanRow]:
    """Return a row for each span whose video is still in the library."""
    return graph.run("tools.spans", spans=[span._asdict() for span in spans])


def span_lines(graph: Graph, spans: Sequence[Span], about: str = "") -> list[list[Line]]:
    """Return each span's lines in time order. A long screen text starts with what `about` names."""
    rows = read_spans(graph, spans)
    present = {row["video_id"] for row in rows}
    spans = [span for span in spans if span.video_id in present]
    return [
        sorted([*seen_lines(row, about), *said_lines(row, span)], key=lambda line: line.start)
        for span, row in zip(spans, rows, strict=True)
    ]


def speech_in(graph: Graph, span: Span) -> list[Line]:
    return [line for row in read_spans(graph, [span]) for line in said_lines(row, span)]


def sentence_lines(row: SpanRow, span: Span) -> list[Line]:
    said: dict[Cue, NodeRow] = {}
    for passage in row["passages"]:
        for each in passage_sentences(passage):
            if each.start <= span.end and each.end > span.start:
                said.setdefault(each, NodeRow(id=passage["id"], start=each.start, end=each.end))
    return [node_line(row, said[each], "said", each.text, each.speaker) for each in sorted(said)]


def said_lines(row: SpanRow, span: Span) -> list[Line]:
    """Return the speech with short sentences joined, since each line costs tokens of its own."""
    lines: list[Line] = []
    for line in sentence_lines(row, span):
        last = lines[-1] if lines else None
        if (
            last
            and last.speaker == line.speaker
            and word_count(last.text + " " + line.text) <= _LINE_WORDS
            and line.start - last.end < PAUSE_SECONDS
            and line.end - last.start <= _LINE_SECONDS
        ):
            lines[-1] = joined([last, line])
        else:
            lines.append(line)
    return lines


def joined(lines: Sequence[Line]) -> Line:
    """Return the lines as one. If several people speak, its text names them."""
    is_one = len({line.speaker for line in lines}) == 1
    text = as_dialogue(("" if is_one else line.speaker, line.text) for line in lines)
    whole = {"end": max(x.end for x in lines), "text": text, "speaker": lines[0].speaker * is_one}
    return lines[0].model_copy(update=whole)


def video_heading(video: VideoRow) -> str:
    title = f", titled {json.dumps(video['title'], ensure_ascii=False)}" if video["title"] else ""
    return f"{heading(video['name'])}{title}, {clock(video['duration'])} long"


def outline_lines(graph: Graph, video: VideoRow, depth: int) -> list[Line]:
    """Return the overview, then the scenes with their titles and, at depth 2, their events."""
    names = VideoNames(video=video["name"], video_id=video["id"])
    lines = [
        node_line(names, node, "scene" if node["level"] == 1 else "event", text)
        for node in graph.run("tools.outline", video_id=video["id"], depth=depth)
        if node["summary"]
        and (text := ": ".join(filter(None, [node.get("title"), node["summary"]])))
    ]
    if video["overview"] and sum(line.kind == "scene" for line in lines) > 1:
        whole = NodeRow(id=video["id"], start=0, end=video["duration"])
        lines.insert(0, node_line(names, whole, "overview", video["overview"]))
    return lines


def key_lines(graph: Graph, span: Span, words: float) -> list[Line]:
    """Return about this many words of what is said in a span, from all over it."""
    said = [line for row in read_spans(graph, [span]) for line in sentence_lines(row, span)]
    texts = [fluent(line.text) for line in said]
    return [said[place] for place in excerpt(texts, term_weights(texts, texts), words)]


def seen_lines(row: SpanRow, about: str) -> Iterator[Line]:
    """Yield the lines of the events, frames and Notes, less what repeats the frame before."""
    for event in row["events"]:
        if event["card_prompt"]:  # an extractive Card only repeats its frames and its speech
            yield node_line(row, event, "event", event["summary"])
    before: tuple[str | None, str] = (None, "")
    for frame in row["frames"]:
        screen = " | ".join(lines := frame["visible_text"] or [])
        if len(screen) > _SCREEN_CHARACTERS:
            screen = " | ".join(dict.fromkeys([*best_lines(lines, about), *lines]))
        if frame["summary"] and frame["summary"] != before[0]:
            yield node_line(row, frame, "seen", frame["summary"])
        if screen and screen != before[1]:
            yield node_line(row, frame, "on screen", shorten(screen, _SCREEN_CHARACTERS))
        before = frame["summary"], screen
    for note in row["notes"]:
        yield node_line(row, note, NOTE_KINDS.get(note["kind"], "inspected"), note["text"])


def node_line(video: VideoNames, node: NodeRow, kind: Kind, text: str, speaker: str = "") -> Line:
    return Line(
        video=video["video"],
        video_id=video["video_id"],
        start=node["start"],
        end=node["end"],
        kind=kind,
        text=text,
        node_id=node["id"],
        speaker=speaker,
    )
