"""Decoded frames as a player shows them: upright RGB with square pixels."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, VideoReformatter

from vtgraph.media.frames import Pixels, Sampling

_NO_MATRIX = (8, 10, 11, 12, 13, 14)
"""Colour spaces that FFmpeg's scaler refuses, such as YCgCo. BT.709 comes close enough."""
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_TO_SDR: dict[str, Any] = {
    "dst_color_trc": ColorTrc.BT709,
    "dst_color_primaries": ColorPrimaries.BT709,
}


class Converter:
    def __init__(self, stream: av.VideoStream, sampling: Sampling) -> None:
        self._pixel_shape = float(stream.sample_aspect_ratio or 1)
        self._sampling = sampling
        self._reformatter = VideoReformatter()
        self._turn: tuple[int, int, int, int] | None = None

    def __call__(self, frame: av.VideoFrame) -> Pixels:
        width, height = self._sampling.size(frame.width * self._pixel_shape, frame.height)
        if frame.colorspace in _NO_MATRIX:
            frame.colorspace = Colorspace.ITU709
        tones = _TO_SDR if frame.color_trc in _HDR else {}
        rgb = self._reformatter.reformat(frame, width, height, "rgb24", threads=1, **tones)
        pixels = rgb.to_ndarray()
        a, b, c, d = self._turn = self._turn or _display_matrix(frame)
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1], np.uint8)


def _display_matrix(frame: av.VideoFrame) -> tuple[int, int, int, int]:
    """The pixel at x, y is shown at ax + cy, bx + dy. `frame.rotation` leaves out mirroring."""
    if not (stated := frame.side_data.get("DISPLAYMATRIX")):
        return 1, 0, 0, 1
    a, b, _, c, d = np.frombuffer(stated, np.int32)[:5].tolist()
    return a, b, c, d
