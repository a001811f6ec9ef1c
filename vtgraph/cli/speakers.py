"""`vtgraph speakers`: listing who speaks, and naming them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import say_result, say_table, span, warn
from vtgraph.errors import UsageError
from vtgraph.times import clock

if TYPE_CHECKING:
    from vtgraph.tree.speakers import Speaker


def speakers(
    context: typer.Context,
    words: Annotated[
        list[str] | None, Argument(metavar="[VIDEO] | name VIDEO SPEAKER NAME")
    ] = None,
    video: Annotated[str | None, Option(help="Only this video.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List who speaks, or name a speaker. Two who get the same name become one."""
    match words or []:
        case ["name", video, speaker, first, *rest]:
            with open_library(context) as library:
                named = library.name_speaker(video, speaker, " ".join([first, *rest]))
            say_result(named, as_json, lambda _: _say_speakers([named]))
        case [] | [_] as given if given != ["name"]:
            with open_library(context) as library:
                say_result(library.speakers(given[0] if given else video), as_json, _say_speakers)
        case _:
            raise UsageError('Give a video, or: name VIDEO "Speaker 1" "Ann Lee".')


def _say_speakers(found: Sequence[Speaker]) -> None:
    if not found:
        warn("No speakers are known. `vtgraph add` finds them, by labels or by voice.")
        return
    rows = (
        [
            s.video,
            s.name,
            clock(round(s.seconds)),
            span(s.start, s.end),
            ", ".join(x for x in s.labels if x != s.name),
        ]
        for s in found
    )
    say_table(["VIDEO", "SPEAKER", "TALKS", "LISTEN AT", "WAS"], rows)
