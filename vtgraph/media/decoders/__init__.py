"""The frame decoders. Each is a module with a function `scan`."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from vtgraph.media.frames import Frame, Sampling

Decoder = Callable[[Path, Sampling], Iterator[Frame]]


def decoder(name: str) -> Decoder:
    """Return the named decoder, which is imported only now: decord may not be installed."""
    scan: Decoder = import_module(f"{__name__}.{name}").scan
    return scan
