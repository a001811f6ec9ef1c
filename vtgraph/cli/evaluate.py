"""`vtgraph eval`: scores search on labelled queries, or answers on a benchmark's questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli.output import count, say, say_json, say_table, warn
from vtgraph.cli.shared import (
    AnswerMode,
    AnswerModel,
    AsJson,
    BaseUrl,
    Budget,
    VisionModel,
    open_existing,
)

if TYPE_CHECKING:
    from vtgraph.evaluation.answers import Exam
    from vtgraph.evaluation.search import Evaluation, Scores


def evaluate(
    context: typer.Context,
    file: Annotated[
        Path | None,
        Argument(help="Labelled queries, or a benchmark's questions. Default: those imported."),
    ] = None,
    by_channel: Annotated[
        bool, Option(help="For queries: also each channel alone, and all but it.")
    ] = True,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Where answers are kept. Default: NAME.answers.jsonl here."),
    ] = None,
    mode: AnswerMode = "fast",
    limit: Annotated[int | None, Option(min=1, help="Only the first so many questions.")] = None,
    llm: AnswerModel = None,
    vlm: VisionModel = None,
    base_url: BaseUrl = None,
    budget: Budget = None,
    concurrency: Annotated[int | None, Option(help="Questions at once. Default: 16.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score search on labelled queries, or answers on questions. Run it again to resume those."""
    from vtgraph.cli.progress import Display
    from vtgraph.evaluation.labels import has_labels

    if file and has_labels(file):
        with open_existing(context) as library, Display() as display:
            scores = library.evaluate(file, by_channel=by_channel, progress=display)
        return say_json(scores) if as_json else _say_evaluation(scores)

    settings = {"vlm": vlm, "base_url": base_url, "budget": budget, "concurrency": concurrency}
    output = output or Path(f"{file.resolve().stem if file else 'imported'}.answers.jsonl")
    with open_existing(context, answer_model=llm, **settings) as library, Display() as display:
        exam = library.evaluate_answers(file, output, mode=mode, limit=limit, progress=display)
    say_json(exam) if as_json else _say_exam(exam)
    return end_questions(exam.missing_videos, exam.failed, exam.paused)


def _say_evaluation(result: Evaluation) -> None:
    def row(name: str, scores: Scores) -> list[str]:
        return [name, *(f"{each:.3f}" for each in (scores.hit_at_1, scores.hit_at_5, scores.miou))]

    first, five = (round(share * result.queries) for share in (result.hit_at_1, result.hit_at_5))
    say(
        f"Of {result.queries:,} queries, {first:,} are right at rank 1 and {five:,} in the top 5. "
        f"The median search took {result.median_ms:.0f} ms.\n"
    )
    rows = [row("all", result)]
    rows += [row(f"without {name}", each.without) for name, each in result.channels.items()]
    rows += [row(f"only {name}", each.alone) for name, each in result.channels.items()]
    say_table(["CHANNELS", "hit@1", "hit@5", "mIoU"], rows)


def _say_exam(exam: Exam) -> None:
    kept = f", {exam.reused:,} of them by an earlier run" * bool(exam.reused)
    say(f"{exam.answered:,} of {exam.questions:,} questions are answered in {exam.output}{kept}.")
    say(
        f"Each took {exam.tokens_each:,.0f} tokens, {exam.calls_each:.1f} calls and "
        f"{exam.seconds_each:.2f} s on average."
    )
    if exam.accuracy:
        say()
        scores = [*exam.by_task_type.items(), ("all", exam.accuracy)]
        rows = ([name, str(each.right), str(each.of), f"{each.share:.1%}"] for name, each in scores)
        say_table(["TASK TYPE", "RIGHT", "OF", "ACCURACY"], rows)


def end_questions(missing: Sequence[str], failed: Mapping[str, str], paused: bool) -> None:
    """Say what became of the questions that were not gone through, and exit accordingly."""
    if missing:
        warn(
            f"Left out: the questions on {count(len(missing), 'video')} that the library "
            f"lacks, such as {missing[0]}."
        )
    for question_id, reason in list(failed.items())[:5]:
        warn(f"failed     {question_id}: {reason}")
    if failed or paused:
        why = "Stopped before the budget" if paused else f"{len(failed)} failed"
        warn(f"{why}. Run the same command to go on.")
        raise typer.Exit(3 if paused else 1)
