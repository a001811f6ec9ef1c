"""ASS and SSA, without their drawings and the lines that karaoke effects are made of."""

import re
from collections.abc import Iterator, Mapping

from vtgraph.media.subtitles.blocks import TIME, Block, Blocks, lines_of, seconds
from vtgraph.tree.labels import LONGEST_NAME

_EVENT = re.compile(rf"(?im)(?:^|\r)[ \t]*Dialogue:[^,]{{0,20}},\s*{TIME},")
_OVERRIDE = re.compile(r"(\{[^{}]*\})")
_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_PACKET_FIELDS = "order,layer,style,name,marginl,marginr,marginv,effect,text".split(",")


def read(text: str) -> Blocks | None:
    if not _EVENT.search(text):
        return None
    events = list(_events(lines_of(text)))
    # Aegisub turns a sung line into a comment, and draws it with an "fx" line for each syllable.
    sung = [e for e in events if e["kind"] == "comment" and e.get("effect") == "karaoke"]
    said = [e for e in events if e["kind"] == "dialogue" and not (sung and e.get("effect") == "fx")]
    return Blocks([_block(seconds(e["start"]), seconds(e["end"]), e) for e in (*said, *sung)])


def packet_block(start: float, end: float, fields: str) -> Block:
    """Return the block of an event as a container stores it."""
    event = dict(zip(_PACKET_FIELDS, fields.split(",", 8), strict=False))
    return _block(start, end, {} if event.get("effect") == "fx" else event)


def _events(lines: list[str]) -> Iterator[dict[str, str]]:
    fields = _FIELDS.split(",")
    for line in lines:
        kind, _, rest = line.strip().partition(":")
        names = rest.lower().replace(" ", "").split(",") if kind.lower() == "format" else []
        if {"start", "end", "text"} <= set(names):
            fields = names
        elif kind.lower() in ("dialogue", "comment"):
            event = dict(
                zip(fields, map(str.strip, rest.split(",", len(fields) - 1)), strict=False)
            )
            if all(re.fullmatch(TIME, event.get(name, "")) for name in ("start", "end")):
                yield event | {"kind": kind.lower()}


def _block(start: float, end: float, event: Mapping[str, str]) -> Block:
    words, is_drawing = "", False
    for number, part in enumerate(_OVERRIDE.split(text := event.get("text", ""))):
        if number % 2:
            scales = re.findall(r"\\p(\d)", part)
            is_drawing = scales[-1] != "0" if scales else is_drawing
        elif not is_drawing:
            words += part
    name = (event.get("name") or event.get("actor") or "").strip()[:LONGEST_NAME]
    # Editors fill the field in with these.
    name = "" if name.lower() in ("ntp", "default", "nobody", "0", "0000") else name
    return Block(start, end, re.split(r"\\[Nn]", words.replace(r"\h", " ")), name, text)
