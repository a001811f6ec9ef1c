"""Cutting a span of a file to H.264 and AAC in MP4. It is re-encoded so that it starts on time."""

import heapq
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from vtgraph.errors import MediaError
from vtgraph.media.container import Resampler, audio_stream, picture_stream, reading
from vtgraph.media.frames import Pixels, Sampling
from vtgraph.media.pixels import Converter
from vtgraph.media.stills import Timed, frames_from

_RATE = 48_000
_LONGEST_STILL = 0.5
_BT601 = 6


def cut(source: Path, start: float, end: float, target: Path, longest_side: int = 1920) -> None:
    with (
        reading(source) as for_picture,
        reading(source) as for_sound,
        av.open(f"file:{target}", "w", "mp4", container_options={"movflags": "+faststart"}) as out,
    ):
        pictures = _pictures(for_picture, start, end, longest_side)
        sounds = _sounds(for_sound, start, end)
        tracks: list[Iterator[tuple[float, Any, Any]]] = []
        if first := next(pictures, None):
            options = {"preset": "veryfast", "crf": "20"}
            video = out.add_stream("libx264", 30, options, time_base=Fraction(1, 1000))
            video.height, video.width = (side + side % 2 for side in first[1].shape[:2])
            video.pix_fmt, video.codec_context.colorspace = "yuv420p", _BT601
            video.codec_context.thread_type = "AUTO"
            tracks.append((t, video, _video_frame(t, p)) for t, p in chain([first], pictures))
        if audio_stream(for_sound):
            audio = out.add_stream("aac", _RATE, layout="stereo")
            tracks.append((time, audio, frame) for time, frame in sounds)
        if not tracks:
            raise MediaError(f"{source.name} has nothing that plays there.")
        for _, stream, frame in heapq.merge(*tracks, key=lambda timed: timed[0]):
            out.mux(stream.encode(frame))
        encoders: list[Any] = list(out.streams)
        for encoder in encoders:
            out.mux(encoder.encode(None))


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


def _sounds(container: InputContainer, start: float, end: float) -> Iterator[Timed]:
    """Yield the span's sound, with silence wherever the track starts late or has a gap."""
    if not (stream := audio_stream(container)):
        return
    length, written = round((end - start) * _RATE), 0
    resample = Resampler("fltp", "stereo", _RATE)
    for time, frame in frames_from(container, stream, start):
        samples = np.concatenate([np.zeros((2, 0), np.float32), *resample(frame)], axis=1)
        due = min(round((time - start) * _RATE), length)
        while due - written > (_RATE // 10 if written else 0):
            yield _audio_frame(written, np.zeros((2, gap := min(due - written, _RATE))))
            written += gap
        if (samples := samples[:, 0 if written else -due :][:, : length - written]).size:
            yield _audio_frame(written, samples)
            written += len(samples[0])
        if written >= length:
            return


def _audio_frame(position: int, samples: Any) -> Timed:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32), "fltp", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = _RATE, position, Fraction(1, _RATE)
    return position / _RATE, frame
