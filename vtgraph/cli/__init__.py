"""The `vtgraph` command. Commands import what they need when they run, so `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from vtgraph.cli import entities, find, index, operate, use
from vtgraph.cli.output import warn
from vtgraph.errors import UsageError, VtgraphError
from vtgraph.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (index.add, find.search, find.clip, use.show, index.tag, index.remove, use.demo):
    app.command()(command)
app.command("eval")(find.evaluate)
app.command()(operate.doctor)
app.add_typer(entities.entities, name="entities")
app.command("list")(use.list_videos)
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
    """Index long videos into Neo4j and find moments in them."""
    context.obj = library


def main() -> None:
    try:
        app(prog_name="vtgraph")
    except (VtgraphError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
