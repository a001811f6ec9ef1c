"""Shows the log on standard error, and saves the traceback of an unexpected error to a file."""

import logging
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import NamedTemporaryFile

from vtgraph.cli.output import printable, warn
from vtgraph.redaction import redacted
from vtgraph.version import __version__


def report_unexpected(error: BaseException) -> None:
    """Write the traceback to a new file that only its owner can read, and print the file's path."""
    text = f"vtgraph {__version__}\n" + "".join(traceback.format_exception(error))
    text = printable(redacted(text))
    message = f"Error: vtgraph failed unexpectedly ({type(error).__name__})."
    try:
        with NamedTemporaryFile(prefix="vtgraph-", suffix=".log", delete=False) as file:
            file.write(text.encode())
        warn(f"{message} The traceback is in {file.name}")
    except OSError:
        warn(f"{message} No log file can be written.\n{text}")


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not record.exc_info:
            warn(" ".join(redacted(self.format(record)).splitlines()))
        elif isinstance(error := record.exc_info[1], Exception):  # not a request cancelled at exit
            report_unexpected(error)


@contextmanager
def logging_to_terminal(verbose: bool) -> Iterator[None]:
    """Show warnings and unexpected errors from any thread, and with `verbose` vtgraph's whole log.

    The root logger is left alone, because other packages log headers and queries.
    """
    handler, ours = _TerminalHandler(), logging.getLogger("vtgraph")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    with ExitStack() as undo:
        # The web and MCP servers catch a request's unexpected error, and log it themselves.
        for logger in (ours, logging.getLogger("uvicorn"), logging.getLogger("mcp")):
            undo.callback(setattr, logger, "propagate", logger.propagate)
            undo.callback(logger.removeHandler, handler)
            logger.propagate = False
            logger.addHandler(handler)
        undo.callback(ours.setLevel, ours.level)
        ours.setLevel(logging.INFO if verbose else logging.WARNING)
        undo.callback(setattr, threading, "excepthook", threading.excepthook)
        threading.excepthook = lambda thread: ours.error("Failed", exc_info=thread.exc_value)
        yield
