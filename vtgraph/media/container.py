"""Opening a media file and finding out what it holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from vtgraph.errors import MediaError
from vtgraph.media import headers
from vtgraph.times import clock

MAX_SECONDS = 100 * 3600
MAX_PIXELS = 8192 * 8192
_DECODING = {"max_pixels": str(MAX_PIXELS)}
"""The decoder must enforce the limit: a header can lie, and opening a file decodes a frame."""

# Formats that hold their own data. A playlist under a video's name could otherwise make
# FFmpeg read other files and URLs.
_FORMATS = (
    "mov,matroska,avi,asf,flv,live_flv,mpeg,mpegts,mpegvideo,ogg,mxf,dv,rm,nut,ivf,gif,"
    "yuv4mpegpipe,mp3,wav,w64,flac,aac,ac3,eac3,aiff,amr,ape,caf,wv,au,dts"
)
_LENGTH_IS_GUESSED = ("mp3", "aac", "live_flv")
"""FFmpeg guesses their length from the bit rate or the last timestamp, unless a header gives it."""
_NEVER_ALL_ZEROS = ("h264", "hevc", "vp9", "av1", "libdav1d", "aac", "opus")
HAS_NO_PRESENTATION_TIMES = ("avi", "asf")
_CLOCK_MAY_RESET = ("mpegts", "mpeg")
_DAMAGE = (
    av.InvalidDataError,
    av.ArgumentError,
    av.error.PatchWelcomeError,
    av.error.UndefinedError,  # AC-3's own codes
)
_TAIL_SECONDS, _SLACK_SECONDS = 10, 2


@dataclass(frozen=True)
class MediaInfo:
    duration: float
    has_picture: bool
    has_audio: bool
    stated_duration: float | None = None
    """The duration that the header states, if the file ends before that."""


def open_container(path: Path) -> InputContainer:
    options = {"protocol_whitelist": "file", "format_whitelist": _FORMATS}
    container = av.open(
        f"file:{path}", options=_DECODING, container_options=options, metadata_errors="replace"
    )
    for stream in container.streams.video:
        if stream.codec_context:
            stream.codec_context.options = dict(_DECODING)
    return container


@contextmanager
def reading(path: Path) -> Iterator[InputContainer]:
    """Open a container, and turn FFmpeg's errors into ones that name the file."""
    try:
        with open_container(path) as container:
            yield container
    except av.FFmpegError as error:
        raise MediaError(
            f"{path.name} is cut short, damaged, or not a video or audio file ({error.strerror})."
        ) from None


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """Return the largest video stream that is not cover art."""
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
    """Return a function from the stream's timestamps to a player's times, to the millisecond."""
    origin = (container.start_time or 0) / av.time_base
    numerator, denominator = (stream.time_base or Fraction()).as_integer_ratio()
    return lambda ticks: round(ticks * numerator / denominator - origin, 3) + 0.0  # never -0.0


def packets(container: InputContainer, *streams: Stream) -> Iterator[Any]:
    """Yield the streams' packets, up to the end of the file or to where it was cut short."""
    for other in container.streams:
        if other not in streams:
            other.discard = Discard.all
    try:
        # An empty packet would tell a decoder that the stream is over.
        yield from (packet for packet in container.demux(*streams) if packet.size)
    except av.InvalidDataError, av.EOFError:
        return


def decoded(container: InputContainer, stream: av.VideoStream | av.AudioStream) -> Iterator[Any]:
    """Yield the stream's frames, skipping damaged packets as a player does."""
    for packet in chain(packets(container, stream), [None]):  # None gives the frames held back
        with suppress(*_DAMAGE):
            yield from stream.decode(packet)


class Resampler:
    """Converts audio frames to one format, even if theirs changes midway, as in broadcasts."""

    def __init__(self, format: str, layout: str, rate: int) -> None:
        # By default, channels that are mixed as floats add up to more than full scale.
        options = {"rematrix_maxval": "1"}
        self._new = partial(av.AudioResampler, format, layout, rate, options=options)
        self._input: object = None

    def __call__(self, frame: av.AudioFrame) -> list[Any]:
        if (given := (frame.layout.name, frame.sample_rate, frame.format.name)) != self._input:
            self._input, self._resampler = given, self._new()
        frame.pts = None
        return [part.to_ndarray() for part in self._resampler.resample(frame)]


def probe(path: Path) -> MediaInfo:
    with reading(path) as container:
        picture, audio = picture_stream(container), audio_stream(container)
        if not (picture or audio):
            raise MediaError(f"{path.name} has no picture or sound that can be decoded.")
        if picture and not picture.width and not next(decoded(container, picture), None):
            raise MediaError(f"{path.name} is damaged, or above the limit of 8192 by 8192 pixels.")
        if picture and picture.width * picture.height > MAX_PIXELS:
            raise MediaError(f"{path.name} is larger than the limit of 8192 by 8192 pixels.")
        if container.format.name in _CLOCK_MAY_RESET:
            _check_one_clock(path, container, picture or audio)
        stated, promised = _stated_length(container, picture), _header_length(path, container)
    check_duration(path, stated or 1)
    if stated and _end_of_data(path, after=stated - _TAIL_SECONDS) > stated - _SLACK_SECONDS:
        duration = stated
    else:
        check_duration(path, duration := _end_of_data(path))
    whole = max(stated, promised)
    is_cut = duration <= whole - _SLACK_SECONDS
    length = stated if stated and not is_cut else duration
    return MediaInfo(length, picture is not None, audio is not None, whole if is_cut else None)


def _header_length(path: Path, container: InputContainer) -> float:
    """Return the length that the header gives where FFmpeg reports another or a guess, or 0."""
    seconds = (container.duration or 0) / av.time_base
    if container.format.name == "mp3":
        first = next(packets(container, container.streams.audio[0]), None)
        seconds *= bool(first and headers.mp3_states_length(path, first.pos or 0))
    else:
        seconds *= headers.stated_bytes(path, container.format.name) / path.stat().st_size
    return round(seconds, 3) if seconds <= MAX_SECONDS else 0


def _stated_length(container: InputContainer, picture: av.VideoStream | None) -> float:
    """Return the length that the container states, or 0 if that cannot be relied on."""
    if container.format.name in _LENGTH_IS_GUESSED:
        return 0
    stated = max(round((container.duration or 0) / av.time_base, 3), 0)
    if picture and container.format.name == "avi":  # FFmpeg scales its length to what is left
        length = round(float(picture.frames * (picture.time_base or 0)), 3)
        # An AVI that was written to a pipe has a placeholder there.
        return max(length, stated) if 0 < length <= MAX_SECONDS else 0
    return stated


def _check_one_clock(path: Path, container: InputContainer, stream: Any) -> None:
    """Raise if the timestamps go back. What follows would repeat earlier times, and be skipped."""
    seconds = timeline(container, stream)
    times = (seconds(p.dts) for p in packets(container, stream) if p.dts is not None)
    for time, following in pairwise(times):
        if following < time - _SLACK_SECONDS:
            raise MediaError(
                f"The clock of {path.name} goes back after {clock(max(time, 0))}, as in joined "
                "recordings. Mend it with `ffmpeg -i FILE -c copy NEW.mkv`."
            )


def _end_of_data(path: Path, after: float = 0) -> float:
    """Return the time at which the last packet ends, reading from `after` onward."""
    with reading(path) as container:
        if after > 0:
            with suppress(av.FFmpegError):  # it is then read from its start
                container.seek(round(after * av.time_base) + (container.start_time or 0))
        streams = container.streams
        timed = [s for s in (*streams.video, *streams.audio, *streams.subtitles) if s.codec_context]
        seconds = {stream.index: timeline(container, stream) for stream in timed}
        ends = (
            seconds[packet.stream.index](ticks + (packet.duration or 1))
            for packet in packets(container, *timed)
            if (ticks := packet.dts if packet.pts is None else packet.pts) is not None
            # Some downloaders make the file whole first, and fill it in later.
            and (any(memoryview(packet)[:64]) or packet.stream.name not in _NEVER_ALL_ZEROS)
        )
        return max(ends, default=0)


def check_duration(path: Path, duration: float) -> None:
    if duration <= 0:
        raise MediaError(f"{path.name} has no length.")
    if duration > MAX_SECONDS:
        raise MediaError(f"{path.name} lasts {clock(duration)}; the limit is 100 hours.")
