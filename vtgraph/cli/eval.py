"""`vtgraph eval`, which scores search on labelled queries, or answers on questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import count, exit_if, say, say_result, say_table, warn
from vtgraph.cli.progress import Display

if TYPE_CHECKING:
    from vtgraph.evaluation.answers import AnswerEvaluation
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
    mode: options.AnswerMode = "fast",
    limit: Annotated[int | None, Option(min=1, help="Only the first so many questions.")] = None,
    answer_model: options.AnswerModel = None,
    local_llm: options.LocalModel = None,
    vlm: options.VisionModel = None,
    base_url: options.BaseUrl = None,
    budget: options.Budget = None,
    concurrency: Annotated[int | None, Option(help="Questions at once. Default: 16.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Score search on labelled queries, or answers on questions. Run it again to resume those."""
    from vtgraph.evaluation.labels import has_labels

    if file and has_labels(file):
        with open_library(context) as library, Display() as display:
            scores = library.evaluate(file, by_channel=by_channel, progress=display)
        say_result(scores, as_json, _say_search_scores)
        return
    output = output or Path(f"{file.resolve().stem if file else 'imported'}.answers.jsonl")
    with open_library(context) as library, Display() as display:
        result = library.evaluate_answers(file, output, mode=mode, limit=limit, progress=display)
    say_result(result, as_json, _say_answer_scores)
    report_unfinished(result.missing_videos, result.failed, result.paused)


def _say_search_scores(result: Evaluation) -> None:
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


def _say_answer_scores(result: AnswerEvaluation) -> None:
    kept = f", {result.reused:,} of them by an earlier run" * bool(result.reused)
    answered = f"{result.answered:,} of {result.questions:,} questions"
    say(f"{answered} are answered in {result.output}{kept}.")
    say(
        f"Each took {result.tokens_each:,.0f} tokens, {result.calls_each:.1f} calls and "
        f"{result.seconds_each:.2f} s on average."
    )
    if result.accuracy:
        say()
        scores = [*result.by_task_type.items(), ("all", result.accuracy)]
        rows = ([name, str(each.right), str(each.of), f"{each.share:.1%}"] for name, each in scores)
        say_table(["TASK TYPE", "RIGHT", "OF", "ACCURACY"], rows)


def report_unfinished(missing: Sequence[str], failed: Mapping[str, str], paused: bool) -> None:
    """Print which questions were left out or failed, and exit with the status that fits."""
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
    exit_if(failed=failed, paused=paused)
