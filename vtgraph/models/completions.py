"""A server's chat completion, whole or streamed, as a reply and the usage that it reports."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any

from openai.types.chat import ChatCompletion

from vtgraph.errors import CallError
from vtgraph.models.governor import Transient
from vtgraph.models.roles import ChatReply, ToolCall

_OLLAMA_WINDOWS = (2048, 4096, 8192)


class ListenerFailed(Exception):
    """Carries the caller's own error past the handlers that would blame the server and retry."""


def read_completion(completion: Any) -> tuple[ChatReply, Any]:
    _check_not_cut(completion)
    choice = completion.choices[0]
    calls = [(c.id, c.function.name, c.function.arguments) for c in choice.message.tool_calls or ()]
    text, refused = choice.message.content or "", bool(choice.message.refusal)
    return _reply(text, choice.finish_reason, refused, calls), completion.usage


def read_stream(stream: Any, on_text: Callable[[str], object], model: str) -> tuple[ChatReply, Any]:
    if stream.response.headers.get("content-type", "").startswith("application/json"):
        stream.response.read()  # the server does not stream
        return read_completion(ChatCompletion.construct(**stream.response.json()))
    text, ending, refused, usage = "", None, False, None
    calls: list[list[str]] = []
    places: dict[int | None, list[str]] = {}
    with stream:
        for chunk in _until_it_breaks(stream):
            _check_not_cut(chunk)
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
        raise Transient(f"{model} broke off before it replied.", maybe_billed=True)
    return _reply(text, ending, refused, calls), usage


def _check_not_cut(reply: Any) -> None:
    """Ollama drops what does not fit its window, the instructions first, and says nothing."""
    read = reply.usage and reply.usage.prompt_tokens
    if reply.system_fingerprint == "fp_ollama" and read in _OLLAMA_WINDOWS:
        raise CallError(
            f"Ollama read only {read:,} tokens of the prompt. Start it with "
            "OLLAMA_CONTEXT_LENGTH=32768."
        )


def _until_it_breaks(stream: Any) -> Iterator[Any]:
    try:
        yield from stream
    except Exception:  # the HTTP client's errors and the package's share no base
        return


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
