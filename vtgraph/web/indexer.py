"""Stores the files that the page uploads, and indexes one lot (files sent together) at a time."""

import logging
import re
import shutil
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Literal

import anyio
from pydantic import BaseModel

from vtgraph.errors import NotFoundError, UsageError, VtgraphError, error_message
from vtgraph.exchange.targets import atomic_write
from vtgraph.library import Library
from vtgraph.progress import Progress
from vtgraph.sources.sidecars import DATA_SUFFIXES, MEDIA_SUFFIXES, SUBTITLE_SUFFIXES
from vtgraph.store.private import private_folder
from vtgraph.store.uploads import uploads_folder

_NOT_IN_A_NAME = re.compile(r'[\0-\x1f/\\:*?"<>|]')
_LONGEST_NAME = 200
_SPARE_BYTES = 10**9
logger = logging.getLogger(__name__)


class Addition(BaseModel):
    names: list[str]
    state: Literal["waiting", "working", "done", "failed"] = "waiting"
    doing: str = ""
    share: float | None = None
    """This is how much of `doing` is finished, from 0 to 1."""
    messages: list[str] = []


class Indexer:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._uploads = uploads_folder(library.folder)
        self._worker, self._cancel = ThreadPoolExecutor(1), Event()
        self.additions: list[Addition] = []

    async def receive(self, lot: str, name: str, size: int, chunks: AsyncIterator[bytes]) -> None:
        """Save an upload in the library, because a browser never tells a file's path."""
        given = Path(_NOT_IN_A_NAME.sub("_", name).lstrip(". "))
        if given.suffix.lower() not in MEDIA_SUFFIXES | SUBTITLE_SUFFIXES | DATA_SUFFIXES:
            raise UsageError(f"{name} is not a video, audio or subtitle file.")
        if size + _SPARE_BYTES > shutil.disk_usage(self._uploads).free:
            raise UsageError(f"The disk has no room for a copy of {name}. Use `vtgraph add`.")
        stem = given.stem.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
        if (target := private_folder(self._uploads / lot) / (stem + given.suffix)).exists():
            raise UsageError(f"{name} has been sent already.")
        with atomic_write(target) as part:
            async with await anyio.open_file(part, "wb") as file:
                async for chunk in chunks:
                    await file.write(chunk)

    def add_lot(self, lot: str) -> Addition:
        if not (files := sorted((self._uploads / lot).glob("[!.]*"))):
            raise NotFoundError("No file has been sent.")
        return self.add(files)

    def add(self, files: list[Path]) -> Addition:
        self.additions.append(addition := Addition(names=[file.name for file in files]))
        self._worker.submit(self._add, addition, files)
        return addition

    def close(self) -> None:
        self._cancel.set()
        self._worker.shutdown(cancel_futures=True)

    def _add(self, addition: Addition, files: list[Path]) -> None:
        def follow(progress: Progress) -> None:
            addition.doing = f"{progress.doing} {progress.name}"
            addition.share = progress.done / progress.total if progress.total else None

        addition.state, has_failed = "working", True
        try:
            results = self._library.add(files, progress=follow, cancel=self._cancel)
            for result in results:
                paused = "It stopped before the budget." if result.state == "paused" else None
                texts = filter(None, (result.error, paused, *result.notes))
                addition.messages += [f"{result.path.name}: {text}" for text in texts]
                if result.error and not result.id and result.path.is_relative_to(self._uploads):
                    result.path.unlink(missing_ok=True)  # our own copy of an unusable file
            has_failed = any(result.error for result in results)
        except (VtgraphError, OSError) as error:
            addition.messages.append(error_message(error))
        except Exception:
            logger.exception("Indexing failed")
            addition.messages.append("Indexing failed. The server's terminal says why.")
        finally:
            addition.state = "failed" if has_failed else "done"
