"""`vtgraph import` and `vtgraph export`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import count, exit_if, say, say_if_dry, say_result, say_table, warn
from vtgraph.cli.progress import Display
from vtgraph.errors import UsageError

if TYPE_CHECKING:
    from vtgraph.exchange.exporting import Exported
    from vtgraph.exchange.importing.run import ImportReport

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
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Take in trees that were built elsewhere. Run it again to resume."""
    if not path.exists():  # before a server is started for nothing
        raise UsageError(f"There is no file or folder at {path}.")
    with open_library(context, create=True) as library, Display() as display:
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
    say_result(report, as_json, _say_report)
    say_if_dry(dry_run)
    exit_if(failed=not report.accepted)


def export(
    context: typer.Context,
    video: options.OneOrAll = None,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            help="A .json, .srt, .vtt, .md, .chapters.vtt or .chapters.txt file, or a folder.",
        ),
    ] = ".",
    format: Annotated[
        str | None,
        Option(
            help="treeindex, srt, vtt, markdown, chapters or description. Default: by the name."
        ),
    ] = None,
    form: Annotated[
        Literal["cards", "older"] | None,
        Option(help="Of a TreeIndex. Default: as it was imported, else cards."),
    ] = None,
    embeddings: Annotated[bool, Option(help="Give each node its summary's vector.")] = False,
    frames: Annotated[bool, Option(help="Write a TreeIndex's frames beside it.")] = True,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Write trees as TreeIndex JSON, transcripts as SRT or VTT, outlines, or chapters."""
    with open_library(context) as library, Display() as display:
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
    say_result(exported, as_json, _say_exported)
    say_if_dry(dry_run)


def _say_exported(exported: list[Exported]) -> None:
    for each in exported:
        if each.path:
            say(f"{each.path}" + (f", with {count(each.frames, 'frame')}" if each.frames else ""))
        else:
            warn(f"{each.video} has nothing of the kind.")


def _say_report(report: ImportReport) -> None:
    videos = report.videos
    for each in videos:
        for line in filter(None, (each.error, *each.notes)):
            warn(f"{'failed' if line == each.error else 'note':<10} {line}")
    rows = []

    def add_row(what: str, loaded: int, names: Sequence[str], missing: int | None = None) -> None:
        missing = len(names) if missing is None else missing
        where = ", ".join(names[:_LISTED]) + (" …" if names[_LISTED:] else "")
        if loaded or missing:
            rows.append([what, f"{loaded:,}", f"{missing:,}", where])

    unframed = [str(each.name) for each in videos if each.frames_missing]
    add_row("trees", report.trees_loaded, [each.file for each in videos if each.error])
    add_row("frames", sum(each.frames for each in videos), unframed, report.frames_missing)
    add_row("subtitles", sum(each.has_subtitles for each in videos), report.subtitles_missing)
    add_row("question files", sum(bool(e.questions) for e in videos), report.questions_missing)
    say_table(["", "LOADED", "MISSING", "WHERE"], rows)
    states = ", ".join(f"{n} {state}" for state, n in Counter(e.state for e in videos).items())
    verdict = "Accepted." if report.accepted else f"Not accepted. {' '.join(report.problems)}"
    say(f"{states}. {verdict}")
