"""Going through a set of questions: finding their videos and their supplements, and asking them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from pathlib import Path
from typing import NamedTuple

from vtgraph.answer.tools import Tools
from vtgraph.errors import CallError, ModelError, NotFoundError, UsageError
from vtgraph.exchange.questions import BenchmarkQuestion, read_questions
from vtgraph.models.meter import BudgetSpent, Meter
from vtgraph.parallel import Workers
from vtgraph.progress import Cancelled
from vtgraph.store.graph import Graph, WithoutNotes
from vtgraph.store.nodes import read_notes
from vtgraph.store.videos import other_names
from vtgraph.text import terms, typed
from vtgraph.tree.nodes import Note


class LocatedQuestion(NamedTuple):
    item: BenchmarkQuestion
    video_ids: tuple[str, ...] | None
    """None stands for the whole library, for a collection whose videos are not known by name."""


class QuestionSet(NamedTuple):
    name: str
    located: list[LocatedQuestion]
    missing_videos: tuple[str, ...]
    total: int


def locate_questions(tools: Tools, path: Path | None) -> QuestionSet:
    """Return the questions in a file, or else those that were imported, with their videos."""
    if path:
        items = read_questions(path)
    elif not (items := [BenchmarkQuestion(**row) for row in tools.graph.run("imports.questions")]):
        raise NotFoundError("No questions were imported into this library. Name a file of them.")
    ids: dict[str, list[str]] = defaultdict(list)
    for video in tools.videos():
        names = (name for name in (video["name"], video["original_name"]) if name)
        for name in {video["id"]}.union(*map(other_names, names)):
            ids[name].append(video["id"])
    located, missing = list[LocatedQuestion](), list[str]()
    for item in items:
        found = [ids[name] for name in item.videos if name in ids]
        if item.is_collection and (found or tools.video_ids is None):
            located.append(LocatedQuestion(item, tuple(sorted(set().union(*found))) or None))
        elif found:
            located.append(LocatedQuestion(item, tuple(sorted(found[0]))))
        else:
            missing += item.videos[:1]
    if not located:
        example = f", such as {missing[0]}" if missing else ""
        raise NotFoundError(f"The library has none of the questions' videos{example}.")
    source = path.name if path else "the library"
    return QuestionSet(source, located, tuple(dict.fromkeys(missing)), len(items))


def each_question[T](
    tasks: Sequence[T],
    run: Callable[[T], None],
    meter: Meter,
    at_once: int,
    progress: Callable[[int, int], None],
) -> dict[T, str]:
    """Run the tasks until the budget is spent, and return the reason for each that failed."""
    failed: dict[T, str] = {}

    def attempt(task: T) -> None:
        try:
            meter.check()
            run(task)
        except (CallError, UsageError) as error:
            failed[task] = str(error)

    with Workers(at_once) as pool:
        try:
            for done, future in enumerate(as_completed([pool.submit(attempt, t) for t in tasks])):
                progress(done + 1, len(tasks))
                future.result()
        except ModelError, BudgetSpent:
            if not isinstance(meter.halted_by, BudgetSpent):
                raise
        finally:
            meter.halt(Cancelled())
    return failed


def wording(question: str) -> str:
    """Return a form of the question that ignores its spacing, case and punctuation."""
    return " ".join(terms(typed(question).replace("’", "'")))


class SupplementIndex:
    """The library's supplements, by the questions that they were made for."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._notes: dict[str, list[Note]] = defaultdict(list)
        for note in read_notes(graph, None):
            for question in set(map(wording, note.questions)):
                self._notes[question].append(note)

    def made_for(self, question: str) -> list[Note]:
        return self._notes.get(wording(question), [])

    def hidden_for(self, question: str) -> Graph:
        """Return the graph without the Notes that were made for this question."""
        return WithoutNotes(self._graph, [note.id for note in self.made_for(question)])
