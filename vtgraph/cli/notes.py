"""`vtgraph correct`, `supplement`, `notes` and `withdraw`: the commands on Notes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.eval import report_unfinished
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import (
    count,
    say,
    say_if_dry,
    say_json,
    say_result,
    say_table,
    span,
    spending,
    warn,
)
from vtgraph.cli.progress import Display
from vtgraph.errors import UsageError
from vtgraph.text import shorten

if TYPE_CHECKING:
    from vtgraph.tree.nodes import Note

_LISTED = 20


def correct(
    context: typer.Context,
    node: Annotated[str, Argument(help="A node's id, as `show --depth 3` prints it.")],
    changes: Annotated[
        list[str], Argument(metavar="FIELD=TEXT...", help="Repeat a field for each item of a list.")
    ],
    vlm: options.WritingModel = None,
    llm: options.TextModel = None,
    base_url: options.BaseUrl = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Set fields of a Card for good, and write the Cards above it again."""
    fields: dict[str, list[str]] = {}
    for name, equals, value in (change.partition("=") for change in changes):
        if not equals or name.strip() == "dry_run":
            raise UsageError(f"Write {name!r} as a field and its text, as in summary='A red car.'")
        fields.setdefault(name.strip().lower(), []).append(value)
    with open_library(context) as library:
        notes = library.correct(node, dry_run=dry_run, **fields)
        is_stale = any(each.stale for each in library.tree(notes[0].video_id))
    say_result(notes, as_json, _say_notes)
    if is_stale:
        warn("Cards above it are stale. `vtgraph repair --vlm MODEL` writes them again.")
    say_if_dry(dry_run)


def supplement(
    context: typer.Context,
    questions: Annotated[
        Path | None, Argument(help="A file or a folder. Default: those that were imported.")
    ] = None,
    video: Annotated[str | None, Option(help="Only the questions on this video.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Only the first so many questions.")] = None,
    vlm: Annotated[str | None, Option(help="A hosted vision model to look at the frames.")] = None,
    llm: options.TextModel = None,
    base_url: options.BaseUrl = None,
    budget: options.Budget = None,
    price_in: options.PriceIn = None,
    price_out: options.PriceOut = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Ask the model, but store no fact.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Add the facts that questions need, where the speech or the frames have them."""
    with open_library(context) as library, Display() as display:
        result = library.supplement(
            questions, video=video, limit=limit, dry_run=dry_run, progress=display
        )
    if as_json:
        say_json(result)
    else:
        _say_notes(result.added[:_LISTED])
        say(
            f"{count(result.questions, 'question')}: {count(len(result.added), 'fact')} added, "
            f"{result.duplicates} known already, {len(result.rejected)} not found in their source. "
            f"{spending(result.usage) or 'No calls'}."
        )
        say_if_dry(dry_run)
    report_unfinished(result.missing_videos if not video else (), result.failed, result.paused)


def notes(
    context: typer.Context, video: options.OneOrAll = None, as_json: options.AsJson = False
) -> None:
    """List the corrections, supplements and inspections."""
    with open_library(context) as library:
        found = library.notes(video)
    say_result(found, as_json, _say_notes)
    if not (found or as_json):
        warn("No Notes.")


def withdraw(
    context: typer.Context,
    ids: Annotated[list[str] | None, Argument(metavar="[NOTE]...", help="Their ids.")] = None,
    question: Annotated[str | None, Option(help="All that was added for this question.")] = None,
    video: Annotated[str | None, Option(help="With --question: only in this video.")] = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Take back corrections, supplements or inspections."""
    with open_library(context) as library:
        found = library.withdraw(*ids or (), question=question, video=video, dry_run=dry_run)
    say_result(found, as_json, _say_notes)
    if not (found or as_json):
        warn("Nothing was added for that question.")
    say_if_dry(dry_run)


def _say_notes(found: Sequence[Note]) -> None:
    if found:
        rows = ([n.id, n.kind, span(n.start, n.end), shorten(n.text, 70)] for n in found)
        say_table(["NOTE", "KIND", "SPAN", "TEXT"], rows)
