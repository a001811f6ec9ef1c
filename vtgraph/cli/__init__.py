"""The `vtgraph` command. Commands import what they need when they run, so `--help` is instant."""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from vtgraph.cli import ask, entities, evaluate, find, index, look, operate, transfer, upkeep, use
from vtgraph.cli.output import printable, warn
from vtgraph.errors import UsageError, VtgraphError, explained
from vtgraph.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: list[Callable[..., None]] = [
    *(index.add, use.list_videos, use.show, index.tag, transfer.remove),
    *(find.search, ask.ask, find.clip, look.serve, look.browser, ask.mcp),
    *(upkeep.verify, upkeep.repair, upkeep.correct, upkeep.supplement, upkeep.notes),
    *(upkeep.withdraw, evaluate.evaluate, transfer.import_trees, transfer.export),
    *(use.demo, operate.doctor),
]
_NAMES = {"list_videos": "list", "evaluate": "eval", "import_trees": "import"}
for command in _COMMANDS:
    app.command(_NAMES.get(command.__name__))(command)
operate.db.command()(transfer.backup)
operate.db.command()(transfer.restore)
app.add_typer(entities.entities, name="entities")
app.add_typer(operate.db, name="db")


def _version(asked: bool) -> None:
    if asked:
        print(f"vtgraph {__version__}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    library: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The library's folder. Else VTGRAPH_LIBRARY, else your own default."
        ),
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Index long videos into Neo4j, find moments in them, and answer questions."""
    context.obj = library


def _skip_last_collection() -> None:
    if "torch" not in sys.modules:  # whose Triton would report all that is left as leaks
        gc.freeze()


def main() -> None:
    # Looking for garbage among what the imports make, then again at exit, is a fifth of a search.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    warnings.formatwarning = lambda message, *_, **__: printable(f"Warning: {message}\n")
    try:
        app(prog_name="vtgraph")
    except (VtgraphError, OSError) as error:
        warn(f"Error: {explained(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
