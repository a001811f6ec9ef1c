"""The text tracks inside a video's container."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from av.stream import Disposition

from vtgraph.decoding import decode_each
from vtgraph.media.container import packets, reading, timeline
from vtgraph.media.subtitles import ass
from vtgraph.media.subtitles.blocks import Block, as_cues, lines_of
from vtgraph.tree.speech import Cue

_PLAIN, _ASS, _MP4 = ("srt", "subrip", "text", "webvtt"), ("ass", "ssa"), "mov_text"


class TextTrack(NamedTuple):
    cues: list[Cue]
    language: str | None
    title: str
    is_forced: bool
    is_default: bool


def text_tracks(path: Path, encoding: str | None = None) -> list[TextTrack]:
    """Return every text track. FFmpeg's decoders are not used: they refuse all but UTF-8."""
    with reading(path) as container:
        kinds = (*_PLAIN, *_ASS, _MP4)
        streams = [s for s in container.streams.subtitles if s.codec_context and s.name in kinds]
        found: dict[int, list[Any]] = defaultdict(list)
        for packet in packets(container, *streams) if streams else ():
            if packet.pts is not None:
                found[packet.stream.index].append(packet)
        tracks = []
        for stream in streams:
            own, seconds = found[stream.index], timeline(container, stream)
            texts, _ = decode_each([_text_bytes(stream.name, bytes(p)) for p in own], encoding)
            spans = ((seconds(p.pts), seconds(p.pts + (p.duration or 0))) for p in own)
            blocks = (
                ass.packet_block(*span, text)
                if stream.name in _ASS
                else Block(*span, lines_of(text))
                for span, text in zip(spans, texts, strict=True)
            )
            flags = (
                bool(stream.disposition & f) for f in (Disposition.forced, Disposition.default)
            )
            title = stream.metadata.get("title", "")
            tracks.append(TextTrack(as_cues(blocks), stream.language, title, *flags))
        return tracks


def _text_bytes(codec: str | None, data: bytes) -> bytes:
    """Return a packet's text. In MP4 its length comes before it, and its styles after."""
    if codec == _MP4:
        data = data[2 : 2 + int.from_bytes(data[:2])]
    is_wide = data.startswith((b"\xfe\xff", b"\xff\xfe"))
    return data.decode("utf-16", "replace").encode() if is_wide else data.replace(b"\0", b"")
