"""An answer, and how it came about."""

from typing import Literal

from vtgraph import notebook
from vtgraph.answer.lines import Line
from vtgraph.tree.cards import Frozen
from vtgraph.tree.usage import Usage

Mode = Literal["fast", "thorough", "agent"]


class Citation(Line):
    """A line of the evidence. The answer's text refers to it as [number]."""

    number: int
    frame: str | None = None
    """The location of the JPEG of a frame in the span."""


class Step(Frozen):
    action: str
    """A tool's name, or a stage such as `rewrite`."""
    detail: str
    result: str = ""


class Turn(Frozen):
    question: str
    answer: str


class Answer(Frozen):
    question: str
    text: str
    citations: tuple[Citation, ...] = ()
    found: bool = True
    """False when the library does not seem to hold the answer."""
    choice: str | None = None
    """The letter of the chosen option, for a question with options."""
    mode: Mode | Literal["quotations"]
    rejected: tuple[str, ...] = ()
    """The model's citations that failed the check, and were left out of the text."""
    truncated: bool = False
    trace: tuple[Step, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0
    earlier: tuple[Turn, ...] = ()
    """The earlier questions and answers that this one follows up on."""

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        cited = (
            notebook.moment(
                notebook.place(f"[{c.number}] {c.video}", c.start, c.end), c.kind, c.text, c.frame
            )
            for c in self.citations
        )
        return notebook.page([notebook.paragraph(self.text), *cited])
