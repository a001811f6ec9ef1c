"""`vtgraph serve` and `vtgraph browser`, which show the library in a browser until Ctrl-C."""

import signal
import sys
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import open_library
from vtgraph.cli.output import (
    say,
    say_result,
    warn,
)

if TYPE_CHECKING:
    from vtgraph.keeper.browser import BrowserLink

Open = Annotated[bool, Option("--open/--no-open", help="Open the link in your browser.")]


def serve(
    context: typer.Context,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 8765, or any that is free.")
    ] = None,
    opens: Open = True,
    vlm: options.WritingModel = None,
    answer_model: options.AnswerModel = None,
    base_url: options.BaseUrl = None,
    budget: options.Budget = None,
    as_json: options.AsJson = False,
) -> None:
    """Serve a page on which to search, ask, watch and add, to this machine alone."""
    from vtgraph.web.server import Server

    with open_library(context, create=True) as library, _until_stopped():
        server = Server(library, port)
        found = {"link": server.link, "api": f"{server.origin}/api", "token": server.token}
        say_result(found, as_json, f"{library.folder} is at\n\n  {server.link}\n\nCtrl-C stops it.")
        _open(server.link, opens)
        server.serve_forever()


def browser(
    context: typer.Context,
    query: Annotated[str, Argument(help="The example to put in the editor.")] = "tree",
    opens: Open = True,
    as_json: options.AsJson = False,
) -> None:
    """Open Neo4j Browser on the library."""
    from vtgraph.keeper.browser import browser_link, example

    text = example(query)
    with open_library(context) as library, _until_stopped():
        found = browser_link(library.folder, library.settings, text)
        say_result(found, as_json, partial(_say_browser_link, query))
        _open(found.link, opens)
        if found.password_file and not as_json:
            warn("\nThe server stays up until Ctrl-C.")
            while True:
                time.sleep(3600)


def _say_browser_link(query: str, found: BrowserLink) -> None:
    from vtgraph.store.browser import examples

    say(f"Neo4j Browser is at\n\n  {found.link}\n\nSign in as {found.user}.")
    if not found.password_file:
        say(f"For captions and colours, drop this file on its page: {found.style_sheet}")
    elif sys.stdout.isatty():  # the password must not end up in a file
        say(f"The password is {found.password_file.read_text().strip()}")
    else:
        say(f"The password is in {found.password_file}")
    say(f"\nExamples, as in `vtgraph browser {query}`: {', '.join(examples())}")


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Let Ctrl-C or SIGTERM end the block without an error."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _open(link: str, opens: bool) -> None:
    sys.stdout.flush()
    if opens:  # some browsers do not return until they are closed
        (opening := Thread(target=webbrowser.open, args=[link], daemon=True)).start()
        opening.join(1)
