"""Prints results and sets the exit status. Text from files and models cannot drive the terminal."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TextIO

import typer

from vtgraph.errors import WouldLoseError
from vtgraph.times import clock

if TYPE_CHECKING:
    from vtgraph.tree.usage import Usage

PAUSED = "Stopped before the budget. Run the same command to go on."
_UNPRINTABLE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text with a replacement mark for each control character except the newline."""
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
    """Print the value as ASCII JSON, which every terminal and every parser reads the same way."""
    print(json.dumps(value, indent=2, default=lambda model: model.model_dump(mode="json")))


def say_result[T](result: T, as_json: bool, text: str | Callable[[T], object]) -> None:
    """Print the result as JSON, or else print `text` or call it with the result."""
    if as_json:
        say_json(result)
    elif isinstance(text, str):
        say(text)
    else:
        text(result)


def exit_if(*, failed: object = False, paused: object = False) -> None:
    """Exit with status 3 if the work stopped before its budget, or else with 1 if any failed."""
    if paused or failed:
        raise typer.Exit(3 if paused else 1)


def confirm(error: WouldLoseError, dry_run: bool) -> bool:
    """Return True if the user accepts the loss, or else abort. With no terminal, raise `error`."""
    if not (dry_run or sys.stdin.isatty()):
        raise error
    warn(error.loss)
    return dry_run or typer.confirm("Go on?", abort=True, err=True)


def say_wrapped(text: str, indent: int) -> None:
    wrapper = textwrap.TextWrapper(min(shutil.get_terminal_size().columns, 110))
    wrapper.initial_indent = wrapper.subsequent_indent = " " * indent
    wrapper.break_on_hyphens = False
    say(wrapper.fill(text))


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.cells import cell_len

    table = [[" ".join(printable(cell).split("\n")) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        say("  ".join(cells).rstrip())


def span(start: float, end: float) -> str:
    return f"{clock(round(start))}-{clock(round(end))}"


def titled(name: str, title: str | None) -> str:
    """Return a file's name, with the video's title if the name does not give that already."""
    in_name, in_title = (re.sub(r"[\W_]", "", text.lower()) for text in (name, title or ""))
    return name if in_title in in_name else f"{name} “{title}”"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spending(usage: Usage) -> str:
    """Return the usage in words, or an empty string if there was none."""
    parts = [
        (usage.calls, count(usage.calls, "call")),
        (usage.images, count(usage.images, "image")),
        (usage.tokens, f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"),
        (usage.audio_seconds, f"{clock(usage.audio_seconds)} of sound"),
        (usage.cost, f"cost {usage.cost:.{2 if usage.cost >= 0.1 else 4}f}"),
    ]
    return ", ".join(text for amount, text in parts if amount)
