"""A video's transcript as WebVTT."""

import re
from collections.abc import Sequence

from vtgraph.exchange.formats.srt import cue_block
from vtgraph.tree.speech import Cue

_MARKUP = re.compile(r"[<>&]|\{(?=[\\/biu])")


def vtt(cues: Sequence[Cue]) -> str:
    return "WEBVTT\n\n" + "".join(cue_block(cue, ".", _MARKUP, "<v {}>") for cue in cues)
