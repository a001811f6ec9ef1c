"""`vtgraph ask`, and `vtgraph mcp`, which gives the same tools to an MCP client."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from threading import Lock, Thread
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtgraph.cli import options
from vtgraph.cli.opening import folder_of, open_library
from vtgraph.cli.output import say, say_result, say_wrapped, span, warn, write
from vtgraph.cli.progress import Display
from vtgraph.errors import CallError, UsageError, VtgraphError
from vtgraph.text import shorten

if TYPE_CHECKING:
    from vtgraph.answer.lines import Line
    from vtgraph.answer.result import Answer, Step
    from vtgraph.answer.tools import Tools


def ask(
    context: typer.Context,
    question: Annotated[
        list[str] | None, Argument(help="Without one, it asks for one question after another.")
    ] = None,
    mode: options.AnswerMode = "fast",
    option: Annotated[list[str] | None, Option(help="An option to choose. Repeatable.")] = None,
    after: Annotated[
        Path | None, Option(help="Follow up on an answer that --json wrote to this file.")
    ] = None,
    video: options.InVideos = None,
    speaker: options.Speaker = None,
    tags: options.WithTags = None,
    recorded_from: options.RecordedFrom = None,
    recorded_to: options.RecordedTo = None,
    answer_model: options.AnswerModel = None,
    local_llm: options.LocalModel = None,
    vlm: options.VisionModel = None,
    base_url: options.BaseUrl = None,
    budget: options.Budget = None,
    trace: Annotated[
        bool | None, Option(help="Show each step. Default: in the slower modes.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Answer a question in a few sentences, each with its evidence."""
    last = _read_answer(after) if after else None
    is_traced = mode in ("thorough", "agent") and not as_json if trace is None else trace
    with open_library(context) as library, ExitStack() as download:
        display = cache(lambda: download.enter_context(Display()))

        def say_sources(sources: Sequence[Line]) -> None:
            download.close()
            if not as_json:
                _say_sources(sources)

        answer = partial(
            library.ask,
            mode=mode,
            options=option or (),
            video=video or None,
            tags=tags or (),
            speaker=speaker,
            recorded_from=recorded_from,
            recorded_to=recorded_to,
            on_text=None if as_json else write,
            on_step=partial(_say_step, is_traced),
            on_sources=say_sources,
            progress=lambda progress: display()(progress),
        )
        for text in [" ".join(question)] if question else _typed_questions():
            try:
                last = answer(text, after=last)
            except (UsageError, CallError) as error:
                if question:
                    raise
                warn(f"Error: {error}")
            else:
                say_result(last, as_json, _say_citations)


def mcp(
    context: typer.Context, vlm: options.VisionModel = None, base_url: options.BaseUrl = None
) -> None:
    """Serve the library's tools to an MCP client over stdio, read-only."""
    from vtgraph.library import Library
    from vtgraph.mcp.server import make_server
    from vtgraph.settings import Settings

    folder, lock = folder_of(context, must_exist=True), Lock()
    has_vision = bool(Settings.load(folder, vlm=vlm, base_url=base_url).vlm)
    opened = cache(lambda: Library.open(folder, vlm=vlm, base_url=base_url))

    def open_tools() -> Tools:
        with lock:
            return opened().tools

    def warm_up() -> None:
        with suppress(VtgraphError):  # the first tool call reports it
            open_tools().search("warm", 1)

    Thread(target=warm_up, daemon=True).start()
    make_server(open_tools, has_vision=has_vision).run("stdio")


def _typed_questions() -> Iterator[str]:
    prompt = partial(write, "\n? " * sys.stdin.isatty(), sys.stderr)
    prompt()
    for line in sys.stdin:
        if line.strip():
            yield line
        prompt()


def _read_answer(path: Path) -> Answer:
    from vtgraph.answer.result import Answer
    from vtgraph.exchange.records import read_records

    try:
        return Answer.model_validate(read_records(path)[-1].fields)
    except IndexError, ValueError:
        raise UsageError(f"{path} is not an answer that `ask --json` wrote.") from None


def _say_step(is_traced: bool, step: Step) -> None:
    if step.action in ("download", "fallback", "read"):
        warn(step.detail)
    elif is_traced:
        warn(f"· {step.action} {step.detail}" + f" → {step.result}" * bool(step.result))


def _say_sources(sources: Sequence[Line]) -> None:
    warn("Closest in the videos:")
    for line in sources:
        warn(shorten(f"  {line.video}  {span(line.start, line.end)}  {line.labelled}", 110))
    warn("")


def _say_citations(answer: Answer) -> None:
    say()
    if answer.mode == "quotations":  # each quotation names its own video and time
        return
    for each in answer.citations:
        gap = "\n" * (each.number == 1)
        say(f"{gap}[{each.number}] {each.video}  {span(each.start, each.end)}  {each.kind}")
        say_wrapped(shorten(each.labelled, 200), 4)
    if answer.truncated:
        warn("The answer was cut off. Raise the setting max_tokens.")
    if answer.rejected:
        warn(f"Citations that failed the check were left out: {len(answer.rejected)}.")
    if answer.unsupported:
        warn(f"Sentences with no support in the videos were left out: {len(answer.unsupported)}.")
