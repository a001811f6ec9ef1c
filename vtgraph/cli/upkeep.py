"""Commands that keep a library right."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli.evaluate import end_questions
from vtgraph.cli.index import spending
from vtgraph.cli.output import count, say, say_if_dry, say_json, say_table, span, warn
from vtgraph.cli.shared import (
    AsJson,
    BaseUrl,
    Budget,
    DryRun,
    OneOrAll,
    PriceIn,
    PriceOut,
    TextModel,
    WritingModel,
    given_settings,
    open_existing,
)
from vtgraph.errors import UsageError
from vtgraph.text import shorten

if TYPE_CHECKING:
    from vtgraph.repair.issues import Issue
    from vtgraph.repair.run import Repair
    from vtgraph.tree.nodes import Note

_LISTED = 20


def verify(
    context: typer.Context,
    video: OneOrAll = None,
    restore: Annotated[
        bool, Option("--restore", help="Put the claims back on their Cards.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Take claims that nothing beneath them supports off their Cards."""
    from vtgraph.cli.progress import Display

    with open_existing(context) as library, Display() as display:
        result = library.verify(video, restore=restore, dry_run=dry_run, progress=display)
    if as_json:
        return say_json(result)
    rows = ([n, str(c.kept), str(c.removed), str(c.restored)] for n, c in result.fields.items())
    say_table(["FIELD", "KEPT", "REMOVED", "RESTORED"], rows)
    if claims := result.unsupported:
        say(f"\nUnsupported, in all: {len(claims):,}. `vtgraph verify --restore` puts them back.")
        listed = ([c.video, span(c.start, c.end), c.field, shorten(c.text, 60)] for c in claims)
        _say_some(["VIDEO", "SPAN", "FIELD", "CLAIM"], list(listed))
    if result.unchecked:
        warn(f"{count(result.unchecked, 'Card')} cannot be checked until `vtgraph repair` has run.")
    return say_if_dry(dry_run)


def repair(
    context: typer.Context,
    video: OneOrAll = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="Describe again from here, with the named model.")
    ] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Describe again up to here.")] = None,
    vlm: WritingModel = None,
    llm: TextModel = None,
    caption_model: Annotated[str | None, Option(help="A local vision-language model.")] = None,
    base_url: BaseUrl = None,
    budget: Budget = None,
    price_in: PriceIn = None,
    price_out: PriceOut = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Find what is missing or broken, and mend that alone. Run it again to resume."""
    from vtgraph.cli.progress import Display

    if (start or end) and not video:
        raise UsageError("A time range goes with one video.")
    with open_existing(context, **given_settings(context)) as library, Display() as display:
        if video and (start or end):
            result = library.redescribe(video, start or 0, end, dry_run=dry_run, progress=display)
        else:
            result = library.repair(video, dry_run=dry_run, progress=display)
    say_json(result) if as_json else _say_repair(result, dry_run)
    if result.stopped or (result.remaining and not dry_run):
        raise typer.Exit(3 if result.stopped == "paused" else 1)


def correct(
    context: typer.Context,
    node: Annotated[str, Argument(help="A node's id, as `vtgraph show` prints it.")],
    changes: Annotated[
        list[str], Argument(metavar="FIELD=TEXT...", help="Repeat a field for each item of a list.")
    ],
    vlm: WritingModel = None,
    llm: TextModel = None,
    base_url: BaseUrl = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Set fields of a Card for good, and write the Cards above it again."""
    fields: dict[str, list[str]] = {}
    for name, equals, value in (change.partition("=") for change in changes):
        if not equals or name.strip() == "dry_run":
            raise UsageError(f"Write {name!r} as a field and its text, as in summary='A red car.'")
        fields.setdefault(name.strip().lower(), []).append(value)
    with open_existing(context, **given_settings(context)) as library:
        notes = library.correct(node, dry_run=dry_run, **fields)
        is_stale = any(each.stale for each in library.tree(notes[0].video_id))
    _say_notes(notes, as_json)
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
    llm: TextModel = None,
    base_url: BaseUrl = None,
    budget: Budget = None,
    price_in: PriceIn = None,
    price_out: PriceOut = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Ask the model, but store no fact.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add the facts that questions need, where the speech or the frames have them."""
    from vtgraph.cli.progress import Display

    with open_existing(context, **given_settings(context)) as library, Display() as display:
        result = library.supplement(
            questions, video=video, limit=limit, dry_run=dry_run, progress=display
        )
    if as_json:
        say_json(result)
    else:
        _say_notes(result.added[:_LISTED], as_json=False)
        say(
            f"{count(result.questions, 'question')}: {count(len(result.added), 'fact')} added, "
            f"{result.duplicates} known already, {len(result.rejected)} not found in their source. "
            f"{spending(result.usage) or 'No calls'}."
        )
        say_if_dry(dry_run)
    end_questions(result.missing_videos if not video else (), result.failed, result.paused)


def notes(context: typer.Context, video: OneOrAll = None, as_json: AsJson = False) -> None:
    """List the corrections, supplements and inspections."""
    with open_existing(context) as library:
        found = library.notes(video)
    _say_notes(found, as_json) if found or as_json else warn("No Notes.")


def withdraw(
    context: typer.Context,
    ids: Annotated[list[str] | None, Argument(metavar="[NOTE]...", help="Their ids.")] = None,
    question: Annotated[str | None, Option(help="All that was added for this question.")] = None,
    video: Annotated[str | None, Option(help="With --question: only in this video.")] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Take back corrections, supplements or inspections."""
    with open_existing(context) as library:
        found = library.withdraw(*ids or (), question=question, video=video, dry_run=dry_run)
    _say_notes(found, as_json) if found or as_json else warn("Nothing was added for that question.")
    say_if_dry(dry_run)


def _say_repair(result: Repair, dry_run: bool) -> None:
    if not result.issues:
        return say("Nothing to mend.")
    found, left = (Counter(i.type for i in each) for each in (result.issues, result.remaining))
    rows = ([name, f"{found[name]:,}", f"{left[name]:,}"] for name in {**found, **left})
    say_table(["ISSUE", "FOUND", "LEFT"], rows)
    if result.remaining:
        say()
        _say_issues(result.remaining)
    if not dry_run:
        cards = ", ".join(f"{number} {level}" for level, number in result.cards.items())
        spent = f" {spending(result.usage)}." if result.usage.calls else ""
        say(f"\nFrames extracted: {result.frames_extracted}. Cards written: {cards}.{spent}")
    for note in result.notes[:_LISTED]:
        warn(note)
    if result.stopped:
        warn("Stopped before the budget. Run the same command to go on.")
    return say_if_dry(dry_run)


def _say_issues(issues: Sequence[Issue]) -> None:
    rows = [[i.video, span(i.start, i.end), i.node_id, i.type, i.details] for i in issues]
    _say_some(["VIDEO", "SPAN", "NODE", "ISSUE", "DETAILS"], rows)


def _say_notes(found: Sequence[Note], as_json: bool) -> None:
    if as_json:
        say_json(found)
    elif found:
        rows = ([n.id, n.kind, span(n.start, n.end), shorten(n.text, 70)] for n in found)
        say_table(["NOTE", "KIND", "SPAN", "TEXT"], rows)


def _say_some(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    say_table(header, rows[:_LISTED])
    if rows[_LISTED:]:
        say(f"And {len(rows) - _LISTED:,} more; --json lists them all.")
