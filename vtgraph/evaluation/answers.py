"""Asks a benchmark's questions and scores the answers. Each is written down as it comes."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import mean
from threading import Lock

from pydantic import ValidationError
from pydantic_core import to_json

from vtgraph.answer.ask import answering_model, ask
from vtgraph.answer.result import Citation, Mode
from vtgraph.answer.tools import Tools
from vtgraph.errors import UsageError
from vtgraph.evaluation.questions import Additions, each_question, placed_questions
from vtgraph.exchange.questions import Item
from vtgraph.models.meter import BudgetSpent, Meter
from vtgraph.progress import Reporter
from vtgraph.store.spaces import space_models
from vtgraph.tree.cards import Frozen
from vtgraph.tree.usage import Usage
from vtgraph.version import __version__

_SHAPE_ANSWERS = set(
    """vlm base_url answer_base_url llm_base_url answer_tokens agent_steps agent_tokens
    inspect_frames image_side max_tokens""".split()
)
"""The settings that can change an answer."""


class Written(Frozen):
    """A line of the file of answers."""

    id: str
    digest: str
    """Of the question, what its videos hold, and the method. If any changes, it is asked again."""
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


class Exam(Frozen):
    questions: int
    answered: int
    reused: int
    """How many of the answers an earlier run had written."""
    accuracy: Accuracy | None
    """Over those with a key. One that failed counts as wrong."""
    by_task_type: dict[str, Accuracy]
    tokens_each: float
    calls_each: float
    seconds_each: float
    failed: dict[str, str]
    """The reasons, by question id. The next run asks these again."""
    missing_videos: tuple[str, ...]
    """Their questions are left out."""
    paused: bool
    """It stopped before the budget."""
    output: Path


def sit(
    tools: Tools,
    questions: Path | None,
    output: Path,
    mode: Mode,
    limit: int | None,
    report: Reporter,
) -> Exam:
    model, settings = answering_model(tools, mode), tools.settings
    placed, missing, total = placed_questions(tools, questions)
    placed = placed[:limit]
    contents = _content_digests(tools, [video_ids for _, video_ids in placed])
    method = mode, model and model.name, settings.model_dump(include=_SHAPE_ANSWERS), __version__
    papers = {
        _digest(item, [contents[id_] for id_ in video_ids or contents], method): (item, video_ids)
        for item, video_ids in placed
    }
    additions = Additions(tools.graph)
    written = _read_answers(output)
    due = [digest for digest in papers if digest not in written]
    meter = Meter(settings.parsed_budget)
    lock = Lock()

    def take(digest: str) -> None:
        item, video_ids = papers[digest]
        within = replace(tools, video_ids=video_ids, graph=additions.hidden_for(item.question))
        answer = ask(within, item.question, mode, item.options, meter=meter)
        kept = dict(answer) | {"id": item.id, "digest": digest, "key": item.key}
        line = Written.model_validate(kept | {"answer": answer.text})
        with lock, output.open("a", encoding="utf-8") as file:
            file.write(line.model_dump_json() + "\n")
        written[digest] = line

    def progress(done: int) -> None:
        report("evaluate", questions.name if questions else "the library", done, len(due))

    failed = each_question(due, take, meter, settings.concurrency if model else 1, progress)
    answers = [written[digest] for digest in papers if digest in written]
    marks: dict[str | None, list[bool]] = defaultdict(list)
    for digest, (item, _) in papers.items():
        if item.key and (digest in written or digest in failed):
            for kind in (None, *item.task_types):
                marks[kind].append(digest in written and written[digest].choice == item.key)
    scores = {kind: Accuracy(right=sum(each), of=len(each)) for kind, each in marks.items()}
    return Exam(
        questions=total,
        answered=len(answers),
        reused=len(papers) - len(due),
        accuracy=scores.pop(None, None),
        by_task_type={str(kind): scores[kind] for kind in sorted(scores, key=str)},
        tokens_each=round(mean([each.usage.tokens for each in answers] or [0]), 1),
        calls_each=round(mean([each.usage.calls for each in answers] or [0]), 2),
        seconds_each=round(mean([each.seconds for each in answers] or [0]), 3),
        failed={papers[digest][0].id: reason for digest, reason in failed.items()},
        missing_videos=missing,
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


def _digest(item: Item, *rest: object) -> str:
    asked = repr((item.id, item.question, item.options, *rest))
    return hashlib.sha256(asked.encode(errors="replace")).hexdigest()[:16]


def _read_answers(output: Path) -> dict[str, Written]:
    """A line that a crash cut short is passed over. Another kind of file is never added to."""
    with output.open("a+b") as file:
        file.seek(0)
        lines, written = file.readlines(), {}
        for line in lines:
            with suppress(ValidationError):
                answer = Written.model_validate_json(line)
                written[answer.digest] = answer
        if lines and not written and not (len(lines) == 1 and b'"digest":' in lines[0]):
            raise UsageError(f"{output} is not a file of answers. Name another with --output.")
        if lines and not lines[-1].endswith(b"\n"):
            file.write(b"\n")
    return written
