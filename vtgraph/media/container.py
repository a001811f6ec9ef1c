"""Opening a media file and finding out what it holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from vtgraph.errors import MediaError
from vtgraph.text import clock

MAX_SECONDS = 100 * 3600
MAX_PIXELS = 8192 * 8192

# Formats that hold their own data. A playlist under a video's name could otherwise make
# FFmpeg read other files and URLs.
_FORMATS = (
    "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,ogg,mxf,dv,rm,nut,ivf,gif,yuv4mpegpipe,"
    "mp3,wav,w64,flac,aac,ac3,eac3,aiff,amr,ape,caf,wv,au,dts"
)


@dataclass(frozen=True)
class MediaInfo:
    duration: float
    has_picture: bool
    has_audio: bool


def open_container(path: Path) -> InputContainer:
    options = {"protocol_whitelist": "file", "format_whitelist": _FORMATS}
    return av.open(f"file:{path}", container_options=options, metadata_errors="replace")


@contextmanager
def reading(path: Path) -> Iterator[InputContainer]:
    """An open container, with FFmpeg's errors turned into ones that name the file."""
    try:
        with open_container(path) as container:
            yield container
    except av.FFmpegError as error:
        raise MediaError(
            f"{path.name} is damaged, or is not a video or audio file ({error.strerror})."
        ) from None


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The largest moving picture. Cover art is not one."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]
    return max(streams, key=lambda stream: stream.width * stream.height, default=None)


def audio_stream(container: InputContainer) -> av.AudioStream | None:
    return max(
        (stream for stream in container.streams.audio if stream.codec_context),
        key=lambda s: (bool(s.disposition & Disposition.default), s.codec_context.sample_rate),
        default=None,
    )


def timeline(container: InputContainer, stream: Stream) -> Callable[[int], float]:
    """From the stream's timestamps to the times that a player shows, to the millisecond."""
    origin = (container.start_time or 0) / av.time_base
    numerator, denominator = (stream.time_base or Fraction()).as_integer_ratio()
    return lambda ticks: round(ticks * numerator / denominator - origin, 3) + 0.0  # never -0.0


def packets(container: InputContainer, *streams: Stream) -> Iterator[Any]:
    """The streams' packets, up to the end of the file or the place where it was cut short."""
    for other in container.streams:
        if other not in streams:
            other.discard = Discard.all
    try:
        # An empty packet would tell a decoder that the stream is over.
        yield from (packet for packet in container.demux(*streams) if packet.size)
    except (av.InvalidDataError, av.EOFError):
        return


def decoded(container: InputContainer, stream: av.VideoStream | av.AudioStream) -> Iterator[Any]:
    """Every frame from the start of the file, passing over damaged packets as a player does."""
    for packet in packets(container, stream):
        try:
            yield from stream.decode(packet)
        except (av.InvalidDataError, av.ArgumentError, av.error.PatchWelcomeError):
            continue
    yield from stream.decode(None)


def probe(path: Path) -> MediaInfo:
    with reading(path) as container:
        picture, audio = picture_stream(container), audio_stream(container)
        streams = [stream for stream in (picture, audio) if stream]
        if not streams:
            raise MediaError(f"{path.name} has no picture or sound that can be decoded.")
        if picture and picture.width * picture.height > MAX_PIXELS:
            raise MediaError(f"{path.name} is larger than the limit of 8192 by 8192 pixels.")
        duration = round((container.duration or 0) / av.time_base, 3)
        if duration <= 0:  # as in a recording that a browser streamed to disk
            ends = (
                timeline(container, packet.stream)(packet.pts + (packet.duration or 1))
                for packet in packets(container, *streams)
                if packet.pts is not None
            )
            duration = max(ends, default=0)
    check_duration(path, duration)
    return MediaInfo(duration, picture is not None, audio is not None)


def check_duration(path: Path, duration: float) -> None:
    if duration <= 0:
        raise MediaError(f"{path.name} has no length.")
    if duration > MAX_SECONDS:
        raise MediaError(f"{path.name} lasts {clock(duration)}; the limit is 100 hours.")
