"""`vtgraph doctor`, which prints each finding as soon as it is made."""

import typer

from vtgraph.cli import options
from vtgraph.cli.opening import folder_of
from vtgraph.cli.output import exit_if, say, say_json


def doctor(context: typer.Context, as_json: options.AsJson = False) -> None:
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
    exit_if(failed=any(finding.status == "problem" for finding in findings))
