"""The `vtgraph` command. Commands import what they need when they run, so `--help` is instant."""

import atexit
import gc
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vtgraph.cli import (
    add,
    ask,
    db,
    doctor,
    entities,
    eval,
    import_export,
    notes,
    repair,
    search,
    serve,
    speakers,
    videos,
)
from vtgraph.cli.output import printable, warn
from vtgraph.errors import UsageError, VtgraphError, error_message
from vtgraph.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_NAMES = {"list_videos": "list", "evaluate": "eval", "import_trees": "import"}
for command in (
    *(add.add, videos.list_videos, videos.show, videos.tag, videos.remove),
    *(search.search, ask.ask, speakers.speakers, search.clip, serve.serve, serve.browser, ask.mcp),
    *(repair.verify, repair.repair, notes.correct, notes.supplement, notes.notes, notes.withdraw),
    *(eval.evaluate, import_export.import_trees, import_export.export, add.demo, doctor.doctor),
):
    app.command(_NAMES.get(command.__name__))(command)
app.add_typer(entities.app, name="entities")
app.add_typer(db.app, name="db")


def _version(asked: bool) -> None:
    if asked:
        print(f"vtgraph {__version__}")
        raise typer.Exit


@app.callback()
def global_options(
    context: typer.Context,
    library: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The library's folder. Else VTGRAPH_LIBRARY, else your own default."
        ),
    ] = None,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Log each stage, model call and retry.")
    ] = False,
    _: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Index long videos into Neo4j, find moments in them, and answer questions."""
    from vtgraph.cli.log import logging_to_terminal

    context.obj = library
    context.with_resource(logging_to_terminal(verbose))


def _skip_last_collection() -> None:
    if "torch" not in sys.modules:  # whose Triton would report all that is left as leaks
        gc.freeze()


def main() -> None:
    # Garbage collection during the imports, and again at exit, would take a fifth of a search.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    warnings.formatwarning = lambda message, *_, **__: printable(f"Warning: {message}\n")
    try:
        app(prog_name="vtgraph")
    except (VtgraphError, OSError) as error:
        warn(f"Error: {error_message(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        from vtgraph.cli.log import report_unexpected

        report_unexpected(error)
        sys.exit(1)
