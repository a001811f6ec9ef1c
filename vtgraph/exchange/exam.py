"""Asks a benchmark's questions and scores the answers. Each is written down as it comes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from statistics import mean
from threading import Lock

from pydantic import ValidationError

from vtgraph.answer.ask import answering_model, ask
from vtgraph.answer.result import Citation, Mode
from vtgraph.answer.tools import Tools
from vtgraph.errors import CallError, ModelError, NotFoundError, UsageError
from vtgraph.exchange.questions import Item, read_questions
from vtgraph.models.meter import BudgetSpent, Meter
from vtgraph.progress import Cancelled, Reporter
from vtgraph.tree.cards import Frozen
from vtgraph.tree.usage import Usage


class Written(Frozen):
    """A line of the file of answers."""

    id: str
    digest: str
    """Of the question, its videos, the mode and the model. If any changes, it is asked again."""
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
    tools: Tools, questions: Path, output: Path, mode: Mode, limit: int | None, report: Reporter
) -> Exam:
    model, settings = answering_model(tools, mode), tools.settings
    items = read_questions(questions)
    missing: list[str] = []
    papers = {
        _digest(item, video_ids, mode, model and model.name): (item, video_ids)
        for item, video_ids in list(_placed(tools, items, missing))[:limit]
    }
    if not papers:
        raise NotFoundError(f"The library has none of the questions' videos, such as {missing[0]}.")
    written = _read_answers(output)
    due = [digest for digest in papers if digest not in written]
    meter = Meter(settings.parsed_budget)
    failed: dict[str, str] = {}
    lock = Lock()

    def take(digest: str) -> None:
        item, video_ids = papers[digest]
        try:
            meter.check()
            within = replace(tools, video_ids=video_ids)
            answer = ask(within, item.question, mode, item.options, meter=meter)
        except (CallError, UsageError) as error:
            failed[digest] = str(error)
            return
        kept = dict(answer) | {"id": item.id, "digest": digest, "key": item.key}
        line = Written.model_validate(kept | {"answer": answer.text})
        with lock, output.open("a", encoding="utf-8") as file:
            file.write(line.model_dump_json() + "\n")
        written[digest] = line

    with ThreadPoolExecutor(settings.concurrency if model else 1) as pool:
        try:
            for done, future in enumerate(as_completed([pool.submit(take, each) for each in due])):
                report("evaluate", questions.name, done + 1, len(due))
                future.result()
        except (ModelError, BudgetSpent):
            if not isinstance(meter.halted_by, BudgetSpent):
                raise
        finally:
            meter.halt(Cancelled())

    answers = [written[digest] for digest in papers if digest in written]
    marks: dict[str | None, list[bool]] = defaultdict(list)
    for digest, (item, _) in papers.items():
        if item.key and (digest in written or digest in failed):
            for kind in (None, *item.task_types):
                marks[kind].append(digest in written and written[digest].choice == item.key)
    scores = {kind: Accuracy(right=sum(each), of=len(each)) for kind, each in marks.items()}
    return Exam(
        questions=len(items),
        answered=len(answers),
        accuracy=scores.pop(None, None),
        by_task_type={str(kind): scores[kind] for kind in sorted(scores, key=str)},
        tokens_each=round(mean([each.usage.tokens for each in answers] or [0]), 1),
        calls_each=round(mean([each.usage.calls for each in answers] or [0]), 2),
        seconds_each=round(mean([each.seconds for each in answers] or [0]), 3),
        failed={papers[digest][0].id: reason for digest, reason in failed.items()},
        missing_videos=tuple(dict.fromkeys(missing)),
        paused=isinstance(meter.halted_by, BudgetSpent),
        output=output,
    )


def _placed(
    tools: Tools, items: Sequence[Item], missing: list[str]
) -> Iterator[tuple[Item, tuple[str, ...] | None]]:
    """Each question with the ids of its videos. A collection that is not known by name has all."""
    ids: dict[str, list[str]] = defaultdict(list)
    for video in tools.videos():
        stem = PurePath(video["name"]).stem
        # Also talk.en.srt as talk, and "A title [id]", as downloaders name files, as id.
        bracketed = stem.rpartition("[")[2].removesuffix("]")
        for name in {video["id"], video["name"], stem, stem.partition(".")[0], bracketed}:
            ids[name].append(video["id"])
    for item in items:
        found = [ids[name] for name in item.videos if name in ids]
        if item.is_collection:
            yield item, tuple(sorted({id_ for each in found for id_ in each})) or None
        elif found:
            yield item, tuple(sorted(found[0]))
        else:
            missing.append(item.videos[0])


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
