"""Files uploaded from the web page. They are kept in the library's folder, and move with it."""

import os
from pathlib import Path

from vtgraph.store.graph import Graph
from vtgraph.store.private import private_folder, write_private

_FOLDER, _LAST_PLACE = "uploads", ".place"


def uploads_folder(library: Path) -> Path:
    folder = private_folder(library / _FOLDER)
    if not (folder / _LAST_PLACE).exists():
        write_private(folder / _LAST_PLACE, str(folder))
    return folder


def is_upload(library: Path, path: Path) -> bool:
    """True if the page stored this file: it lies in one of the folders that uploads are sent to."""
    return path.parent.parent == library / _FOLDER and not path.parent.is_symlink()


def follow_move(graph: Graph, library: Path) -> None:
    """Update the stored paths of uploads if the library's folder has moved."""
    folder = library / _FOLDER
    if (note := folder / _LAST_PLACE).exists() and (old := note.read_text("utf-8")) != str(folder):
        graph.run("videos.move_files", old=old + os.sep, new=f"{folder}{os.sep}")
        write_private(note, str(folder))
