"""Cues from subtitle files. A format is known by its content, and not by the file's name.

To add a format, write a module whose `read` returns None for any other, and list it in `READERS`.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vtgraph.decoding import decode_lines
from vtgraph.errors import MediaError
from vtgraph.media.subtitles import ass, json, srt, ttml
from vtgraph.media.subtitles.blocks import Blocks, as_cues, is_telemetry
from vtgraph.text import shorten
from vtgraph.tree.speech import Cue

MAX_BYTES = 64 << 20
READERS: list[Callable[[str], Blocks | None]] = [json.read, ttml.read, ass.read, srt.read]


class Subtitles(NamedTuple):
    cues: list[Cue]
    warnings: list[str]
    """Messages about what had to be guessed, for the user to check."""


def read_subtitles(path: Path, encoding: str | None = None) -> Subtitles:
    if path.stat().st_size > MAX_BYTES:
        raise MediaError(f"{path.name} is larger than the 64 MB limit for subtitle files.")
    return subtitles_in(path.read_bytes(), path.name, encoding)


def subtitles_in(data: bytes, name: str, encoding: str | None = None) -> Subtitles:
    try:
        text, used = decode_lines(data, encoding)
    except UnicodeError:
        raise MediaError(
            f"{name} is not {encoding or 'readable'} text. Name its encoding with --encoding."
        ) from None
    try:
        subtitles = parse_subtitles(text)
    except ValueError as error:
        raise MediaError(f"{name} cannot be read: {error}.") from None
    if is_telemetry(subtitles.cues):
        raise MediaError(f"{name} holds a camera's readings, and no speech.")
    if not subtitles.cues and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise MediaError(f"{name} has no timed words in SRT, VTT, ASS, SBV, TTML or JSON form.")
    if not encoding and not text.isascii() and not used.lower().startswith("utf"):
        sample = next((cue.text for cue in subtitles.cues if not cue.text.isascii()), "")
        subtitles.warnings.append(
            f"the encoding had to be guessed, and {used} was used (“{shorten(sample, 60)}”). "
            "If that looks wrong, add it again with --encoding."
        )
    return subtitles


def parse_subtitles(text: str) -> Subtitles:
    """Return a text's cues. Raise ValueError if it is XML or JSON that is damaged."""
    text = re.sub("[\ufeff\0\x1a]", "", text)  # files that were joined have their marks inside
    blocks, warnings = next(filter(None, (read(text) for read in READERS)))
    return Subtitles(as_cues(blocks), list(warnings))
