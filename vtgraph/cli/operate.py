"""Commands for the server and the machine."""

import typer

from vtgraph.cli.output import say, say_json
from vtgraph.cli.shared import AsJson, folder_of, open_library

db = typer.Typer(no_args_is_help=True, help="Start, stop, back up and restore the library's Neo4j.")


@db.command()
def start(context: typer.Context, as_json: AsJson = False) -> None:
    """Start the server. Other commands do so by themselves; it stops when long idle."""
    with open_library(folder_of(context)):
        status(context, as_json)


@db.command()
def stop(context: typer.Context, as_json: AsJson = False) -> None:
    """Stop the server and the keeper. A program with the library open will start them again."""
    from vtgraph.keeper.control import stop_library

    stop_library(folder_of(context))
    status(context, as_json)


@db.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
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


def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the machine and the library, and name the fix for what is wrong."""
    from vtgraph.doctor import examine

    findings = []
    for finding in examine(folder_of(context)):
        findings.append(finding)
        if not as_json:
            say(f"{finding.status:<8}{finding.check:<10}{finding.detail}")
            if finding.fix:
                say(f"{'':<18}{finding.fix}")
    if as_json:
        say_json(findings)
    if any(finding.status == "problem" for finding in findings):
        raise typer.Exit(1)
