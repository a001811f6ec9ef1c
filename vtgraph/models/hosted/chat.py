"""Chat completions, adapted to the options that a server turns out to accept."""

import base64
import logging
import re
from dataclasses import replace
from functools import partial
from typing import Any

import openai

from vtgraph.models.hosted.completions import ListenerFailed, read_completion, read_stream
from vtgraph.models.hosted.connection import Connection, Rejected
from vtgraph.models.hosted.ollama import check_not_cut
from vtgraph.models.replies import without_thinking
from vtgraph.models.roles import ChatReply, ChatRequest, TooManyImages
from vtgraph.text import token_count
from vtgraph.tree.usage import Usage

_FORMATS = ("json_schema", "json_object", None)
_STREAMING: tuple[dict[str, Any], ...] = (
    {"stream": True, "stream_options": {"include_usage": True}},
    {"stream": True},
    {},
)
_MOST_THINKING = 25_000
_FORMAT_CLUES = ("response_format", "schema", "json", "structured", "grammar")
_PAST_THE_WINDOW = re.compile(
    r"maximum context length|context length is only|max_model_len|too large"
)
_TOO_MANY_IMAGES = re.compile(r"too many images|(?:at most|up to|max\w*(?: of)?) \d+ image")
_ABOUT_STREAMING = re.compile(r"\bstream")
_LEAST_LIMIT = 500
_RAN_OUT = "model output limit was reached"
logger = logging.getLogger(__name__)


class HostedChat:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._may_raise_limit = connection, not connection.max_tokens
        self._room_to_think = 0
        self.name = connection.endpoint.model
        self._format = 0
        self._streaming = _STREAMING
        self._always_streams = False
        self._with_tools: dict[str, Any] = {}
        self._unstreamed: dict[str, Any] = {}
        self._limit_name = (
            "max_completion_tokens" if connection.endpoint.is_openai else "max_tokens"
        )

    def chat(self, request: ChatRequest) -> ChatReply:
        """Return the reply. Thinking counts against the token limit, which grows to fit it."""
        room = self._room_to_think
        reply = self._send_adapting(replace(request, max_tokens=request.max_tokens + room))
        is_shown = request.on_text and reply.text
        if reply.truncated and self._room_to_think > room and not is_shown:
            logger.info("Asking %s again, with more tokens to think in", self.name)
            return self.chat(request)
        return reply

    def _send_adapting(self, request: ChatRequest) -> ChatReply:
        """Send the request. After each rejection, which is free, leave out what was refused."""
        form, limit_name, always_streams = self._format, self._limit_name, self._always_streams
        images = sum(isinstance(part, bytes) for part in request.parts)
        while True:
            if images > (most := self._connection.limits.get("images", images)):
                raise TooManyImages(self.name, most)
            streaming, with_tools, unstreamed = self._streaming, self._with_tools, self._unstreamed
            streams = always_streams or bool(request.on_text)
            options = {limit_name: request.max_tokens} | (streaming[0] if streams else unstreamed)
            try:
                reply = self._send(request, _FORMATS[form], options)
            except ListenerFailed as carrier:
                raise carrier.__cause__ or carrier from None
            except Rejected as error:
                said = error.said
                logger.info(
                    "%s refused a request, which is adapted if it can be: %s", self.name, error
                )
                if _TOO_MANY_IMAGES.search(said):
                    if not (most := error.limit_below(images)):
                        raise
                    self._connection.limits["images"] = most
                elif _PAST_THE_WINDOW.search(said):  # vLLM counts the limit with the prompt
                    if request.max_tokens < 2 * _LEAST_LIMIT:
                        raise
                    request = replace(request, max_tokens=request.max_tokens // 2)
                elif "reasoning_effort" in said and request.tools and not with_tools:
                    self._with_tools = {"reasoning_effort": "none"}
                elif limit_name == "max_tokens" and "max_completion_tokens" in said:
                    limit_name = "max_completion_tokens"
                elif "enable_thinking must be set to false" in said and not unstreamed:
                    self._unstreamed = {"extra_body": {"enable_thinking": False}}
                elif _ABOUT_STREAMING.search(said) and not streams:
                    always_streams = True
                elif _ABOUT_STREAMING.search(said) and streaming[1:]:
                    self._streaming = streaming[1:]
                elif _FORMATS[form] and request.schema:
                    form += 1
                    if any(clue in said for clue in _FORMAT_CLUES):
                        self._format = max(self._format, form)
                else:
                    raise
            else:
                self._limit_name, self._always_streams = limit_name, always_streams
                return reply

    def _send(self, request: ChatRequest, form: str | None, options: dict[str, Any]) -> ChatReply:
        if form and request.schema:
            schema = {"json_schema": {"name": "reply", "strict": True, "schema": request.schema}}
            options["response_format"] = {"type": form} | (schema if form == "json_schema" else {})
        if request.tools:
            options |= {
                "tools": request.tools,
                **self._with_tools,
                **({"tool_choice": "none"} if request.last_word else {}),
            }
        at_most = request.at_most()

        def attempt() -> tuple[ChatReply, Usage]:
            try:
                reply, counted = self._complete(request, options, at_most)
            except openai.BadRequestError as error:
                if _RAN_OUT not in error.message:
                    raise
                reply, counted = ChatReply("", truncated=True), None
            if self._may_raise_limit and (thought := _thought(request, reply, counted)):
                self._room_to_think = max(self._room_to_think, min(3 * thought, _MOST_THINKING))
            written = token_count(reply.text + "".join(c.arguments for c in reply.tool_calls))
            written = request.max_tokens if reply.truncated else written
            tokens = {
                "input_tokens": (counted and counted.prompt_tokens) or at_most.input_tokens,
                "output_tokens": _output_tokens(counted) or written,
            }
            return reply, at_most.model_copy(update=tokens)

        return self._connection.call(attempt, at_most)

    def _complete(
        self, request: ChatRequest, options: Any, at_most: Usage
    ) -> tuple[ChatReply, Any]:
        create = self._connection.client.chat.completions.create
        response = create(model=self.name, messages=_messages(request), **options)
        check = partial(check_not_cut, self._connection, at_most.input_tokens)
        if options.get("stream"):
            return read_stream(response, request.on_text, self.name, check)
        return read_completion(response, check)


def _output_tokens(counted: Any) -> int:
    """Return the tokens of reply and thinking. Gemini counts its thinking only in the total."""
    if not counted:
        return 0
    rest = (counted.total_tokens or 0) - counted.prompt_tokens if counted.prompt_tokens else 0
    return int(max(counted.completion_tokens or 0, rest))


def _thought(request: ChatRequest, reply: ChatReply, counted: Any) -> int:
    """Return the tokens of thinking, as reported, or as shown by a limit reached with no text."""
    details = counted and counted.completion_tokens_details
    if reply.truncated and not without_thinking(reply.text).strip():
        return _output_tokens(counted) or request.max_tokens
    listed = counted and counted.completion_tokens
    unlisted = 0 if listed is None else _output_tokens(counted) - listed
    return int((details and details.reasoning_tokens) or unlisted)


def _messages(request: ChatRequest) -> Any:
    has_images = any(isinstance(part, bytes) for part in request.parts)
    content = list(map(_part, request.parts)) if has_images else request.text
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": request.system},
        {"role": "user", "content": content},
    ]
    assistant = {"role": "assistant"}
    if any("reasoning_content" in reply.reasoning for reply, _ in request.turns):
        assistant["reasoning_content"] = ""  # DeepSeek wants the field in every such message
    for reply, results in request.turns:
        calls = [
            {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}
            | ({"extra_content": reply.signatures[id_]} if id_ in reply.signatures else {})
            for id_, name, arguments in reply.tool_calls
        ]
        messages.append(
            {**assistant, **reply.reasoning, "content": reply.text, "tool_calls": calls}
        )
        for call, result in zip(reply.tool_calls, results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    if request.last_word:
        if request.turns:  # Mistral's models refuse a user's message straight after a tool's
            messages.append({**assistant, "content": "I have read the results."})
        messages.append({"role": "user", "content": request.last_word})
    return messages


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = f"data:image/jpeg;base64,{base64.b64encode(part).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
