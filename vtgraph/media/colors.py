"""Everyday names for the colours that fill a frame."""

from collections import Counter

import cv2
import numpy as np

from vtgraph.media.frames import Pixels

_SHARE = 0.12
# The hue, in degrees, at which each name ends.
_HUES = {15: "red", 42: "orange", 68: "yellow", 170: "green", 258: "blue", 310: "purple"}
_HUES |= {343: "pink", 361: "red"}


def dominant_colors(pixels: Pixels) -> tuple[str, ...]:
    """Return the names of up to three colours, the commonest first."""
    sample = cv2.resize(pixels, (48, 48), interpolation=cv2.INTER_NEAREST).astype(np.float32)
    hue, saturation, value = cv2.cvtColor(sample / 255, cv2.COLOR_RGB2HSV).reshape(-1, 3).T
    by_hue = np.array(list(_HUES.values()))[np.searchsorted(list(_HUES), hue, side="right")]
    colourless = saturation < 0.2
    rules = {
        "black": value < 0.18,
        "white": colourless & (value > 0.82),
        "gray": colourless,
        "brown": (by_hue == "orange") & (value < 0.7),
    }
    names = np.select(list(rules.values()), list(rules), by_hue)
    commonest = Counter(names.tolist()).most_common(3)
    return tuple(name for name, count in commonest if count >= _SHARE * names.size)
