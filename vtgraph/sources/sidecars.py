"""Which files beside a video belong to it: its subtitles, its metadata, and a copy of its sound."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from vtgraph.errors import MediaError
from vtgraph.media.languages import named_language
from vtgraph.media.subtitles import read_subtitles

SUBTITLE_SUFFIXES = frozenset(".ass .dfxp .itt .json3 .sbv .srt .ssa .ttml .vtt".split())
DATA_SUFFIXES = frozenset(".json .xml".split())
"""Most such files are not transcripts, so only their content can tell."""
MEDIA_SUFFIXES = frozenset(
    """.3gp .asf .avi .dv .f4v .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogg .ogv .rm
    .rmvb .ts .vob .webm .wmv .aac .ac3 .aif .aiff .amr .caf .flac .m4a .m4b .mka .mp3
    .oga .opus .wav .wma""".split()
)
INFO_SUFFIX = ".info.json"
_SUBTITLE_FOLDERS = ("sub", "subs", "subtitle", "subtitles", "captions", "transcripts", "字幕")
_KINDS = re.compile(
    r"forced|signs?|songs?|sdh|cc|default|full|orig|auto|subs?|subtitles?|captions?|transcript"
    r"|ch[st]|[st]c|eng?us"
)
_ZOOM_VIEW = re.compile(r"(gmt\d{8}-\d{6}.*?)(?:_(?:gallery|avo|as|gvo|speaker))?_\d{3,4}x\d{3,4}")
_ZOOM_SOUND = re.compile(r"audio(\d{6,})|audio_only(?:_(\d+))?")


def is_subtitle_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in DATA_SUFFIXES or path.name.lower().endswith(INFO_SUFFIX):
        return suffix in SUBTITLE_SUFFIXES
    with suppress(OSError):
        return _has_cues(path, path.stat().st_mtime_ns)
    return False


def tags_of(sidecar: Path, video: Path) -> list[str]:
    """Return the words that a subtitle file's name adds to its video's: "zh-cn", "forced"."""
    stem = sidecar.stem.lower()
    return _tags(next((stem.removeprefix(x) for x in _names(video) if stem.startswith(x)), stem))


class Folder:
    """The media files of one folder, and what belongs to each."""

    def __init__(self, path: Path) -> None:
        self._entries = _listed(path)
        self.media = [file for file in self._entries if file.suffix.lower() in MEDIA_SUFFIXES]
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for video in self.media:
            for name in _names(video):
                self._by_name[name].append(video)

    @cached_property
    def owners(self) -> dict[Path, list[Path]]:
        """The videos of each file that belongs to any."""
        copies = {file: videos for file in self.media if (videos := self._videos_of_sound(file))}
        found = (
            (file, [video for video in videos if video not in copies] or videos)
            for file, videos in self._subtitle_candidates()
        )
        subtitles = {file: videos for file, videos in found if videos and is_subtitle_file(file)}
        return subtitles | copies | {info: [x] for x in self.media if (info := self.info_file(x))}

    @cached_property
    def belongings(self) -> dict[Path, list[Path]]:
        """The files that each video owns."""
        files: dict[Path, list[Path]] = defaultdict(list)
        for file, videos in sorted(self.owners.items()):
            for video in videos:
                files[video].append(file)
        return files

    def info_file(self, file: Path) -> Path | None:
        """Return yt-dlp's description of a video, or of the video that these subtitles are of."""
        names = [file.stem.lower()]
        names += [names[0].rpartition(".")[0]] * (file.suffix.lower() not in MEDIA_SUFFIXES)
        return next(
            filter(None, (self._info_files.get(name + INFO_SUFFIX) for name in names)), None
        )

    def possible_owners(self, subtitles: Path) -> list[Path]:
        """Return the videos without subtitles that a file which has no video may be meant for."""
        bare = [v for v in self.media if not any(map(is_subtitle_file, self.belongings.get(v, ())))]
        name = subtitles.stem.lower()
        if subtitles.parent != next(iter(self.media), subtitles).parent:  # it is in `Subs`
            return bare
        alike = [
            v for v in bare if name.startswith(v.stem.lower()) or v.stem.lower().startswith(name)
        ]
        return alike or (bare if len(self.media) == 1 else [])

    @cached_property
    def _info_files(self) -> dict[str, Path]:
        return {name: x for x in self._entries if (name := x.name.lower()).endswith(INFO_SUFFIX)}

    def _subtitle_candidates(self) -> Iterator[tuple[Path, list[Path]]]:
        only = self.media if len(self.media) == 1 else []
        for entry in self._entries if self.media else ():
            if entry.name.lower() not in _SUBTITLE_FOLDERS:
                yield entry, self._named_by(entry)
                continue
            for inner in _without_media(entry):
                is_only_tags = _are_tags("_" + inner.stem.lower())  # as in Subs/2_English.srt
                yield inner, self._named_by(inner) or only * is_only_tags
                for file in _without_media(inner):
                    yield file, self._by_name.get(inner.name.lower()) or self._named_by(file)

    def _named_by(self, file: Path) -> list[Path]:
        """Return the videos with the longest name that the file's begins with, before its tags."""
        if file.suffix.lower() not in SUBTITLE_SUFFIXES | DATA_SUFFIXES:
            return []
        stem = file.stem.lower()
        ends = [len(stem), *reversed([found.start() for found in re.finditer(r"[-._ (\[]", stem)])]
        end = next((end for end in ends if stem[:end] in self._by_name), None)
        return self._by_name[stem[:end]] if end is not None and _are_tags(stem[end:]) else []

    def _videos_of_sound(self, file: Path) -> list[Path]:
        """Return the videos whose sound Zoom has also saved as this file."""
        if file.suffix.lower() != ".m4a":
            return []
        names = [file.stem.lower()] if re.match(r"(?i)gmt\d{8}", file.name) else []
        if found := _ZOOM_SOUND.fullmatch(file.stem.lower()):
            names = [f"video{found[1]}" if found[1] else f"zoom_{found[2] or 0}"]
        videos = (video for name in names for video in self._by_name.get(name, ()))
        return [video for video in videos if video.suffix.lower() == ".mp4"]


def folders_of(file: Path) -> list[Path]:
    """Return the folders in which a file's video may be: its own, and the one above `Subs`."""
    above = (each.parent for each in file.parents[:2] if each.name.lower() in _SUBTITLE_FOLDERS)
    return [file.parent, *above]


def _names(video: Path) -> list[str]:
    """Return the names that a video's subtitles may begin with, the longest first."""
    zoom = _ZOOM_VIEW.fullmatch(stem := video.stem.lower())
    return [video.name.lower(), stem, *([zoom[1]] if zoom else [])]


def _tags(text: str) -> list[str]:
    words = (word.strip("-_") for word in re.split(r"[. ,()\[\]&+]+", text))
    parts = ([word] if named_language(word) else re.split("[-_]", word) for word in words)
    return [part.replace("_", "-") for each in parts for part in each if part]


def _are_tags(text: str) -> bool:
    """True if what follows a video's name says only which subtitles these are, and not "part 2"."""
    tags = _tags(text)
    known = [tag for tag in tags if named_language(tag) or _KINDS.fullmatch(tag)]
    if re.fullmatch(r"(?:\.[^\W\d_]{2,12}(?:[-_]\w{2,8}){0,3}){0,2}", text):
        return True
    has_number = re.match(r"[._]\d{1,2}[._]|\.\D", text) and any(map(str.isdigit, tags))
    others = len(tags) - len(known) - bool(has_number)
    return bool(known) and (not others or (text[0] == "." and bool(named_language(tags[0]))))


def _listed(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]  # noqa: PTH208
    return []


def _without_media(folder: Path) -> list[Path]:
    """Return the folder's entries, unless it has videos of its own that they would belong to."""
    entries = _listed(folder)
    return [] if any(each.suffix.lower() in MEDIA_SUFFIXES for each in entries) else entries


@lru_cache(100_000)
def _has_cues(path: Path, _modified_ns: int) -> bool:
    with suppress(MediaError):
        return bool(read_subtitles(path).cues)
    return False
