"""Cutting spans of files to H.264 and AAC in MP4. They are re-encoded, so as to start on time."""

import heapq
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from PIL import Image, ImageOps

from vtgraph.errors import MediaError
from vtgraph.media.container import Resampler, audio_stream, decoded, picture_stream, reading
from vtgraph.media.frames import Pixels, Sampling
from vtgraph.media.pixels import Converter
from vtgraph.media.stills import Timed, frames_from

_RATE = 48_000
_LONGEST_STILL = 0.5
_BT601 = 6


class Part(NamedTuple):
    source: Path
    start: float
    end: float


def cut(source: Path, start: float, end: float, target: Path, longest_side: int = 1920) -> None:
    join_cuts([Part(source, start, end)], target, longest_side)


def join_cuts(parts: Sequence[Part], target: Path, longest_side: int = 1920) -> None:
    """Write the parts one after another. Each is fitted into the frame of the largest."""
    starts = list(accumulate((part.end - part.start for part in parts), initial=0.0))
    shapes, has_sound = zip(*(_look_at(part, longest_side) for part in parts), strict=True)
    options = {"movflags": "+faststart"}
    with av.open(f"file:{target}", "w", "mp4", container_options=options) as out:
        tracks: list[Iterator[tuple[float, Any, Any]]] = []
        if shape := max(filter(None, shapes), key=math.prod, default=None):
            quality = {"preset": "veryfast", "crf": "20"}
            video = out.add_stream("libx264", 30, quality, time_base=Fraction(1, 1000))
            video.height, video.width = (side + side % 2 for side in shape)
            video.pix_fmt, video.codec_context.colorspace = "yuv420p", _BT601
            video.codec_context.thread_type = "AUTO"
            pictures = _all_pictures(parts, starts, shape, longest_side)
            tracks.append((time, video, _video_frame(time, pixels)) for time, pixels in pictures)
        if any(has_sound):
            audio = out.add_stream("aac", _RATE, layout="stereo")
            tracks.append((time, audio, frame) for time, frame in _all_sounds(parts, starts))
        if not tracks:
            raise MediaError(f"{parts[0].source.name} has nothing that plays there.")
        for _, stream, frame in heapq.merge(*tracks, key=lambda timed: timed[0]):
            out.mux(stream.encode(frame))
        encoders: list[Any] = list(out.streams)
        for encoder in encoders:
            out.mux(encoder.encode(None))


def _look_at(part: Part, side: int) -> tuple[tuple[int, int] | None, bool]:
    """Return the height and width of the part's pictures, and whether it has sound."""
    with reading(part.source) as container:
        stream, has_sound = picture_stream(container), bool(audio_stream(container))
        if not (stream and (frame := next(decoded(container, stream), None))):
            return None, has_sound
        height, width, _ = Converter(stream, Sampling(max_side=side))(frame).shape
        return (height, width), has_sound


def _all_pictures(
    parts: Sequence[Part], starts: Sequence[float], shape: tuple[int, int], side: int
) -> Iterator[Timed]:
    latest = -1.0
    for part, offset in zip(parts, starts, strict=False):
        with reading(part.source) as container:
            pictures = _pictures(container, part.start, part.end, side)
            if not picture_stream(container):
                pictures = _repeated(np.zeros((*shape, 3), np.uint8), 0, part.end - part.start)
            for time, pixels in pictures:
                if pixels.shape[:2] != shape:
                    pixels = np.asarray(ImageOps.pad(Image.fromarray(pixels), shape[::-1]))
                if round(offset + time, 3) > latest:
                    yield (latest := round(offset + time, 3)), pixels


def _all_sounds(parts: Sequence[Part], starts: Sequence[float]) -> Iterator[Timed]:
    """Yield the parts' sound, with silence after any that ends early or has none."""
    written = 0
    for part, end in zip(parts, starts[1:], strict=True):
        with reading(part.source) as container:
            for samples in _sounds(container, part.start, part.end):
                yield _audio_frame(written, samples)
                written += len(samples[0])
        while parts[1:] and (gap := min(round(end * _RATE) - written, _RATE)) > 0:
            yield _audio_frame(written, np.zeros((2, gap)))
            written += gap


def _pictures(container: InputContainer, start: float, end: float, side: int) -> Iterator[Timed]:
    """Yield the span's pictures, from the one on screen at its start. A still one is repeated."""
    if not (stream := picture_stream(container)):
        return
    stream.thread_type = "AUTO"
    convert = Converter(stream, Sampling(max_side=side))
    shown, since = None, 0.0
    for time, frame in frames_from(container, stream, start):
        if time >= end and shown:
            break
        if shown and round(time - start, 3) > since:
            yield from _repeated(convert(shown), since, time - start)
            since = round(time - start, 3)
        shown = frame
    if shown:
        yield from _repeated(pixels := convert(shown), since, end - start)
        if (last := round(end - start - 1 / 30, 3)) > since + 0.05:
            yield last, pixels


def _repeated(pixels: Pixels, start: float, end: float) -> Iterator[Timed]:
    times = np.arange(start, max(end - 0.1, start + 0.001), _LONGEST_STILL)
    return ((float(time), pixels) for time in times)


def _video_frame(time: float, pixels: Pixels) -> av.VideoFrame:
    frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
    frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
    return frame


def _sounds(container: InputContainer, start: float, end: float) -> Iterator[Any]:
    """Yield the span's sound, with silence wherever the track starts late or has a gap."""
    if not (stream := audio_stream(container)):
        return
    length, written = round((end - start) * _RATE), 0
    resample = Resampler("fltp", "stereo", _RATE)
    for time, frame in frames_from(container, stream, start):
        samples = np.concatenate([np.zeros((2, 0), np.float32), *resample(frame)], axis=1)
        due = min(round((time - start) * _RATE), length)
        while due - written > (_RATE // 10 if written else 0):
            yield np.zeros((2, gap := min(due - written, _RATE)))
            written += gap
        if (samples := samples[:, 0 if written else -due :][:, : length - written]).size:
            yield samples
            written += len(samples[0])
        if written >= length:
            return


def _audio_frame(position: int, samples: Any) -> Timed:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32), "fltp", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = _RATE, position, Fraction(1, _RATE)
    return position / _RATE, frame
