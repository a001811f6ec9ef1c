"""What tools show: lines that each stand for a span of a video, and so can be cited."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Self

from vtgraph.text import shorten
from vtgraph.times import clock
from vtgraph.tree.cards import Frozen

Kind = Literal[
    "said",
    "seen",
    "on screen",
    "event",
    "scene",
    "overview",
    "inspected",
    "mention",
    "subtitled",
    "described",
]
KINDS: dict[str, Kind] = {"P": "said", "L1": "scene", "L2": "event", "L3": "seen", "N": "inspected"}
"""The kind of a node's line, by the kind in the node's id."""
NOTE_KINDS: dict[str, Kind] = {
    "translation": "subtitled",
    "description": "described",
    "motion": "seen",
}


class Line(Frozen):
    video: str
    video_id: str
    start: float
    end: float
    kind: Kind
    text: str
    node_id: str
    speaker: str = ""
    """Who says it, if it is speech and that is known."""

    @property
    def labelled(self) -> str:
        """Its text, after its speaker's name."""
        return f"{self.speaker}: {self.text}" if self.speaker else self.text

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def shortened(self, length: int) -> Self:
        return self.model_copy(update={"text": shorten(self.text, length)})

    def shown(self) -> str:
        """Return the line for a prompt. Its text is quoted, so it cannot pass for another line."""
        text = json.dumps(self.text, ensure_ascii=False)
        by = self.speaker and f" by {json.dumps(self.speaker, ensure_ascii=False)}"
        return f"{clock(self.start)}-{clock(round(self.end))} {self.kind}{by}: {text}"


Entry = str | Line | tuple[Line, str]
"""A heading, a line, or a line with the words in which to show it."""


class View(str):
    """Text for a reader, which also knows the lines that it is made of."""

    rows: Sequence[Entry]

    def __new__(cls, rows: Iterable[Entry]) -> Self:
        view = super().__new__(cls, rendered(rows := list(rows), lambda _: ""))
        view.rows = rows
        return view

    @property
    def lines(self) -> list[Line]:
        cited = (row for row in self.rows if not isinstance(row, str))
        return [row if isinstance(row, Line) else row[0] for row in cited]


def rendered(rows: Iterable[Entry], prefix: Callable[[Line], str]) -> str:
    def text(row: Entry) -> str:
        if isinstance(row, str):
            return row
        line, words = (row, row.shown()) if isinstance(row, Line) else row
        return prefix(line) + words

    return "\n".join(map(text, rows))


def heading(video: str) -> str:
    return f"Video {json.dumps(video, ensure_ascii=False)}"


def with_id(line: Line) -> Entry:
    return line, f"{line.node_id} {line.shown()}"
