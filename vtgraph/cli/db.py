"""`vtgraph db`: the commands on the library's Neo4j."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from vtgraph.cli import options
from vtgraph.cli.opening import folder_of, open_library
from vtgraph.cli.output import confirm, count, say, say_if_dry, say_json, say_result
from vtgraph.cli.progress import Display
from vtgraph.errors import WouldLoseError

if TYPE_CHECKING:
    from vtgraph.exchange.backup import Backup

app = typer.Typer(
    help="Start, stop, back up and restore the library's Neo4j.", no_args_is_help=True
)


@app.command()
def start(context: typer.Context, as_json: options.AsJson = False) -> None:
    """Start the server. Other commands do so by themselves; it stops when long idle."""
    with open_library(context, create=True):
        status(context, as_json)


@app.command()
def stop(context: typer.Context, as_json: options.AsJson = False) -> None:
    """Stop the server and the keeper. A program with the library open will start them again."""
    from vtgraph.keeper.control import stop_library

    stop_library(folder_of(context))
    status(context, as_json)


@app.command()
def status(context: typer.Context, as_json: options.AsJson = False) -> None:
    """Say whether the server runs, and how to connect to it."""
    from vtgraph.keeper.control import library_status
    from vtgraph.settings import Settings

    folder = folder_of(context)
    found = library_status(folder, Settings.load(folder))
    if as_json:
        say_json(found)
    elif not found.managed:
        reply = "answers" if found.running else "does not answer; `vtgraph doctor` says why"
        say(f"Your own Neo4j at {found.uri} {reply}.")
    elif not found.running:
        say(f"Neo4j is not running for {folder}.")
    else:
        say(f"Neo4j is running for {folder} (process {found.neo4j_pid}).")
        say(f"  Bolt      {found.uri}\n  Browser   {found.browser}")
        say(f"  User      neo4j\n  Password  in {found.password_file}")


@app.command()
def backup(
    context: typer.Context,
    file: Annotated[Path, Argument(help="The zip file to write.")],
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Write the whole library, frames included, to one file."""
    with open_library(context) as library, Display() as display:
        made = library.backup(file, overwrite=overwrite, dry_run=dry_run, progress=display)
    say_result(made, as_json, f"{file}: {_contents(made)}.")
    say_if_dry(dry_run)


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, Argument(help="A file that `db backup` wrote.")],
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    as_json: options.AsJson = False,
) -> None:
    """Make the library that of a backup. It asks first unless the library is empty."""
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
        restored = attempt(confirm(error, dry_run))
    say_result(restored, as_json, f"{folder}: {_contents(restored)}.")
    say_if_dry(dry_run)


def _contents(backup: Backup) -> str:
    frames = f", {count(backup.frames, 'frame')}" if backup.frames else ""
    return f"{count(backup.videos, 'video')}, {count(backup.nodes, 'node')}{frames}"
