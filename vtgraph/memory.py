"""How much memory this machine, or the container in it, has."""

import ctypes
import gc
from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER = Path("/sys/fs/cgroup")


def total_bytes() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # it says "max" where there is no limit
        total = min(total, int((_CONTAINER / "memory.max").read_text()))
    return total


def available_bytes() -> int:
    """Return how much more can be taken without swapping, or being ended for it."""
    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError, KeyError):
        used = dict(map(str.split, (_CONTAINER / "memory.stat").read_text().splitlines()))
        available = min(available, total_bytes() - int(used["anon"]))
    return available


def release_memory() -> None:
    """Give what is no longer used back to the system, which the GNU C library does only if told."""
    gc.collect()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
