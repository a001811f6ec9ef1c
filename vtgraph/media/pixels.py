"""Decoded frames as a player shows them: upright RGB with square pixels."""

from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import Colorspace, ColorTrc, VideoReformatter

from vtgraph.media.frames import Pixels, Sampling

_NO_MATRIX = (8, 10, 11, 12, 13, 14)
"""Colour spaces that FFmpeg's scaler refuses, such as YCgCo. BT.709 comes close enough."""
_TO_SDR = "intent=perceptual:out_transfer=bt709:out_primaries=bt709"


class Converter:
    def __init__(self, stream: av.VideoStream, sampling: Sampling) -> None:
        self._pixel_shape = float(stream.sample_aspect_ratio or 1)
        self._sampling = sampling
        self._reformatter = VideoReformatter()
        self._tone_maps: dict[tuple[int, int], Graph] = {}
        self._matrix: tuple[int, int, int, int] | None = None

    def __call__(self, frame: av.VideoFrame) -> Pixels:
        width, height = self._sampling.size(frame.width * self._pixel_shape, frame.height)
        a, b, c, d = self._matrix = self._matrix or _display_matrix(frame)
        if frame.colorspace in _NO_MATRIX:
            frame.colorspace = Colorspace.ITU709
        if frame.color_trc == ColorTrc.SMPTE2084:  # the other HDR, HLG, looks right as it is
            frame = self._tone_mapped(frame, width, height)
        rgb = self._reformatter.reformat(frame, width, height, "rgb24", threads=1)
        pixels = rgb.to_ndarray()
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1], np.uint8)

    def _tone_mapped(self, frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
        """Convert HDR to SDR without clipping. A filter graph takes 2 s to set up, so is kept."""
        if not (graph := self._tone_maps.get((width, height))):
            graph = self._tone_maps[width, height] = Graph()
            source = graph.add_buffer(
                None, frame.width, frame.height, frame.format, time_base=Fraction(1)
            )
            scale = graph.add("scale", f"{width}:{height}:{_TO_SDR}")
            graph.link_nodes(source, scale, graph.add("format", "rgb24"), graph.add("buffersink"))
        graph.vpush(frame)
        return graph.vpull()


def _display_matrix(frame: av.VideoFrame) -> tuple[int, int, int, int]:
    """Return a, b, c and d, where the pixel at x, y is shown at ax + cy, bx + dy.

    `frame.rotation` is not enough, since it leaves out mirroring.
    """
    if not (stated := frame.side_data.get("DISPLAYMATRIX")):
        return 1, 0, 0, 1
    a, b, _, c, d = np.frombuffer(stated, np.int32)[:5].tolist()
    return a, b, c, d
