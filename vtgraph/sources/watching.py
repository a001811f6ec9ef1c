"""Following folders, and telling which of their files are new or changed and have stopped growing.

It polls, since a network disk sends no notice of a change.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from vtgraph.sources.files import Source, find_sources
from vtgraph.store.videos import file_stamp

_POLL_SECONDS, _IDLE_SHARE = 1, 20
"""It waits at least this long between two looks, and this many times as long as one look took."""

_State = list[tuple[Path, tuple[int, int]]]


def settled_files(paths: Sequence[Path], cancel: Event, settle: float) -> Iterator[list[Path]]:
    """Yield the files that have changed, with what belongs to them, and then been left alone."""
    given: dict[Path, _State] = {}
    seen: dict[Path, tuple[_State, float]] = {}
    while not cancel.is_set():
        started, before, seen = time.monotonic(), seen, {}
        for source in find_sources(paths):
            if state := _state(source):
                old, since = before.get(source.path, ([], 0))
                seen[source.path] = state, since if state == old else started
        took = time.monotonic() - started
        ready = {
            path: state
            for path, (state, since) in seen.items()
            if started - since >= settle and state != given.get(path)
        }
        given = {path: state for path, state in given.items() if path in seen} | ready
        if ready:
            yield list(ready)
        cancel.wait(max(min(_POLL_SECONDS, settle), _IDLE_SHARE * took))


def _state(source: Source) -> _State:
    """Return the files' sizes and times, or nothing if one is missing or the video is empty."""
    with suppress(OSError):
        if not source.problem and source.path.stat().st_size:
            return [(file, file_stamp(file)) for file in source.files]
    return []
