"""Commands that open the library in a browser. Each holds it open until Ctrl-C."""

import sys
import time
import webbrowser
from contextlib import suppress
from threading import Thread
from typing import Annotated

import typer
from typer import Option

from vtgraph.cli.output import say, say_json, warn
from vtgraph.cli.shared import (
    AnswerModel,
    AsJson,
    BaseUrl,
    Budget,
    WritingModel,
    folder_of,
    open_existing,
    open_library,
)

Open = Annotated[bool, Option("--open/--no-open", help="Open the link in your browser.")]


def serve(
    context: typer.Context,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 8765, or any that is free.")
    ] = None,
    opens: Open = True,
    vlm: WritingModel = None,
    llm: AnswerModel = None,
    base_url: BaseUrl = None,
    budget: Budget = None,
    as_json: AsJson = False,
) -> None:
    """Serve a page on which to search, ask, watch and add, to this machine alone."""
    from vtgraph.web.server import Server

    settings = {"vlm": vlm, "answer_model": llm, "base_url": base_url, "budget": budget}
    with open_library(folder_of(context), **settings) as library:
        server = Server(library, port)
        if as_json:
            say_json({"link": server.link, "api": f"{server.origin}/api", "token": server.token})
        else:
            say(f"{library.folder} is at\n\n  {server.link}\n\nCtrl-C stops it.")
        _open(server.link, opens)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def browser(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="The example to put in the editor.")] = "tree",
    opens: Open = True,
    as_json: AsJson = False,
) -> None:
    """Open Neo4j Browser on the library."""
    from vtgraph.keeper.browser import example, visit
    from vtgraph.store.browser import examples

    text = example(query)
    with open_existing(context) as library:
        found = visit(library.folder, library.settings, text)
        if as_json:
            say_json(found)
        else:
            say(
                f"Neo4j Browser is at\n\n  {found.link}\n\nSign in as {found.user}.",
            )
            if not found.password_file:
                say(f"For captions and colours, drop this file on its page: {found.style_sheet}")
            elif sys.stdout.isatty():  # and not a log
                say(f"The password is {found.password_file.read_text().strip()}")
            else:
                say(f"The password is in {found.password_file}")
            say(f"\nExamples, as in `vtgraph browser {query}`: {', '.join(examples())}")
        _open(found.link, opens)
        if found.password_file and not as_json:
            warn("\nThe server stays up until Ctrl-C.")
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(3600)


def _open(link: str, opens: bool) -> None:
    sys.stdout.flush()
    if opens:  # some browsers do not return until they are closed
        (opening := Thread(target=webbrowser.open, args=[link], daemon=True)).start()
        opening.join(1)
