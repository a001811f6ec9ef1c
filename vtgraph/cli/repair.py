"""`vtgraph verify` and `vtgraph repair`."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from vtgraph.cli import options
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import (
    PAUSED,
    count,
    exit_if,
    say,
    say_if_dry,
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
    from vtgraph.repair.run import Repair
    from vtgraph.repair.verify import Verification

_LISTED = 20


def verify(
    context: typer.Context,
    video: options.OneOrAll = None,
    restore: Annotated[
        bool, Option("--restore", help="Put the claims back on their Cards.")
    ] = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Take claims that nothing beneath them supports off their Cards."""
    with open_library(context) as library, Display() as display:
        result = library.verify(video, restore=restore, dry_run=dry_run, progress=display)
    say_result(result, as_json, partial(_say_verification, dry_run))


def repair(
    context: typer.Context,
    video: options.OneOrAll = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="Describe again from here, with the named model.")
    ] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Describe again up to here.")] = None,
    vlm: options.WritingModel = None,
    llm: options.TextModel = None,
    caption_model: Annotated[str | None, Option(help="A local vision-language model.")] = None,
    base_url: options.BaseUrl = None,
    budget: options.Budget = None,
    price_in: options.PriceIn = None,
    price_out: options.PriceOut = None,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Find what is missing or broken, and mend that alone. Run it again to resume."""
    if (start or end) and not video:
        raise UsageError("A time range goes with one video.")
    with open_library(context) as library, Display() as display:
        if video and (start or end):
            result = library.redescribe(video, start or 0, end, dry_run=dry_run, progress=display)
        else:
            result = library.repair(video, dry_run=dry_run, progress=display)
    say_result(result, as_json, partial(_say_repair, dry_run))
    failed = result.stopped or (result.remaining and not dry_run)
    exit_if(failed=failed, paused=result.stopped == "paused")


def _say_verification(dry_run: bool, result: Verification) -> None:
    rows = ([n, str(c.kept), str(c.removed), str(c.restored)] for n, c in result.fields.items())
    say_table(["FIELD", "KEPT", "REMOVED", "RESTORED"], rows)
    if claims := result.unsupported:
        say(f"\nUnsupported, in all: {len(claims):,}. `vtgraph verify --restore` puts them back.")
        listed = ([c.video, span(c.start, c.end), c.field, shorten(c.text, 60)] for c in claims)
        _say_first_rows(["VIDEO", "SPAN", "FIELD", "CLAIM"], list(listed))
    if result.unchecked:
        warn(f"{count(result.unchecked, 'Card')} cannot be checked until `vtgraph repair` has run.")
    say_if_dry(dry_run)


def _say_repair(dry_run: bool, result: Repair) -> None:
    if not result.issues:
        say("Nothing to mend.")
        for note in result.notes[:_LISTED]:
            warn(note)
        return
    found, left = (Counter(i.type for i in each) for each in (result.issues, result.remaining))
    rows = ([name, f"{found[name]:,}", f"{left[name]:,}"] for name in {**found, **left})
    say_table(["ISSUE", "FOUND", "LEFT"], rows)
    if issues := result.remaining:
        say()
        listed = [[i.video, span(i.start, i.end), i.node_id, i.type, i.details] for i in issues]
        _say_first_rows(["VIDEO", "SPAN", "NODE", "ISSUE", "DETAILS"], listed)
    if not dry_run:
        cards = ", ".join(f"{number} {level}" for level, number in result.cards.items())
        spent = f" {spending(result.usage)}." if result.usage.calls else ""
        say(f"\nFrames extracted: {result.frames_extracted}. Cards written: {cards}.{spent}")
    for note in result.notes[:_LISTED]:
        warn(note)
    if result.stopped:
        warn(PAUSED)
    say_if_dry(dry_run)


def _say_first_rows(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    say_table(header, rows[:_LISTED])
    if rows[_LISTED:]:
        say(f"And {len(rows) - _LISTED:,} more; --json lists them all.")
