"""What every subtitle reader gives, and how that becomes cues without markup or repeats."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, pairwise
from typing import NamedTuple

from vtgraph.text import join
from vtgraph.tree.speech import Cue

TIME = r"(?:\d{1,3}:)?\d{1,3}:\d{1,2}(?:[.,:]\d{1,9}(?:\.\d{1,20})?)?"
_SPEAKER = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]{1,100})>")
_MARKUP = re.compile(
    r"</?(?:[biusvc]|br|em|strong|span|font|ruby|rb|mark|lang)(?:[\s./][^<>]{0,300})?>"
    r"|<[\d:.]{5,14}>|\{\\[^{}]{0,1000}\}|\{/?[biu]\}",
    re.IGNORECASE,
)
_READING = re.compile(r"<r[tp](?:[\s.][^<>]{0,100})?>[^<]{0,200}(?:</r[tp]>)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_SAME_LINE_SECONDS = 1
"""The longest gap after which a line that is drawn again is still the same line."""


class Block(NamedTuple):
    start: float
    end: float
    lines: list[str]
    speaker: str = ""
    markup: str = ""
    """The text with its markup, if that has been taken out of `lines`."""


class Blocks(NamedTuple):
    blocks: Sequence[Block]
    warnings: Sequence[str] = ()


def seconds(time: str) -> float:
    parts = re.split("[:.,]", time)
    has_hours = time.count(":") >= 2
    clock, fraction = parts[: 2 + has_hours], "".join(parts[2 + has_hours :])
    whole = sum(int(part) * 60**power for power, part in enumerate(reversed(clock)))
    return round(whole + float(f"0.{fraction}"), 3)


def lines_of(text: str) -> list[str]:
    # Files that were converted twice have CR CR LF.
    return re.split(r"\r*\n|\r", text)


def as_cues(blocks: Iterable[Block]) -> list[Cue]:
    voices = sorted(chain.from_iterable(map(_by_voice, blocks)), key=lambda block: block.start)
    cleaned = _without_partial_lines(_drawn_once(map(_cleaned, voices)))
    repeats = list(map(_repeated_lines, [None, *cleaned], cleaned, strict=False))
    # People repeat themselves too. Only captions that scroll do so in most cues.
    rolling = sum(map(bool, repeats)) * 2 >= len(cleaned) and any(
        0 < repeat < len(block.lines) for repeat, block in zip(repeats, cleaned, strict=True)
    )
    cues = (
        Cue(block.start, block.end, join(block.lines[repeat if rolling else 0 :]), block.speaker)
        for repeat, block in zip(repeats, cleaned, strict=True)
    )
    return list(dict.fromkeys(cue for cue in cues if cue.text))


def is_telemetry(cues: Sequence[Cue]) -> bool:
    """True if the cues are a camera's readings: one form, with other numbers each time."""
    sample = cues[:: len(cues) // 200 + 1]
    forms = Counter(_NUMBER.sub("0", cue.text) for cue in sample)
    filled_in = sum(times for form, times in forms.most_common(3) if form.count("0") >= 5)
    is_measured = any(re.search(r"\d\.\d", cue.text) for cue in sample[:1])
    return is_measured and len(sample) >= 2 * min(len(forms), 3) and filled_in > 0.8 * len(sample)


def _cleaned(block: Block) -> Block:
    start, lines = max(block.start, 0), [text for x in block.lines if (text := _plain(x))]
    markup = block.markup or join(block.lines)
    return Block(start, max(start, block.end), lines, block.speaker, markup)


def _drawn_once(blocks: Iterable[Block]) -> list[Block]:
    """Join the blocks that draw one line again: on another layer, or with another word marked."""
    kept: list[Block] = []
    places: dict[tuple[str, ...], int] = {}
    for block in blocks:
        key = block.speaker, *block.lines
        last = kept[places[key]] if key in places else None
        if last and block.markup != last.markup and block.start - last.end < _SAME_LINE_SECONDS:
            kept[places[key]] = block._replace(start=last.start, end=max(last.end, block.end))
        else:
            places[key] = len(kept)
            kept.append(block)
    return kept


def _without_partial_lines(blocks: list[Block]) -> list[Block]:
    """If most blocks only add a word to the one before, keep each line once it is whole."""
    grows = [
        b.start - a.end < _SAME_LINE_SECONDS and 0 < len(x) < len(y) and y.startswith(x)
        for (a, x), (b, y) in pairwise((block, join(block.lines)) for block in blocks)
    ]
    if sum(grows) * 2 <= len(blocks):
        return blocks
    kept = blocks[:1]
    for block, is_longer in zip(blocks[1:], grows, strict=True):
        kept.append(block._replace(start=kept.pop().start) if is_longer else block)
    return kept


def _by_voice(block: Block) -> Iterator[Block]:
    """Yield a block for each of WebVTT's voice tags. They share the time by their lengths."""
    before, *rest = _SPEAKER.split("\n".join(block.lines))
    parts = [(block.speaker, before), *batched(rest, 2)]
    parts = [(name, text) for name, text in parts if _plain(text)] if rest else parts
    pace = (block.end - block.start) / (sum(len(text) for _, text in parts) or 1)
    start = block.start
    for place, (name, text) in enumerate(parts, start=1):
        end = block.end if place == len(parts) else round(start + pace * len(text), 3)
        yield Block(start, end, text.split("\n"), _plain(name), block.markup)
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
    line = re.sub(r"<br\s?/?>", " ", _READING.sub("", line), flags=re.IGNORECASE)
    # Only entities with their semicolon: "R&D" and "a&copy" are what they say.
    line = re.sub(r"&#?\w{1,30};", lambda entity: html.unescape(entity[0]), _MARKUP.sub("", line))
    return " ".join(line.split())
