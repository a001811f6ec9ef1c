"""An answer, and how it came about."""

from typing import Literal

from vtgraph import notebook
from vtgraph.answer.lines import Line
from vtgraph.tree.cards import Frozen
from vtgraph.tree.usage import Usage

Mode = Literal["fast", "thorough", "agent", "quotations"]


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
    unsure: bool = False
    """True if the evidence is weak, or if nothing was found but the videos may still have it."""
    choice: str | None = None
    """The letter of the chosen option, for a question with options."""
    mode: Mode
    sources: tuple[Line, ...] = ()
    """A line from each of the places that were read, the best first."""
    unsupported: tuple[str, ...] = ()
    """The model's sentences that the evidence does not support, and were left out of the text."""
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
                notebook.place(f"[{c.number}] {c.video}", c.start, c.end),
                c.kind,
                c.labelled,
                c.frame,
            )
            for c in self.citations
        )
        return notebook.page([notebook.paragraph(self.text), *cited])
