"""Opens the library that a command line names, with the settings that its options give."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from vtgraph.cli.progress import Display
from vtgraph.errors import NotFoundError

if TYPE_CHECKING:
    from vtgraph.library import Library


def given_settings(context: typer.Context) -> dict[str, Any]:
    """Return the command's parameters that have the name of a setting."""
    from vtgraph.settings import Settings

    return {name: context.params[name] for name in Settings.model_fields.keys() & context.params}


def folder_of(context: typer.Context, *, must_exist: bool = False) -> Path:
    """Return the library's folder. `must_exist` keeps a typo from making a new, empty library."""
    from vtgraph.settings import library_folder

    folder = library_folder(context.obj)
    if must_exist and not has_library(folder):
        raise NotFoundError(f"There is no library at {folder}. `vtgraph add FILE` makes one.")
    return folder


def has_library(folder: Path) -> bool:
    from vtgraph.settings import Settings
    from vtgraph.store.server import LocalServer

    return LocalServer(folder).home.exists() or Settings.load(folder).neo4j_uri is not None


def open_library(context: typer.Context, *, create: bool = False) -> Library:
    """Open the library, showing progress while Neo4j is fetched and started."""
    from vtgraph.library import Library

    folder = folder_of(context, must_exist=not create)
    with Display() as display:
        return Library.open(folder, progress=display, **given_settings(context))
