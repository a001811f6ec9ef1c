"""A server's chat completion, whole or streamed, as a reply and the usage that it reports."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any

from openai.types.chat import ChatCompletion

from vtgraph.errors import CallError
from vtgraph.models.governor import Transient
from vtgraph.models.roles import ChatReply, ToolCall

Check = Callable[[Any], None]
"""Is shown the completion, or each of its chunks."""


class ListenerFailed(Exception):
    """Carries the caller's own error past the handlers that would blame the server and retry."""


def read_completion(completion: Any, check: Check) -> tuple[ChatReply, Any]:
    check(completion)
    choice = completion.choices[0]
    calls = [(c.id, c.function.name, c.function.arguments) for c in choice.message.tool_calls or ()]
    text, refused = choice.message.content or "", bool(choice.message.refusal)
    return _reply(text, choice.finish_reason, refused, calls), completion.usage


def read_stream(
    stream: Any, on_text: Callable[[str], object], model: str, check: Check
) -> tuple[ChatReply, Any]:
    if stream.response.headers.get("content-type", "").startswith("application/json"):
        stream.response.read()  # the server does not stream
        return read_completion(ChatCompletion.construct(**stream.response.json()), check)
    text, ending, refused, usage = "", None, False, None
    calls: list[list[str]] = []
    places: dict[int | None, list[str]] = {}
    breaks: list[Exception] = []
    with stream:
        for chunk in _until_it_breaks(stream, breaks):
            check(chunk)
            usage = chunk.usage or usage
            for choice in chunk.choices or ():
                ending, delta = choice.finish_reason or ending, choice.delta
                refused |= bool(delta and delta.refusal)
                for part in (delta and delta.tool_calls) or ():
                    # Some servers give every call the same index, and tell them apart by id.
                    if part.index not in places or (part.id and part.id != places[part.index][0]):
                        calls.append([part.id, "", ""])
                        places[part.index] = calls[-1]
                    if part.function:
                        places[part.index][1] = part.function.name or places[part.index][1]
                        places[part.index][2] += part.function.arguments or ""
                if delta and delta.content:
                    text += delta.content
                    try:
                        on_text(delta.content)
                    except Exception as error:
                        raise ListenerFailed from error
    if not ending and text:  # to try again would repeat what has been shown
        raise CallError(f"{model} broke off in the middle of its reply.")
    if not ending and not calls:
        if breaks and getattr(breaks[0], "body", None):  # an error sent as a part of the stream
            raise breaks[0]
        raise Transient(f"{model} broke off before it replied.", maybe_billed=True)
    return _reply(text, ending, refused, calls), usage


def _until_it_breaks(stream: Any, breaks: list[Exception]) -> Iterator[Any]:
    try:
        yield from stream
    except Exception as error:  # the HTTP client's errors and the package's share no base
        breaks.append(error)


def _reply(text: str, ending: str | None, refused: bool, calls: list[Any]) -> ChatReply:
    return ChatReply(
        text=text,
        truncated=ending == "length",
        refused=refused or ending == "content_filter",
        tool_calls=[
            ToolCall(id_ or secrets.token_hex(5)[:9], name, arguments or "{}")
            for id_, name, arguments in calls
        ],
    )
