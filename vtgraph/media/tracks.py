"""Which of a file's audio tracks hold its speech."""

from pathlib import Path
from typing import NamedTuple

import av
from av.stream import Disposition

from vtgraph.media.container import audio_stream, reading
from vtgraph.media.languages import base_language

MAX_TRACKS = 16
_ABOUT_THE_VIDEO = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions


class Tracks(NamedTuple):
    indexes: list[int]
    """The streams to listen to, the main one first."""
    language: str | None
    """What the main one is marked with. Many programs write English there without asking."""
    dubs: list[str]
    """The languages of the tracks that were left out for being in another one."""


def speech_tracks(path: Path, language: str | None) -> Tracks:
    """Return the tracks in the language asked for, or else in that of the main track.

    A commentary and an audio description are left out, unless there is nothing else.
    """
    with reading(path) as container:
        if not (usual := audio_stream(container)):
            return Tracks([], None, [])
        every = [stream for stream in container.streams.audio if stream.codec_context]
        own = [stream for stream in every if not _is_about_the_video(stream)] or every
        spoken = {stream.index: base_language(stream.language) for stream in own}
        asked = base_language(language)
        main = max(
            own,
            key=lambda stream: (
                bool(asked) and spoken[stream.index] == asked,
                bool(stream.disposition & Disposition.original),
                stream.index == usual.index,
            ),
        ).index
    chosen = spoken.pop(main)
    dubs = {each for each in spoken.values() if chosen and each and each != chosen}
    others = [index for index, each in spoken.items() if each not in dubs]
    return Tracks([main, *others][:MAX_TRACKS], chosen, sorted(dubs))


def _is_about_the_video(stream: av.AudioStream) -> bool:
    title = stream.metadata.get("title", "").lower()
    return bool(stream.disposition & _ABOUT_THE_VIDEO) or "audio descri" in title
