"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from vtgraph.cli.output import printable, warn
from vtgraph.progress import Progress

_QUIET_SECONDS = 10


class Display:
    def __init__(self) -> None:
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            disable=not sys.stderr.isatty(),
        )
        self._task: TaskID | None = None
        self._doing = ""
        self._notices: set[str] = set()
        self._logged_at = time.monotonic()

    def __enter__(self) -> Self:
        if not self._bars.disable:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def __call__(self, progress: Progress) -> None:
        doing = printable(f"{progress.doing} {progress.name}")
        if progress.stage == "device":
            if doing not in self._notices:
                self._notices.add(doing)
                warn(doing)  # on a terminal, rich puts it above the bar
            return
        is_new, self._doing = doing != self._doing, doing
        if self._bars.disable:
            is_slow = progress.stage in ("download", "start")
            if (is_new and is_slow) or time.monotonic() - self._logged_at > _QUIET_SECONDS:
                self._logged_at = time.monotonic()
                warn(doing + (f": {progress.done / progress.total:.0%}" if progress.total else ""))
            return
        if is_new or self._task is None:
            if self._task is not None:
                self._bars.remove_task(self._task)
            self._task = self._bars.add_task(doing, total=None)
        self._bars.update(self._task, completed=progress.done, total=progress.total or None)
