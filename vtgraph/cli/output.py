"""Printing. Text from files and models stays text: it cannot move the cursor or add markup."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from vtgraph.times import clock

_UNPRINTABLE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\t", "    "))


def write(text: str, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    file.write(printable(text).encode(encoding, "replace").decode(encoding))
    file.flush()


def say(text: str = "", file: TextIO | None = None) -> None:
    write(text + "\n", file)


def warn(text: str) -> None:
    say(text, sys.stderr)


def say_if_dry(dry_run: bool) -> None:
    if dry_run:
        warn("This was a dry run: nothing has been changed.")


def say_json(value: Any) -> None:
    """As ASCII, which every terminal and every parser takes the same way."""
    print(json.dumps(value, indent=2, default=lambda model: model.model_dump(mode="json")))


def say_wrapped(text: str, indent: int) -> None:
    width = min(shutil.get_terminal_size().columns, 110)
    say(
        textwrap.fill(
            text,
            width,
            initial_indent=" " * indent,
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
    )


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.cells import cell_len

    table = [[" ".join(printable(cell).split("\n")) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        say("  ".join(cells).rstrip())


def span(start: float, end: float) -> str:
    return f"{clock(round(start))}-{clock(round(end))}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
