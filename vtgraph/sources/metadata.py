"""What a video's publisher says of it, in its container and in yt-dlp's `.info.json`."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from vtgraph.decoding import decode
from vtgraph.errors import MediaError
from vtgraph.media.container import audio_stream, reading
from vtgraph.media.languages import base_language
from vtgraph.text import as_line, shorten, word_count
from vtgraph.tree.addresses import web_address
from vtgraph.tree.chapters import Chapter

MAX_BYTES = 64 << 20
MAX_CHAPTERS, LONGEST_TITLE, _LONGEST_DESCRIPTION = 1000, 300, 5000
_NO_TITLE = re.compile(r"(?i)\W*(?:untitled|unknown|no ?name|video|movie|track|title)?[\W\d_]*")
_NUMBERED = re.compile(r"(?i)\W*(?:untitled )?(?:chap\w*|kapitel|cap\w+lo|scene|part)?[\W\d_]*")
_UNSET_CLOCK = (date(1904, 1, 1), date(1970, 1, 1), date(1980, 1, 1), date(2000, 1, 1))


class Metadata(NamedTuple):
    title: str | None = None
    description: str | None = None
    author: str | None = None
    day: date | None = None
    url: str | None = None
    language: str | None = None
    chapters: tuple[Chapter, ...] = ()

    def over(self, other: Metadata) -> Metadata:
        """Return it with its gaps filled from another."""
        return Metadata._make(own or others for own, others in zip(self, other, strict=True))


def read_container(path: Path, duration: float) -> Metadata:
    with reading(path) as container:
        # Ogg keeps its tags on the stream.
        stream = audio_stream(container) if container.format.name == "ogg" else None
        stated = {**(stream.metadata if stream else {}), **container.metadata}
        chapters = [
            (float(each["start"] * (each["time_base"] or 0)), each["metadata"].get("title"))
            for each in container.chapters()
        ]
    tags = {name.lower().removeprefix("com.apple.quicktime."): v for name, v in stated.items()}
    comment = tags.get("comment", "")  # a short one only names the encoder
    return Metadata(
        _title(tags.get("title"), path),
        _text(_first(tags, "synopsis", "description") or comment * (word_count(comment) >= 8)),
        _line(_first(tags, "artist", "author", "album_artist", "director")),
        _day(map(tags.get, ("date_recorded", "date", "creationdate", "creation_time"))),
        web_address(tags.get("purl")),
        None,
        _chapters(chapters, duration),
    )


def read_info(path: Path, duration: float) -> Metadata:
    """Return what a `.info.json` says. A field of the wrong kind is left out."""
    if path.stat().st_size > MAX_BYTES:
        raise MediaError(f"{path.name} is larger than the 64 MB limit for such files.")
    try:
        info = from_json(decode(path.read_bytes())[0].strip("\0\x1a\ufeff"))
    except ValueError as error:
        raise MediaError(f"{path.name} is not JSON ({error}).") from None
    if not isinstance(info, dict):
        raise MediaError(f"{path.name} is not yt-dlp's description of a video.")
    info, chapters = {name.lower(): value for name, value in info.items()}, []
    for each in info["chapters"] if isinstance(info.get("chapters"), list) else ():
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            chapters.append((float(each["start_time"]), each.get("title")))
    return Metadata(
        _title(info.get("title"), path),
        _text(info.get("description")),
        _line(_first(info, "uploader", "channel", "creators", "creator")),
        _day(map(info.get, ("release_date", "upload_date"))),
        web_address(info.get("webpage_url")),
        base_language(_line(info.get("language"))),
        _chapters(chapters, duration),
    )


def _first(fields: Mapping[str, Any], *names: str) -> Any:
    return next(filter(None, map(fields.get, names)), None)


def _line(value: object) -> str | None:
    return shorten(as_line(value), LONGEST_TITLE) or None


def _text(value: object) -> str | None:
    text = re.sub(r"\r+\n?", "\n", value).strip() if isinstance(value, str) else ""
    return shorten(text.encode(errors="replace").decode(), _LONGEST_DESCRIPTION) or None


def _title(value: object, path: Path) -> str | None:
    title = _line(value) or ""
    is_placeholder = _NO_TITLE.fullmatch(title) and not title.isdigit()
    return None if is_placeholder or title == path.name else title


def _day(values: Iterable[object]) -> date | None:
    """Return the first whole date. A year alone is none, nor is the time of a clock never set."""
    for value in values:
        if found := re.match(r"(\d{4})[-:/.]?(\d\d)[-:/.]?(\d\d)(?!\d)", as_line(value)):
            with suppress(ValueError):
                if (day := date(*map(int, found.groups()))) not in _UNSET_CLOCK:
                    return day
    return None


def _chapters(stated: Iterable[tuple[float, object]], duration: float) -> tuple[Chapter, ...]:
    """Return the chapters in order from 0, or none if they are only marks at even steps."""
    chapters = [Chapter(0.0, "")]
    inside = (each for each in stated if -1 < each[0] < duration - 1)
    for start, title in sorted(inside, key=lambda each: each[0]):
        title = "" if _NUMBERED.fullmatch(line := _line(title) or "") else line
        if start - chapters[-1].start >= 1:
            chapters.append(Chapter(round(start, 3), title))
        elif not chapters[-1].title:
            chapters[-1] = chapters[-1]._replace(title=title)
    lengths = {round(b.start - a.start) for a, b in pairwise(chapters)}
    is_grid = chapters[2:] and len(lengths) == 1 and not any(each.title for each in chapters)
    return () if is_grid or not 1 < len(chapters) <= MAX_CHAPTERS else tuple(chapters)
