"""A video's transcript as SRT."""

import html
import re
from collections.abc import Sequence

from vtgraph.tree.speech import Cue

_LOOKS_LIKE_MARKUP = re.compile(r"<(?=/?[A-Za-z\d])|&(?=#?\w+;)|(?<=--)>|\{(?=[\\/biu])")
"""SRT has no escapes of its own, so only what a player would take for markup is escaped."""


def srt(cues: Sequence[Cue]) -> str:
    blocks = (cue_block(cue, ",", _LOOKS_LIKE_MARKUP, "{}: ") for cue in cues)
    return "".join(f"{number}\n{block}" for number, block in enumerate(blocks, start=1))


def cue_block(cue: Cue, decimal_mark: str, markup: re.Pattern[str], label: str) -> str:
    """Return a cue's times, its speaker in the form of `label`, and its text, less any markup."""

    def stamp(time: float) -> str:
        minutes, milliseconds = divmod(round(time * 1000), 60_000)
        second, rest = divmod(milliseconds, 1000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}{decimal_mark}{rest:03}"

    name, text = (
        markup.sub(lambda mark: html.escape(mark[0]).replace("{", "&#123;"), words)
        for words in (cue.speaker, cue.text)
    )
    return f"{stamp(cue.start)} --> {stamp(cue.end)}\n{name and label.format(name)}{text}\n\n"
