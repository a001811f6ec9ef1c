"""Adding the facts that questions need, as Notes that each record their question."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock

from vtgraph.answer.context import AnswerContext
from vtgraph.answer.inspection import keep_note
from vtgraph.answer.question import Question
from vtgraph.answer.reading import read_spans
from vtgraph.answer.tools import Tools
from vtgraph.cards.support import Sources, tokens
from vtgraph.errors import UsageError
from vtgraph.evaluation.questions import (
    LocatedQuestion,
    SupplementIndex,
    each_question,
    locate_questions,
    wording,
)
from vtgraph.models.meter import BudgetSpent, Meter
from vtgraph.pipeline.runner import store_usage
from vtgraph.progress import Reporter
from vtgraph.repair.facts import Fact, find_facts
from vtgraph.store.graph import Graph, WithoutNotes
from vtgraph.store.nodes import read_node, read_notes
from vtgraph.tree.cards import Frozen
from vtgraph.tree.ids import note_id
from vtgraph.tree.nodes import L2Node, L3Node, Note
from vtgraph.tree.usage import Usage


class Supplement(Frozen):
    questions: int
    """How many this run went through. One that an earlier run finished is not asked again."""
    added: tuple[Note, ...]
    duplicates: int
    """How many of the facts the Cards had already."""
    rejected: tuple[str, ...]
    """The values that the model reported and their sources do not have."""
    failed: dict[str, str]
    missing_videos: tuple[str, ...]
    usage: Usage
    paused: bool


def supplement(
    tools: Tools, questions: Path | None, limit: int | None, report: Reporter, *, dry_run: bool
) -> Supplement:
    settings = tools.settings
    if not (llm := tools.models.chat("llm", settings)):
        raise UsageError("Supplementing needs a language model. Name one with --vlm or --llm.")
    vlm = tools.models.chat("vlm", settings)
    model = (vlm or llm).name
    source = locate_questions(tools, questions)
    done = {(r["id"], mark) for r in tools.graph.run("notes.supplemented") for mark in r["marks"]}
    everything = [video["id"] for video in tools.videos()]
    due = [
        LocatedQuestion(item, ids)
        for item, ids in source.located[:limit]
        if any((id_, _key(item.question) + model) not in done for id_ in ids or everything)
    ]
    writer, meter = _NoteWriter(tools, model, dry_run=dry_run), Meter(settings.parsed_budget)

    def run(question: LocatedQuestion) -> None:
        item, ids = question
        within = replace(writer.without_supplements(), video_ids=ids)
        context = AnswerContext(within, Question(item.question, item.options))
        with meter.charging(ids[0] if ids and not ids[1:] else None):
            for found in find_facts(context, llm, vlm):
                writer.record(found, item.question)
        if not dry_run:
            mark = _key(item.question) + model
            tools.graph.run("notes.mark_supplemented", video_ids=ids or everything, mark=mark)
        writer.finished.append(item.id)

    progress = partial(report, "supplement", source.name)
    try:
        failed = each_question(due, run, meter, settings.concurrency, progress)
    finally:
        store_usage(tools.graph, meter)
    return Supplement(
        questions=len(writer.finished),
        added=tuple(sorted(writer.added.values(), key=lambda note: (note.video_id, note.start))),
        duplicates=writer.duplicates,
        rejected=tuple(writer.rejected),
        failed={item.id: reason for (item, _), reason in failed.items()},
        missing_videos=source.missing_videos,
        usage=meter.spent,
        paused=isinstance(meter.halted_by, BudgetSpent),
    )


def made_for(graph: Graph, question: str, video_ids: Sequence[str] | None) -> list[Note]:
    """Return the Notes that were added for a question."""
    notes = SupplementIndex(graph).made_for(Question.parse(question).text)
    return [note for note in notes if video_ids is None or note.video_id in video_ids]


def withdraw_question(graph: Graph, question: str, notes: Sequence[Note]) -> None:
    """Take the question off the Notes, and delete those that no other question needs."""
    text = Question.parse(question).text
    same = [each for note in notes for each in note.questions if wording(each) == wording(text)]
    given = {"ids": [note.id for note in notes], "questions": same, "key": _key(text)}
    video_ids = sorted({note.video_id for note in notes})
    graph.run_all([("notes.withdraw_question", given | {"video_id": id_}) for id_ in video_ids])


def _key(question: str) -> str:
    return hashlib.sha256(wording(question).encode()).hexdigest()[:12] + " "


class _NoteWriter:
    """A writer that stores each fact once, as a Note on its node, and counts the outcomes."""

    def __init__(self, tools: Tools, model: str, *, dry_run: bool) -> None:
        self._tools, self._model, self._dry_run = tools, model, dry_run
        self._lock = Lock()
        notes = read_notes(tools.graph, tools.video_ids)
        self._notes = {note.id: note for note in notes if note.kind == "supplement"}
        self.added: dict[str, Note] = {}
        self.rejected: list[str] = []
        self.finished: list[str] = []
        self.duplicates = 0

    def without_supplements(self) -> Tools:
        """Return tools that hide supplements, so that a fact records each question needing it."""
        return replace(self._tools, graph=WithoutNotes(self._tools.graph, list(self._notes)))

    def record(self, found: Fact | str, question: str) -> None:
        with self._lock:
            if isinstance(found, str):
                self.rejected.append(found)
            elif not (node := self._node(found)):
                self.rejected.append(found.value)
            elif Sources([line] for line in node.card.lines().values()).quote(found.value):
                self.duplicates += 1
            else:
                self._add(self._existing(node, found) or self._new(node, found), node, question)

    def _node(self, fact: Fact) -> L2Node | L3Node | None:
        tools, middle = self.without_supplements(), (fact.span.start + fact.span.end) / 2
        for row in read_spans(tools.graph, [fact.span._replace(start=middle, end=middle)]):
            for each in row["events" if fact.field == "entities" else "frames"][-1:]:
                node = read_node(tools.graph, tools.store, each["id"])
                return node if isinstance(node, L2Node | L3Node) else None
        return None

    def _existing(self, node: L2Node | L3Node, fact: Fact) -> Note | None:
        there = (note for note in self._notes.values() if note.node_id == node.id)
        return next((n for n in there if Sources([[n.text]]).name(fact.value, whole=True)), None)

    def _new(self, node: L2Node | L3Node, fact: Fact) -> Note:
        start, end = fact.span[1:] if isinstance(node, L2Node) else (node.start, node.end)
        return Note(
            id=note_id(node.video_id, start, end, " ".join([node.id, *tokens(fact.value)])),
            video_id=node.video_id,
            start=start,
            end=end,
            kind="supplement",
            text=fact.value,
            node_id=node.id,
            field=fact.field,
            value=fact.value,
            category=fact.category,
            model=self._model,
        )

    def _add(self, note: Note, node: L2Node | L3Node, question: str) -> None:
        is_new = note.id not in self._notes
        note = note.model_copy(update={"questions": tuple(sorted({*note.questions, question}))})
        self._notes[note.id] = note
        if is_new or note.id in self.added:
            self.added[note.id] = note
        self.duplicates += not is_new
        if not self._dry_run:
            at = node.timestamp if isinstance(node, L3Node) else (note.start + note.end) / 2
            row = note.model_dump(mode="json") | {"node_level": node.level, "at": at}
            keep_note(self._tools.graph, self._tools.embed, row)
