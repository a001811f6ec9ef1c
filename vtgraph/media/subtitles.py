"""Cues from SRT, WebVTT, SBV and ASS files and from embedded tracks.

The formats are told apart by their lines, not by the file's name. No published reader gets
through all of the damage that real files have, so this one reads line by line.
"""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched, chain
from pathlib import Path
from typing import NamedTuple

from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from vtgraph.decoding import decode
from vtgraph.errors import MediaError
from vtgraph.media.container import audio_stream, packets, reading, timeline
from vtgraph.media.languages import same_language
from vtgraph.text import join, shorten
from vtgraph.tree.labels import LONGEST_NAME
from vtgraph.tree.speech import Cue

MAX_BYTES = 64 << 20

_TIME = r"(?:\d{1,3}:)?\d{1,3}:\d{1,2}(?:[.,:]\d{1,9}(?:\.\d{1,20})?)?"
_ARROW = r"(?:-{1,3}|[–—]) ?(?:>|&gt;)|→"
_TIMING = re.compile(rf"({_TIME})(?:[ \t]*(?:{_ARROW})[ \t]*({_TIME})(?:\s.*)?|,({_TIME}))")
_BROKEN_TIMING = re.compile(r"[\w:.,-]{0,30} ?--> ?[\w:.,-]{0,30}")
_VTT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_SPEAKER = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]{1,100})>")
_MARKUP = re.compile(
    r"</?(?:[biusvc]|br|em|strong|span|font|ruby|rt|lang)(?:[\s./][^<>]{0,300})?>"
    r"|<[\d:.]{5,14}>|\{\\[^{}]{0,1000}\}|\{/?[biu]\}",
    re.IGNORECASE,
)
_ASS_EVENT = re.compile(rf"\s*Dialogue:[^,]{{0,20}},\s*{_TIME},", re.IGNORECASE)
_ASS_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*")
_ASS_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_PACKET_FIELDS = "order,layer,style,name,marginl,marginr,marginv,effect,text".split(",")


class Block(NamedTuple):
    start: float
    end: float
    lines: list[str]
    speaker: str = ""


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
        text, used = decode(data, encoding)
    except UnicodeError:
        raise MediaError(
            f"{name} is not {encoding or 'readable'} text. Name its encoding with --encoding."
        ) from None
    subtitles = parse_subtitles(text)
    if not subtitles.cues and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise MediaError(f"{name} has no timed words in SRT, VTT, ASS or SBV form.")
    if not encoding and not text.isascii() and not used.lower().startswith("utf"):
        sample = next((cue.text for cue in subtitles.cues if not cue.text.isascii()), "")
        subtitles.warnings.append(
            f"the encoding had to be guessed, and {used} was used (“{shorten(sample, 60)}”). "
            "If that looks wrong, add it again with --encoding."
        )
    return subtitles


def parse_subtitles(text: str) -> Subtitles:
    # Files that were joined have byte order marks inside; ones converted twice have CR CR LF.
    lines = re.split(r"\r*\n|\r", re.sub("[\ufeff\0\x1a]", "", text))
    if any(map(_ASS_EVENT.match, lines)):
        return Subtitles(_cues(_ass_blocks(lines)), [])
    blocks, damaged_lines = _timed_blocks(lines)
    warnings = [
        f"{len(damaged_lines)} of the times cannot be read, the first on line {first}; those words "
        "were placed between their neighbours."
        for first in damaged_lines[:1]
    ]
    return Subtitles(_cues(blocks), warnings)


def embedded_cues(path: Path, language: str | None) -> list[Cue]:
    """Return the cues of the text track in the language asked for, or else in the one spoken."""
    with reading(path) as container:
        audio = audio_stream(container)
        language = language or (audio.language if audio else None)
        tracks = sorted(
            (s for s in container.streams.subtitles if s.codec_context),
            key=lambda track: (
                not track.codec_context.codec.text_sub,
                bool(track.disposition & Disposition.forced),
                not same_language(track.language, language),
                not track.disposition & Disposition.default,
            ),
        )
        if not tracks or not tracks[0].codec_context.codec.text_sub:
            return []
        seconds = timeline(container, tracks[0])
        return _cues(
            _ass_block(
                seconds(packet.pts),
                seconds(packet.pts + (packet.duration or 0)),
                dict(zip(_PACKET_FIELDS, fields.split(",", 8), strict=False)),
            )
            for packet in packets(container, tracks[0])
            if packet.pts is not None
            for subtitle in tracks[0].decode(packet)
            if isinstance(subtitle, AssSubtitle)
            and (fields := subtitle.ass.decode(errors="replace"))
        )


def _timed_blocks(lines: list[str]) -> tuple[list[Block], list[int]]:
    """Return the blocks of SRT, WebVTT or SBV, and the numbers of lines with unreadable times."""
    lines = [line.strip() for line in lines]
    is_vtt = next(filter(None, lines), "").startswith("WEBVTT")
    heads = [i for i, line in enumerate(lines) if _TIMING.fullmatch(line) or _is_broken(line)]
    # An escaped arrow right below a real one is a cue's text, as an export writes it.
    heads = [i for i in heads if not (i and "--&gt;" in lines[i] and "-->" in lines[i - 1])]
    blocks: list[Block] = []
    damaged_lines: list[int] = []
    for head, following in zip(heads, [*heads[1:], None], strict=False):
        body = lines[head + 1 : following]
        if following and body and (body[-1].isdigit() or (is_vtt and _ends_in_id(body))):
            body.pop()
        if is_vtt:
            starts = (i for i in range(1, len(body)) if not body[i - 1])
            body = body[: next((i for i in starts if _VTT_BLOCK.match(body[i])), None)]
        if timing := _TIMING.fullmatch(lines[head]):
            start, end = _seconds(timing[1]), _seconds(timing[2] or timing[3])
            if damaged_lines and blocks[-1].end < 0:
                blocks[-1] = blocks[-1]._replace(end=start)
        else:
            start, end = max(blocks[-1][:2]) if blocks else 0, -1
            damaged_lines.append(head + 1)
        blocks.append(Block(start, end, body))
    return (blocks, damaged_lines) if len(damaged_lines) < len(blocks) else ([], [])


def _is_broken(line: str) -> bool:
    return ":" in line and _BROKEN_TIMING.fullmatch(line) is not None


def _ends_in_id(body: list[str]) -> bool:
    return len(body) > 1 and not body[-2]


def _ass_blocks(lines: list[str]) -> Iterator[Block]:
    fields = _ASS_FIELDS.split(",")
    for line in lines:
        kind, _, rest = line.strip().partition(":")
        names = rest.lower().replace(" ", "").split(",") if kind.lower() == "format" else []
        if {"start", "end", "text"} <= set(names):
            fields = names
        elif kind.lower() == "dialogue":
            event = dict(zip(fields, rest.split(",", len(fields) - 1), strict=False))
            times = [event.get(name, "").strip() for name in ("start", "end")]
            if all(re.fullmatch(_TIME, time) for time in times):
                start, end = map(_seconds, times)
                yield _ass_block(start, end, event)


def _ass_block(start: float, end: float, event: Mapping[str, str]) -> Block:
    words = re.sub(r"\{[^{}]*\}", "", _ASS_DRAWING.sub("", event.get("text", "")))
    name = (event.get("name") or event.get("actor") or "").strip()[:LONGEST_NAME]
    # Editors fill the field in with these.
    name = "" if name.lower() in ("ntp", "default", "nobody", "0", "0000") else name
    return Block(start, end, re.split(r"\\[Nn]", words.replace(r"\h", " ")), name)


def _seconds(time: str) -> float:
    parts = re.split("[:.,]", time)
    has_hours = time.count(":") >= 2
    clock, fraction = parts[: 2 + has_hours], "".join(parts[2 + has_hours :])
    whole = sum(int(part) * 60**power for power, part in enumerate(reversed(clock)))
    return round(whole + float(f"0.{fraction}"), 3)


def _cues(blocks: Iterable[Block]) -> list[Cue]:
    cleaned = [
        Block(max(start, 0), max(start, end, 0), [text for x in lines if (text := _plain(x))], name)
        for start, end, lines, name in sorted(chain(*map(_by_voice, blocks)), key=lambda b: b.start)
    ]
    repeats = list(map(_repeated_lines, [None, *cleaned], cleaned, strict=False))
    # People repeat themselves too. Only captions that scroll do so in most cues.
    rolling = sum(map(bool, repeats)) * 2 >= len(cleaned) and any(
        0 < repeat < len(block.lines) for repeat, block in zip(repeats, cleaned, strict=True)
    )
    cues = (
        Cue(block.start, block.end, join(block.lines[repeat if rolling else 0 :]), block.speaker)
        for repeat, block in zip(repeats, cleaned, strict=True)
    )
    return list(dict.fromkeys(cue for cue in cues if cue.text))  # ASS layers repeat a line


def _by_voice(block: Block) -> Iterator[Block]:
    """Yield a block for each of WebVTT's voice tags. They share the time by their lengths."""
    before, *rest = _SPEAKER.split("\n".join(block.lines))
    parts = [(block.speaker, before), *batched(rest, 2)]
    parts = [(name, text) for name, text in parts if _plain(text)] if rest else parts
    pace = (block.end - block.start) / (sum(len(text) for _, text in parts) or 1)
    start = block.start
    for place, (name, text) in enumerate(parts, start=1):
        end = block.end if place == len(parts) else round(start + pace * len(text), 3)
        yield Block(start, end, text.split("\n"), _plain(name))
        start = end


def _repeated_lines(before: Block | None, block: Block) -> int:
    """Return how many of a block's first lines repeat the last lines of the block before it."""
    if before is None or block.start - before.end > 0.5:
        return 0
    most = min(3, len(before.lines), len(block.lines))
    return next((n for n in range(most, 0, -1) if block.lines[:n] == before.lines[-n:]), 0)


def _plain(line: str) -> str:
    if not ("<" in line or "{" in line or "&" in line):  # most lines, so skip the patterns
        return " ".join(line.split())
    line = re.sub(r"<br\s?/?>", " ", line, flags=re.IGNORECASE)
    # Only entities with their semicolon: "R&D" and "a&copy" are what they say.
    line = re.sub(r"&#?\w{1,30};", lambda entity: html.unescape(entity[0]), _MARKUP.sub("", line))
    return " ".join(line.split())
