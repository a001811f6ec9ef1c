"""What the frame decoders have in common."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An upright picture, as an array of height by width by RGB."""


class Frame(NamedTuple):
    time: float
    pixels: Pixels
    cuts: tuple[float, ...] = ()
    """The cuts since the frame before it, if those were looked for."""
    since: float | None = None
    """When its picture appeared, if that was sudden."""


@dataclass(frozen=True)
class Sampling:
    """The frames to take: one from each cell of `interval` seconds, or those at `times`."""

    interval: float = 2
    times: Collection[float] | None = None
    max_side: int | None = None

    def cell(self, time: float) -> int:
        return int(round(time / self.interval, 6))

    def wants(self, time: float, previous: float | None) -> bool:
        """True if the frame at `time` should be taken, given the time of the last one taken."""
        if time < 0 or (previous is not None and time <= previous):
            return False
        if self.times is not None:
            return time in self.times
        return previous is None or self.cell(time) > self.cell(previous)

    def size(self, width: float, height: float) -> tuple[int, int]:
        scale = min(1, (self.max_side or np.inf) / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))
