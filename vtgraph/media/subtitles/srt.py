"""SRT, WebVTT and SBV.

No published reader gets through all of the damage that real files have, so this reads line by line.
"""

import re

from vtgraph.media.subtitles.blocks import TIME, Block, Blocks, lines_of, seconds

_ARROW = r"(?:-{1,3}|[–—]) ?(?:>|&gt;)|→"
_TIMING = re.compile(rf"({TIME})(?:[ \t]*(?:{_ARROW})[ \t]*({TIME})(?:\s.*)?|,({TIME}))")
_BROKEN_TIMING = re.compile(r"[\w:.,-]{0,30} ?--> ?[\w:.,-]{0,30}")
_VTT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")


def read(text: str) -> Blocks:
    blocks, damaged_lines = _timed_blocks(lines_of(text))
    warnings = [
        f"{len(damaged_lines)} of the times cannot be read, the first on line {first}; those words "
        "were placed between their neighbours."
        for first in damaged_lines[:1]
    ]
    return Blocks(blocks, warnings)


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
            start, end = seconds(timing[1]), seconds(timing[2] or timing[3])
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
