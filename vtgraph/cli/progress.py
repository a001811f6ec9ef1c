"""Shows progress on standard error: a bar on a terminal, and otherwise a line now and then."""

import sys
import time
from typing import TYPE_CHECKING, Self

from vtgraph.cli.output import printable, warn

if TYPE_CHECKING:
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    from vtgraph.progress import Progress

_QUIET_SECONDS = 10


class Display:
    """A progress callback, for use in a `with` block."""

    def __init__(self) -> None:
        self._bars = _make_bars() if sys.stderr.isatty() else None
        self._task: TaskID | None = None
        self._doing = ""
        self._notices: set[str] = set()
        self._printed_at = time.monotonic()

    def __enter__(self) -> Self:
        if self._bars:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    def __call__(self, progress: Progress) -> None:
        doing = printable(f"{progress.doing} {progress.name}")
        if progress.stage == "device":
            if doing not in self._notices:
                self._notices.add(doing)
                warn(doing)  # on a terminal, rich puts it above the bar
            return
        is_new, self._doing = doing != self._doing, doing
        is_slow = progress.stage in ("download", "convert", "start")
        if self._bars:
            if is_new or self._task is None:
                if self._task is not None:
                    self._bars.remove_task(self._task)
                self._task = self._bars.add_task(doing, total=None)
            self._bars.update(self._task, completed=progress.done, total=progress.total or None)
        elif (is_new and is_slow) or time.monotonic() - self._printed_at > _QUIET_SECONDS:
            self._printed_at = time.monotonic()
            warn(doing + (f": {progress.done / progress.total:.0%}" if progress.total else ""))


def _make_bars() -> Bars:
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
