"""Reads and writes times in a video, such as 1:02:03."""

import re

from vtgraph.errors import UsageError


def seconds(time: float | str) -> float:
    """Return the seconds in a number, or in a time such as 1:30."""
    if not isinstance(time, str):
        return float(time)
    if not re.fullmatch(r"\d{1,12}(?::[0-5]?\d){0,2}(?:\.\d+)?", time := time.strip()):
        raise UsageError(f"{time!r} is not a time like 90, 1:30 or 1:02:03.5.")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))


def check_range(start: float, end: float) -> None:
    if not 0 <= start < end:
        raise UsageError("A time range must start at 0 or later, and end after its start.")


def clock(time: float) -> str:
    minutes, second = divmod(int(time), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
