"""The files of an import, from a folder or a zip. No name can lead outside either."""

import os
import posixpath
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Protocol

from vtgraph.errors import MediaError, UsageError

_PICTURES = (".jpg", ".jpeg", ".png", ".webp")


class ImportFiles(Protocol):
    names: list[str]
    """The names of its files, with forward slashes, less pictures and hidden files."""
    folders: set[str]

    def read(self, name: str, limit: int) -> bytes | None:
        """Return a file's bytes, or None if there is no such file inside."""


@contextmanager
def open_files(path: Path) -> Iterator[ImportFiles]:
    """Open a folder or a zip. For any other file, open its folder without the subfolders."""
    if not path.exists():
        raise UsageError(f"There is no file or folder at {path}.")
    if path.suffix.lower() != ".zip" or path.is_dir():
        yield _Folder(path if path.is_dir() else path.parent, deep=path.is_dir())
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile, UnicodeError, NotImplementedError:
        raise UsageError(f"{path.name} is not a whole zip file. Download it again.") from None
    with archive:
        yield _Zip(archive)


def resolve(name: str, relative: str) -> str:
    """Return the name of the file that the file `name` refers to by a relative path."""
    return posixpath.normpath(name[: name.rfind("/") + 1] + relative.replace("\\", "/"))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _too_large(name: str, limit: int) -> MediaError:
    return MediaError(f"{name} is larger than the limit of {limit // 10**6} MB.")


class _Folder:
    def __init__(self, root: Path, *, deep: bool) -> None:
        self._root = os.path.realpath(root)
        self._is_inside = cache(self._leads_inside)
        self.names: list[str] = []
        self.folders: set[str] = set()
        for folder, subfolders, files in os.walk(self._root):
            prefix = Path(folder).relative_to(self._root).as_posix()
            self.folders.add(prefix)
            subfolders[:] = [n for n in subfolders if deep and not _is_hidden(n) and n != "frames"]
            listed = (f for f in files if not _is_hidden(f) and not f.lower().endswith(_PICTURES))
            self.names += [posixpath.normpath(f"{prefix}/{name}") for name in listed]
        self.names.sort()

    # This uses os.path, since it runs for every frame and pathlib would double its time.
    def read(self, name: str, limit: int) -> bytes | None:
        path = f"{self._root}/{name}"
        try:
            if stat.S_ISLNK((status := os.lstat(path)).st_mode):
                is_inside, status = self._leads_inside(path), os.stat(path)  # noqa: PTH116
            else:
                is_inside = self._is_inside(path.rpartition("/")[0])
        except OSError, ValueError:
            return None
        if not is_inside or not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > limit:
            raise _too_large(name, limit)
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()

    def _leads_inside(self, path: str) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)


class _Zip:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        # Some Windows programs write backslashes.
        self._entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist()}
        shown = [name for name in self._entries if not any(map(_is_hidden, name.split("/")))]
        self.names = sorted(n for n in shown if not n.lower().endswith(("/", *_PICTURES)))
        self.folders = {posixpath.dirname(name).removesuffix("/frames") for name in shown}

    def read(self, name: str, limit: int) -> bytes | None:
        if not (entry := self._entries.get(name)):
            return None
        if entry.file_size > limit:
            raise _too_large(name, limit)
        try:
            with self._archive.open(entry) as file:
                return file.read(limit)  # whatever size the entry claims to have
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            reason = "it needs a password" if entry.flag_bits & 1 else error
            raise MediaError(f"{name} cannot be unpacked: {reason}.") from None
