"""Finding the files to index under the paths that a user names, each with its subtitle files."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vtgraph.errors import MediaError
from vtgraph.media.languages import same_language

SUBTITLE_SUFFIXES = frozenset(".ass .sbv .srt .ssa .vtt".split())
MEDIA_SUFFIXES = frozenset(
    """.3gp .asf .avi .dv .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogg .ogv .rm
    .rmvb .ts .vob .webm .wmv .aac .ac3 .aif .aiff .amr .caf .flac .m4a .m4b .mka .mp3
    .oga .opus .wav .wma""".split()
)
# Between a video's name and ".srt": nothing, ".en", ".zh-CN", ".es-419", ".English.sdh", ".mp4".
_SIDECAR_TAGS = re.compile(r"(?:\.[^\W\d_]{2,12}(?:[-_]\w{2,8}){0,3}){0,2}")


@dataclass(frozen=True)
class Source:
    """A file to index with the subtitle files beside it, or the problem with a path."""

    path: Path
    sidecars: tuple[Path, ...] = ()
    problem: str | None = None

    @property
    def is_subtitles(self) -> bool:
        return self.path.suffix.lower() in SUBTITLE_SUFFIXES


def find_sources(paths: Iterable[Path], indexed: Container[str] = ()) -> list[Source]:
    """Return the files to index. Subtitles go with their video if that is named or `indexed`."""
    found: dict[Path, str | None] = {}
    for path in paths:
        found.update(_files(Path(os.path.abspath(path.expanduser()))))  # noqa: PTH100 - keeps links

    owners = cache(_sidecar_owners)
    sources: dict[Path, Source] = {}
    for path, problem in found.items():
        if problem:
            sources[path] = Source(path, problem=problem)
            continue
        videos, sidecars = owners(path.parent)
        known = [video for video in videos.get(path, []) if video in found or str(video) in indexed]
        for chosen in known or [path]:
            sources[chosen] = Source(chosen, tuple(sidecars.get(chosen, ())))
    return list(sources.values())


def choose_sidecar(source: Source, language: str | None) -> Path | None:
    """Return the subtitle file in `language`, else one that names no language, else English."""

    def rank(sidecar: Path) -> tuple[bool, ...]:
        rest = sidecar.stem.lower().removeprefix(source.path.stem.lower())
        tags = rest.removeprefix(source.path.suffix.lower()).replace("_", "-").split(".")[1:]
        return (
            "forced" not in tags,
            language in tags,
            any(same_language(tag, language) for tag in tags),
            not tags,
            any(same_language(tag, "en") for tag in tags),
        )

    return max(source.sidecars, key=rank, default=None)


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
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in MEDIA_SUFFIXES | SUBTITLE_SUFFIXES:
                yield from _files(path)
    for error in errors:
        yield Path(error.filename), f"{error.filename} cannot be read: {error.strerror}."


def _sidecar_owners(folder: Path) -> tuple[dict[Path, list[Path]], dict[Path, list[Path]]]:
    """Return the videos of each subtitle file in a folder, and the subtitle files of each video."""
    files = sorted(folder.glob("[!.]*"))
    by_name: dict[str, list[Path]] = defaultdict(list)
    for video in (file for file in files if file.suffix.lower() in MEDIA_SUFFIXES):
        by_name[video.stem.lower()].append(video)
        by_name[video.name.lower()].append(video)

    videos: dict[Path, list[Path]] = {}
    sidecars: dict[Path, list[Path]] = defaultdict(list)
    for sidecar in (file for file in files if file.suffix.lower() in SUBTITLE_SUFFIXES):
        name = stem = sidecar.stem.lower()
        while name not in by_name and "." in name:  # the video with the longest name owns it
            name = name.rpartition(".")[0]
        if name in by_name and _SIDECAR_TAGS.fullmatch(stem.removeprefix(name)):
            videos[sidecar] = by_name[name]
            for video in by_name[name]:
                sidecars[video].append(sidecar)
    return videos, sidecars
