"""What the frame decoders have in common."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Height by width by RGB, upright."""


class Frame(NamedTuple):
    time: float
    pixels: Pixels


@dataclass(frozen=True)
class Sampling:
    """One frame from each cell of `interval` seconds or, given `times`, exactly those frames."""

    interval: float = 2
    times: Collection[float] | None = None
    max_side: int | None = None

    def cell(self, time: float) -> int:
        return int(round(time / self.interval, 6))

    def wants(self, time: float, previous: float | None) -> bool:
        """Whether a frame would do, given the time of the last one taken."""
        if time < 0 or (previous is not None and time <= previous):
            return False
        if self.times is not None:
            return time in self.times
        return previous is None or self.cell(time) > self.cell(previous)

    def size(self, width: float, height: float) -> tuple[int, int]:
        scale = min(1, (self.max_side or np.inf) / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))
