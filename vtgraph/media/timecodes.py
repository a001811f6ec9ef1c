"""Frame rates and SMPTE timecodes, as editing programs count them."""

import re
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from vtgraph.media.container import audio_stream, picture_stream, reading

_WHOLE = (24, 25, 30, 48, 50, 60)
_RATES = [*map(Fraction, _WHOLE), *(Fraction(1000 * base, 1001) for base in (24, 30, 60))]
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])(\d\d)")


class Clock(NamedTuple):
    rate: Fraction
    drops: bool = False
    """True if it skips some numbers each minute, which keeps 29.97 frames a second on time."""

    @property
    def base(self) -> int:
        """The frames in one second of timecode."""
        return round(self.rate)

    @property
    def _skipped(self) -> int:
        return self.base // 15 * self.drops

    def frames(self, seconds: float | Fraction) -> int:
        return round(seconds * self.rate)

    def timecode(self, frames: int) -> str:
        minute = 60 * self.base - self._skipped
        tens, rest = divmod(frames, 10 * minute + self._skipped)
        frames += self._skipped * (9 * tens + max(rest - self._skipped, 0) // minute)
        seconds, frame = divmod(frames, self.base)
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drops else ':'}{frame:02}"

    def frames_at(self, hours: int, minutes: int, seconds: int, frame: int) -> int:
        minutes += 60 * hours
        return (
            (60 * minutes + seconds) * self.base + frame - self._skipped * (minutes - minutes // 10)
        )


class Footage(NamedTuple):
    """What an editing program needs to know of a file."""

    clock: Clock
    first_frame: int
    """The timecode of its start, which a camera may have set, in frames."""
    size: tuple[int, int] | None
    channels: int


def read_footage(path: Path) -> Footage:
    """Return the file's facts. A rate that editing programs lack becomes the nearest they have."""
    with reading(path) as container:
        picture, sound = picture_stream(container), audio_stream(container)
        stated = (picture and (picture.guessed_rate or picture.average_rate)) or Fraction(25)
        tags = (each.metadata for each in (*container.streams, container))
        texts = (text for each in tags for name, text in each.items() if name.lower() == "timecode")
        start = next(filter(None, map(_TIMECODE.fullmatch, texts)), None)
        size = (picture.width, picture.height) if picture else None
        channels = sound.codec_context.channels if sound else 0
    multiples = (stated * times for times in range(1, 25))
    slow = next((rate for rate in multiples if rate in _RATES), stated)  # 10 becomes 30
    rate = min(_RATES, key=lambda rate: abs(rate - slow))
    clock = Clock(rate, bool(start and start[4] != ":") and rate.denominator > 1 and rate > 29)
    first = clock.frames_at(*map(int, start.group(1, 2, 3, 5))) if start else 0
    return Footage(clock, first, size, channels)
