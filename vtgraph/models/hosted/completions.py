"""Reading a chat completion, whole or streamed, into a reply and its reported usage."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from openai.types.chat import ChatCompletion

from vtgraph.errors import CallError
from vtgraph.models.hosted.connection import raise_if_error
from vtgraph.models.rate_limit import Transient
from vtgraph.models.roles import ChatReply, ToolCall

Check = Callable[[Any], None]
"""Raises if the completion, or one of its chunks, shows that the prompt was cut."""
_FILTERED = ("content_filter", "safety", "recitation", "prohibited_content", "blocklist", "spii")
"""How a finish reason can begin. Gemini sends "content_filter: RECITATION", for example."""


class ListenerFailed(Exception):
    """Carries the caller's own error past the handlers that would blame the server and retry."""


def read_completion(completion: Any, check: Check) -> tuple[ChatReply, Any]:
    raise_if_error(completion)
    check(completion)
    choice, message = completion.choices[0], _Message()
    message.add(choice, choice.message, is_whole=True)
    if not choice.message and not message.ending:
        raise ValueError
    return message.reply(), completion.usage


def read_stream(
    stream: Any, on_text: Callable[[str], object] | None, model: str, check: Check
) -> tuple[ChatReply, Any]:
    if stream.response.headers.get("content-type", "").startswith("application/json"):
        stream.response.read()  # the server does not stream
        return read_completion(ChatCompletion.construct(**stream.response.json()), check)
    message, usage = _Message(), None
    breaks: list[Exception] = []
    with stream:
        for chunk, text in _until_it_breaks(stream, message, breaks):
            check(chunk)
            usage = chunk.usage or usage
            if on_text and text:
                try:
                    on_text(text)
                except Exception as error:
                    raise ListenerFailed from error
    if not message.ending and on_text and message.text:  # to try again would repeat what was shown
        raise CallError(f"{model} broke off in the middle of its reply.")
    if not message.ending and (breaks or not message.calls):
        if breaks and getattr(breaks[0], "body", None):  # an error sent as a part of the stream
            raise breaks[0]
        raise Transient(f"{model} broke off before it replied.", maybe_billed=True)
    return message.reply(), usage


def _until_it_breaks(
    stream: Any, message: _Message, breaks: list[Exception]
) -> Iterator[tuple[Any, str]]:
    """Add each chunk to the message, and yield it with the text that it brought."""
    try:
        for chunk in stream:
            before = len(message.text)
            for choice in chunk.choices or ():
                message.add(choice, choice.delta, is_whole=False)
            yield chunk, message.text[before:]
    except Exception as error:  # the HTTP client's errors and the package's share no base
        breaks.append(error)


@dataclass
class _Call:
    id: str
    index: int | None
    name: str = ""
    arguments: str = ""


@dataclass
class _Message:
    """The assistant's message, put together from one whole message or from a stream's deltas."""

    text: str = ""
    ending: str = ""
    refused: bool = False
    calls: list[_Call] = field(default_factory=list)
    reasoning: dict[str, Any] = field(default_factory=dict)
    signatures: dict[str, Any] = field(default_factory=dict)

    def add(self, choice: Any, part: Any, *, is_whole: bool) -> None:
        raise_if_error(choice)
        if choice.finish_reason == "error":
            raise Transient("The server ended its reply with an error.", maybe_billed=True)
        self.ending = (choice.finish_reason or self.ending).lower()
        if not part:  # Gemini's filter leaves the message out
            return
        self.text += part.content or ""
        self.refused |= bool(part.refusal)
        # DeepSeek wants even an empty one back.
        if (thought := getattr(part, "reasoning_content", None)) is not None:
            before = self.reasoning.get("reasoning_content", "")
            self.reasoning["reasoning_content"] = before + thought
        for detail in getattr(part, "reasoning_details", None) or ():
            details = self.reasoning.setdefault("reasoning_details", [])
            if is_whole or not details or not _extend(details[-1], detail):
                details.append(detail)
        for piece in part.tool_calls or ():
            self._add_call(piece, None if is_whole else piece.index)

    def _add_call(self, piece: Any, index: int | None) -> None:
        name, arguments = (getattr(piece.function, key, "") or "" for key in ("name", "arguments"))
        call = next((call for call in reversed(self.calls) if call.index == index), None)
        # Some servers give every call the same index, or none, and tell them apart by id or name.
        if not call or (piece.id and piece.id != call.id) or (index is None and name):
            self.calls.append(call := _Call(piece.id or secrets.token_hex(5)[:9], index))
        call.name, call.arguments = name or call.name, call.arguments + arguments
        if signature := getattr(piece, "extra_content", None):
            self.signatures[call.id] = signature

    def reply(self) -> ChatReply:
        return ChatReply(
            text=self.text,
            truncated=self.ending == "length",
            refused=self.refused or self.ending.startswith(_FILTERED),
            tool_calls=[ToolCall(c.id, c.name, c.arguments or "{}") for c in self.calls],
            reasoning=self.reasoning,
            signatures=self.signatures,
        )


def _extend(block: dict[str, Any], piece: dict[str, Any]) -> bool:
    """Add a piece to the block of reasoning that it continues, and return False if it does not.

    OpenRouter streams a block in pieces, but its signature holds only for the whole text.
    """
    key = str(piece.get("type")).removeprefix("reasoning.")
    if key not in ("text", "summary") or any(
        block.get(k) != piece.get(k) for k in ("type", "index")
    ):
        return False
    text = (block.get(key) or "") + (piece.get(key) or "")
    block |= {name: value for name, value in piece.items() if value} | {key: text}
    return True
