"""Options and steps that several commands have."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from vtgraph.cli.output import warn
from vtgraph.errors import NotFoundError, WouldLoseError

if TYPE_CHECKING:
    from vtgraph.library import Library

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
VideoName = Annotated[str, typer.Argument(metavar="VIDEO", help="A file name, a path or an id.")]
OneOrAll = Annotated[
    str | None, typer.Argument(metavar="[VIDEO]", help="A name, a path or an id. Default: all.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]
InVideos = Annotated[
    list[str] | None, typer.Option(help="Only this video: a name, path or id. Repeatable.")
]
WithTags = Annotated[
    list[str] | None, typer.Option("--tag", help="Only videos with this tag. Repeatable.")
]
RecordedFrom = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only videos recorded on this day or later.")
]
RecordedTo = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only videos recorded on this day or earlier.")
]
AnswerMode = Annotated[
    Literal["fast", "thorough", "agent"], typer.Option(help="One call, four, or a loop of tools.")
]
AnswerModel = Annotated[
    str | None, typer.Option(help="A hosted model to answer. Without any, it quotes the videos.")
]
VisionModel = Annotated[str | None, typer.Option(help="A hosted vision model to inspect frames.")]
WritingModel = Annotated[str | None, typer.Option(help="A hosted vision model to write the Cards.")]
TextModel = Annotated[str | None, typer.Option(help="A hosted text model. Default: the --vlm.")]
PriceIn = Annotated[float | None, typer.Option(help="The price of a million tokens in.")]
PriceOut = Annotated[float | None, typer.Option(help="The price of a million tokens out.")]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Their OpenAI-compatible server. Default: OpenAI.")
]
Budget = Annotated[
    str | None, typer.Option(help="Stop before this: 2.50 in money, '200 calls' or '1M tokens'.")
]


def given_settings(context: typer.Context) -> dict[str, Any]:
    """The command's options that are settings."""
    from vtgraph.settings import Settings

    return {name: context.params[name] for name in Settings.model_fields.keys() & context.params}


def agreed(error: WouldLoseError, dry_run: bool) -> bool:
    """Returns only with a person's yes. With nobody there to ask, the error stands."""
    if not (dry_run or sys.stdin.isatty()):
        raise error
    warn(error.loss)
    return dry_run or typer.confirm("Go on?", abort=True, err=True)


def folder_of(context: typer.Context) -> Path:
    from vtgraph.settings import library_folder

    return library_folder(context.obj)


def exists(folder: Path) -> bool:
    from vtgraph.settings import Settings
    from vtgraph.store.server import LocalServer

    return LocalServer(folder).home.exists() or Settings.load(folder).neo4j_uri is not None


def open_library(folder: Path, **settings: Any) -> Library:
    from vtgraph.cli.progress import Display
    from vtgraph.library import Library

    with Display() as display:
        return Library.open(folder, progress=display, **settings)


def existing_folder(context: typer.Context) -> Path:
    """A mistyped folder should be an error, not a new and empty library."""
    if not exists(folder := folder_of(context)):
        raise NotFoundError(f"There is no library at {folder}. `vtgraph add FILE` makes one.")
    return folder


def open_existing(context: typer.Context, **settings: Any) -> Library:
    return open_library(existing_folder(context), **settings)
