"""Files that vtgraph writes for the user: how they are named, and what they may not replace."""

import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vtgraph.errors import UsageError
from vtgraph.store.graph import Graph


def safe_stem(name: str) -> str:
    stem = re.sub(r"\.\w{2,4}$", "", name)
    return re.sub(r"[^\w.-]+", "_", stem)[:60].strip(".").lstrip("-") or "video"


def check_targets(graph: Graph, targets: Iterable[Path], *, overwrite: bool) -> None:
    if not (existing := [target for target in targets if target.exists()]):
        return
    paths = (Path(file["path"]) for file in graph.run("videos.files"))
    sources = {_inode(path) for path in paths if path.exists()}
    for target in existing:
        if _inode(target) in sources:
            raise UsageError(f"{target} is one of the library's videos. Choose another name.")
    if not overwrite:
        raise UsageError(f"{existing[0]} exists. Choose another name, or add --overwrite.")


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a temporary file, which replaces the target only if the block succeeds."""
    if not target.parent.is_dir():
        raise UsageError(f"There is no folder {target.parent}.")
    part = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        part.touch()  # so that a folder that cannot be written is found before the work
        yield part
        part.replace(target)
    finally:
        part.unlink(missing_ok=True)


def _inode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
