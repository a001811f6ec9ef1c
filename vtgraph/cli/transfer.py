"""Commands that move things in and out of a library."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from vtgraph.cli.output import count, say, say_if_dry, say_json, say_table, warn
from vtgraph.cli.shared import (
    AsJson,
    DryRun,
    OneOrAll,
    agreed,
    folder_of,
    open_existing,
    open_library,
)
from vtgraph.errors import UsageError, WouldLoseError

if TYPE_CHECKING:
    from vtgraph.exchange.backup import Backup
    from vtgraph.exchange.importing.run import ImportReport

Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is there.")]
_LISTED = 10


def import_trees(
    context: typer.Context,
    path: Annotated[
        Path, Argument(help="A TreeIndex file, a folder of them, a TRM4 store or a zip.")
    ],
    expect_videos: Annotated[
        int | None, Option(min=0, help="Fail unless just this many trees load.")
    ] = None,
    allow_missing_subtitles: Annotated[
        int, Option(min=0, help="How many of a store's videos may lack subtitles.")
    ] = 0,
    subtitles: Annotated[
        Path | None, Option(help="Another folder or zip in which to look for subtitles.")
    ] = None,
    encoding: Annotated[str | None, Option(help="The subtitles' encoding, such as gbk.")] = None,
    vectors: Annotated[
        bool, Option(help="Make vectors and entities now. `repair` can do so later.")
    ] = True,
    replace: Annotated[
        bool, Option("--replace", help="Let a changed tree replace Cards repaired here.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Take in trees that were built elsewhere. Run it again to resume."""
    from vtgraph.cli.progress import Display

    if not path.exists():  # before a server is started for nothing
        raise UsageError(f"There is no file or folder at {path}.")
    with open_library(folder_of(context), encoding=encoding) as library, Display() as display:
        report = library.import_trees(
            path,
            expect_videos=expect_videos,
            allow_missing_subtitles=allow_missing_subtitles,
            subtitles=subtitles,
            vectors=vectors,
            replace=replace,
            dry_run=dry_run,
            progress=display,
        )
    say_json(report) if as_json else _say_acceptance(report)
    say_if_dry(dry_run)
    if not report.accepted:
        raise typer.Exit(1)


def export(
    context: typer.Context,
    video: OneOrAll = None,
    output: Annotated[
        str, Option("--output", "-o", help="A .json, .srt, .vtt or .md file, or a folder.")
    ] = ".",
    format: Annotated[
        Literal["treeindex", "srt", "vtt", "markdown"] | None,
        Option(help="Default: by the file's name, else treeindex."),
    ] = None,
    form: Annotated[
        Literal["cards", "older"] | None,
        Option(help="Of a TreeIndex. Default: as it was imported, else cards."),
    ] = None,
    embeddings: Annotated[bool, Option(help="Give each node its summary's vector.")] = False,
    frames: Annotated[bool, Option(help="Write a TreeIndex's frames beside it.")] = True,
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Write trees as TreeIndex JSON, transcripts as SRT or VTT, or outlines as Markdown."""
    from vtgraph.cli.progress import Display

    with open_existing(context) as library, Display() as display:
        exported = library.export(
            video,
            output,
            format=format,
            form=form,
            embeddings=embeddings,
            frames=frames,
            overwrite=overwrite,
            dry_run=dry_run,
            progress=display,
        )
    if as_json:
        say_json(exported)
    for each in () if as_json else exported:
        if each.path:
            say(f"{each.path}" + (f", with {count(each.frames, 'frame')}" if each.frames else ""))
        else:
            warn(f"{each.video} has nothing of the kind.")
    say_if_dry(dry_run)


def remove(
    context: typer.Context,
    video: Annotated[
        str | None, Argument(metavar="VIDEO", help="A file name, a path or an id.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every video of the library.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Take a video out of the library. Its file stays, unless the page uploaded it."""
    if bool(video) == everything:
        raise UsageError("Name one video, or say --all.")
    with open_existing(context) as library:
        if video:
            take = partial(library.remove, video, dry_run=dry_run)
            try:
                removed = [take(yes=yes)]
            except WouldLoseError as error:
                removed = [take(yes=agreed(error, dry_run))]
        else:
            videos = library.videos()
            loss = f"This removes {count(len(videos), 'video')}, with all corrections and uploads."
            yes = yes or not videos or agreed(WouldLoseError(loss, "--yes"), dry_run)
            removed = [library.remove(each.id, yes=yes, dry_run=dry_run) for each in videos]
    if as_json:
        say_json(removed[0] if video else removed)
    for each in () if as_json else removed:
        say(f"{'Would remove' if dry_run else 'Removed'} {each.name} ({each.id}).")


def backup(
    context: typer.Context,
    file: Annotated[Path, Argument(help="The zip file to write.")],
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Write the whole library, frames included, to one file."""
    from vtgraph.cli.progress import Display

    with open_existing(context) as library, Display() as display:
        made = library.backup(file, overwrite=overwrite, dry_run=dry_run, progress=display)
    say_json(made) if as_json else say(f"{file}: {_contents(made)}.")
    say_if_dry(dry_run)


def restore(
    context: typer.Context,
    file: Annotated[Path, Argument(help="A file that `db backup` wrote.")],
    overwrite: Overwrite = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Make the library that of a backup. It asks first unless the library is empty."""
    from vtgraph.cli.progress import Display
    from vtgraph.library import Library

    def attempt(may_replace: bool) -> Backup:
        with Display() as display:
            return Library.restore(
                file, folder, overwrite=may_replace, dry_run=dry_run, progress=display
            )

    folder = folder_of(context)
    try:
        restored = attempt(overwrite)
    except WouldLoseError as error:
        restored = attempt(agreed(error, dry_run))
    say_json(restored) if as_json else say(f"{folder}: {_contents(restored)}.")
    say_if_dry(dry_run)


def _contents(backup: Backup) -> str:
    frames = f", {count(backup.frames, 'frame')}" if backup.frames else ""
    return f"{count(backup.videos, 'video')}, {count(backup.nodes, 'node')}{frames}"


def _say_acceptance(report: ImportReport) -> None:
    videos = report.videos
    for each in videos:
        for line in filter(None, (each.error, *each.notes)):
            warn(f"{'failed' if line == each.error else 'note':<10} {line}")
    unframed = [str(each.name) for each in videos if each.frames_missing]
    failed = [each.file for each in videos if each.error]
    rows = [
        ("trees", report.trees_loaded, len(failed), failed),
        ("frames", sum(each.frames for each in videos), report.frames_missing, unframed),
        (
            "subtitles",
            sum(e.has_subtitles for e in videos),
            len(report.subtitles_missing),
            report.subtitles_missing,
        ),
        (
            "question files",
            sum(bool(e.questions) for e in videos),
            len(report.questions_missing),
            report.questions_missing,
        ),
    ]
    say_table(
        ["", "LOADED", "MISSING", "WHERE"],
        (
            [
                what,
                f"{loaded:,}",
                f"{missing:,}",
                ", ".join(names[:_LISTED]) + " …" * bool(names[_LISTED:]),
            ]
            for what, loaded, missing, names in rows
            if loaded or missing
        ),
    )
    states = ", ".join(f"{n} {state}" for state, n in Counter(e.state for e in videos).items())
    verdict = "Accepted." if report.accepted else f"Not accepted. {' '.join(report.problems)}"
    say(f"{states}. {verdict}")
