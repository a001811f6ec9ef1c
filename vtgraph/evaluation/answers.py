"""Asking a benchmark's questions and scoring the answers. Each answer is saved as it comes."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from threading import Lock

from pydantic import ValidationError
from pydantic_core import to_json

from vtgraph.answer.ask import answering_model, ask
from vtgraph.answer.result import Citation, Mode
from vtgraph.answer.tools import Tools
from vtgraph.errors import UsageError
from vtgraph.evaluation.questions import SupplementIndex, each_question, locate_questions
from vtgraph.exchange.questions import BenchmarkQuestion
from vtgraph.models.meter import BudgetSpent, Meter
from vtgraph.progress import Reporter
from vtgraph.store.spaces import space_models
from vtgraph.tree.cards import Frozen
from vtgraph.tree.usage import Usage
from vtgraph.version import __version__

_ANSWER_SETTINGS = set(
    """vlm base_url answer_base_url llm_base_url answer_tokens agent_steps agent_tokens
    inspect_frames image_side max_tokens local_answer_tokens""".split()
)
"""The settings that can change an answer."""


class SavedAnswer(Frozen):
    """A line of the file of answers."""

    id: str
    digest: str
    """A hash of the question, its videos' contents and the method. A new hash is asked afresh."""
    question: str
    answer: str
    choice: str | None
    key: str | None
    citations: tuple[Citation, ...]
    usage: Usage
    seconds: float


class Accuracy(Frozen):
    right: int
    of: int

    @property
    def share(self) -> float:
        return self.right / self.of


class AnswerEvaluation(Frozen):
    questions: int
    answered: int
    reused: int
    """How many of the answers an earlier run had written."""
    accuracy: Accuracy | None
    """The accuracy on the questions that have a key. One that failed counts as wrong."""
    by_task_type: dict[str, Accuracy]
    tokens_each: float
    calls_each: float
    seconds_each: float
    failed: dict[str, str]
    """The reasons, by question id. The next run asks these again."""
    missing_videos: tuple[str, ...]
    """The videos that the library lacks. Their questions are left out."""
    paused: bool
    """True if the run stopped at its budget."""
    output: Path


def evaluate_answers(
    tools: Tools, path: Path | None, output: Path, mode: Mode, limit: int | None, report: Reporter
) -> AnswerEvaluation:
    """Ask the questions whose answers `output` lacks, and score all the answers."""
    model, settings = answering_model(tools, mode), tools.settings
    source = locate_questions(tools, path)
    located = source.located[:limit]
    contents = _content_digests(tools, [video_ids for _, video_ids in located])
    method = mode, model and model.name, settings.model_dump(include=_ANSWER_SETTINGS), __version__
    questions = {
        _digest(each.item, [contents[id_] for id_ in each.video_ids or contents], method): each
        for each in located
    }
    supplements, written = SupplementIndex(tools.graph), _read_answers(output)
    due = [digest for digest in questions if digest not in written]
    meter, lock = Meter(settings.parsed_budget), Lock()

    def run(digest: str) -> None:
        item, video_ids = questions[digest]
        within = replace(tools, video_ids=video_ids, graph=supplements.hidden_for(item.question))
        answer = ask(within, item.question, mode, item.options, meter=meter)
        kept = dict(answer) | {"id": item.id, "digest": digest, "key": item.key}
        line = SavedAnswer.model_validate(kept | {"answer": answer.text})
        with lock, output.open("a", encoding="utf-8") as file:
            file.write(line.model_dump_json() + "\n")
        written[digest] = line

    progress = partial(report, "evaluate", source.name)
    failed = each_question(
        due, run, meter, settings.concurrency if model and not model.is_local else 1, progress
    )
    answers = [written[digest] for digest in questions if digest in written]
    marks: dict[str | None, list[bool]] = defaultdict(list)
    for digest, (item, _) in questions.items():
        if item.key and (digest in written or digest in failed):
            for kind in (None, *item.task_types):
                marks[kind].append(digest in written and written[digest].choice == item.key)
    scores = {kind: Accuracy(right=sum(each), of=len(each)) for kind, each in marks.items()}
    return AnswerEvaluation(
        questions=source.total,
        answered=len(answers),
        reused=len(questions) - len(due),
        accuracy=scores.pop(None, None),
        by_task_type={str(kind): scores[kind] for kind in sorted(scores, key=str)},
        tokens_each=round(mean([each.usage.tokens for each in answers] or [0]), 1),
        calls_each=round(mean([each.usage.calls for each in answers] or [0]), 2),
        seconds_each=round(mean([each.seconds for each in answers] or [0]), 3),
        failed={questions[digest].item.id: reason for digest, reason in failed.items()},
        missing_videos=source.missing_videos,
        paused=isinstance(meter.halted_by, BudgetSpent),
        output=output,
    )


def _content_digests(tools: Tools, scopes: Sequence[Sequence[str] | None]) -> dict[str, str]:
    """Return, by video id, a hash of all that an answer can draw on. None means every video."""
    wanted = {id_ for scope in scopes for id_ in scope or ()}
    models = sorted((name, space.stamp) for name, space in space_models(tools.graph).items())
    return {
        id_: hashlib.sha256(
            to_json([models, tools.graph.run("tools.contents", video_id=id_)])
        ).hexdigest()
        for id_ in sorted(video["id"] for video in tools.videos())
        if id_ in wanted or None in scopes
    }


def _digest(item: BenchmarkQuestion, *rest: object) -> str:
    asked = repr((item.id, item.question, item.options, *rest))
    return hashlib.sha256(asked.encode(errors="replace")).hexdigest()[:16]


def _read_answers(output: Path) -> dict[str, SavedAnswer]:
    """Return the saved answers by digest, skipping torn lines. Raise for another kind of file."""
    with output.open("a+b") as file:
        file.seek(0)
        lines, written = file.readlines(), {}
        for line in lines:
            with suppress(ValidationError):
                answer = SavedAnswer.model_validate_json(line)
                written[answer.digest] = answer
        if lines and not written and not (len(lines) == 1 and b'"digest":' in lines[0]):
            raise UsageError(f"{output} is not a file of answers. Name another with --output.")
        if lines and not lines[-1].endswith(b"\n"):
            file.write(b"\n")
    return written
