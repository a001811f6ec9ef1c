"""Options and steps that several commands have."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from vtgraph.errors import NotFoundError

if TYPE_CHECKING:
    from vtgraph.library import Library

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
VideoName = Annotated[str, typer.Argument(metavar="VIDEO", help="A file name, a path or an id.")]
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
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Their OpenAI-compatible server. Default: OpenAI.")
]
Budget = Annotated[
    str | None, typer.Option(help="Stop before this: 2.50 in money, '200 calls' or '1M tokens'.")
]


def folder_of(context: typer.Context) -> Path:
    from vtgraph.settings import library_folder

    return library_folder(context.obj)


def exists(folder: Path) -> bool:
    from vtgraph.settings import Settings
    from vtgraph.store.server import LocalServer

    return LocalServer(folder).home.exists() or Settings.load(folder).neo4j_uri is not None


def open_library(folder: Path, **settings: Any) -> "Library":
    from vtgraph.cli.progress import Display
    from vtgraph.library import Library

    with Display() as display:
        return Library.open(folder, progress=display, **settings)


def existing_folder(context: typer.Context) -> Path:
    """A mistyped folder should be an error, not a new and empty library."""
    if not exists(folder := folder_of(context)):
        raise NotFoundError(f"There is no library at {folder}. `vtgraph add FILE` makes one.")
    return folder


def open_existing(context: typer.Context, **settings: Any) -> "Library":
    return open_library(existing_folder(context), **settings)
