"""Finding the files to index under the paths that a user names, each with its subtitle files."""

import hashlib
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vtgraph.errors import MediaError
from vtgraph.sources.sidecars import (
    DATA_SUFFIXES,
    MEDIA_SUFFIXES,
    SUBTITLE_SUFFIXES,
    Folder,
    folders_of,
    is_subtitle_file,
)

_JUNK_FOLDER = re.compile(
    r"(?i)\..*|__MACOSX|@eaDir|[#@]recycle|#snapshot|@Recently-Snapshot|@tmp|@transcode"
    r"|\$RECYCLE\.BIN|RECYCLE[RD]|System Volume Information|lost\+found|Network Trash Folder"
)
"""Hidden folders, and those in which a system keeps deleted files, previews and stubs."""


@dataclass(frozen=True)
class Source:
    """A file to index with the files that belong to it, or the problem with a path."""

    path: Path
    sidecars: tuple[Path, ...] = ()
    """Its subtitle files."""
    problem: str | None = None
    info: Path | None = None
    """yt-dlp's description of it."""
    copies: tuple[Path, ...] = ()
    """Files with its sound alone."""
    note: str | None = None

    @property
    def is_subtitles(self) -> bool:
        return self.path.suffix.lower() in SUBTITLE_SUFFIXES | DATA_SUFFIXES

    @property
    def files(self) -> list[Path]:
        """All that is read of it."""
        return [self.path, *self.sidecars, *filter(None, [self.info])]


def find_sources(paths: Iterable[Path], indexed: Container[str] = ()) -> list[Source]:
    """Return the files to index. Subtitles go with their video if that is named or `indexed`."""
    found: dict[Path, str | None] = {}
    for path in paths:
        found.update(_files(Path(os.path.abspath(path.expanduser()))))  # noqa: PTH100 - keeps links

    folder_at = cache(Folder)
    sources: dict[Path, Source] = {}
    for path, problem in found.items():
        if problem:
            sources[path] = Source(path, problem=problem)
            continue
        owners = (
            video for each in folders_of(path) for video in folder_at(each).owners.get(path, ())
        )
        known = [video for video in owners if video in found or str(video) in indexed]
        if known or not _repeats_another(path, found):
            for chosen in known or [path]:
                sources[chosen] = _source(chosen, list(map(folder_at, folders_of(chosen))))
    return list(sources.values())


def _source(path: Path, folders: Sequence[Folder]) -> Source:
    own, note = folders[0].belongings.get(path, []), None
    copies = tuple(file for file in own if file.suffix.lower() in MEDIA_SUFFIXES)
    if Source(path).is_subtitles and not any(path in folder.owners for folder in folders):
        names = [video.name for folder in folders for video in folder.possible_owners(path)]
        if names:
            note = (
                f"Its name does not say whether it belongs to {' or '.join(names[:3])}, so it "
                "stands alone. If it does, give it the video's name, or use --subtitles."
            )
    info = folders[0].info_file(path)
    return Source(path, tuple(x for x in own if x not in (*copies, info)), None, info, copies, note)


def _repeats_another(path: Path, found: Container[Path]) -> bool:
    """True for the JSON that Whisper writes beside the same transcript in other forms."""
    is_data = path.suffix.lower() in DATA_SUFFIXES
    return is_data and any(path.with_suffix(suffix) in found for suffix in SUBTITLE_SUFFIXES)


def digest(paths: Sequence[Path], progress: Callable[[int], object] | None = None) -> str:
    """Return the SHA-256 of the files' contents. `progress` gets the bytes read of each."""
    sha256 = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(16 << 20):
                sha256.update(chunk)
                if progress:
                    progress(file.tell())
    return sha256.hexdigest()


def check_name(path: Path) -> None:
    try:
        str(path).encode()
    except UnicodeError:
        raise MediaError(f"The path {str(path)!a} is not valid UTF-8. Rename it.") from None


def _files(path: Path) -> Iterator[tuple[Path, str | None]]:
    if os.path.isfile(path):  # noqa: PTH113 - unlike pathlib, never raises
        yield path, None
    elif not os.path.isdir(path):  # noqa: PTH112
        yield path, f"There is no readable file or folder at {path}."
    elif files := list(_walk(path)):
        yield from files
    else:
        yield path, f"{path} holds no video, audio or subtitle files."


def _walk(top: Path) -> Iterator[tuple[Path, str | None]]:
    visited = set()
    errors: list[OSError] = []
    for folder, subfolders, names in os.walk(top, followlinks=True, onerror=errors.append):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _JUNK_FOLDER.fullmatch(name))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in MEDIA_SUFFIXES or is_subtitle_file(path):
                yield from _files(path)
    for error in errors:
        yield Path(error.filename), f"{error.filename} cannot be read: {error.strerror}."
