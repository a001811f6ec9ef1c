"""Chat completions, in whichever dialect a server turns out to speak."""

import base64
from typing import Any

from vtgraph.models.connection import Connection, Rejected
from vtgraph.models.roles import ChatReply, ChatRequest
from vtgraph.text import token_count
from vtgraph.tree.usage import Usage

_FORMATS = ("json_schema", "json_object", None)
_FORMAT_CLUES = ("response_format", "schema", "json", "structured", "grammar")


class HostedChat:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.name = connection.endpoint.model
        self._format = 0
        self._limit_name = (
            "max_completion_tokens" if connection.endpoint.is_openai else "max_tokens"
        )

    def chat(self, request: ChatRequest) -> ChatReply:
        """A rejected request costs nothing, so find what the server takes by asking for less."""
        form, limit_name = self._format, self._limit_name
        while True:
            try:
                reply = self._send(request, _FORMATS[form], limit_name)
            except Rejected as error:
                said = str(error).lower()
                if limit_name == "max_tokens" and "max_completion_tokens" in said:
                    limit_name = "max_completion_tokens"
                elif _FORMATS[form] and request.schema:
                    form += 1
                    if any(clue in said for clue in _FORMAT_CLUES):
                        self._format = max(self._format, form)
                else:
                    raise
            else:
                self._format, self._limit_name = max(self._format, form), limit_name
                return reply

    def _send(self, request: ChatRequest, form: str | None, limit_name: str) -> ChatReply:
        options: dict[str, Any] = {limit_name: request.max_tokens}
        if form and request.schema:
            schema = {"json_schema": {"name": "reply", "strict": True, "schema": request.schema}}
            options["response_format"] = {"type": form} | (schema if form == "json_schema" else {})
        at_most = request.at_most()
        content = list(map(_part, request.parts)) if at_most.images else request.text
        messages: Any = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": content},
        ]

        def attempt() -> tuple[ChatReply, Usage]:
            create = self._connection.client.chat.completions.create
            completion = create(model=self.name, messages=messages, **options)
            choice = completion.choices[0]
            reply = ChatReply(
                text=choice.message.content or "",
                truncated=choice.finish_reason == "length",
                refused=bool(choice.message.refusal) or choice.finish_reason == "content_filter",
            )
            counted = completion.usage
            tokens = {
                "input_tokens": (counted and counted.prompt_tokens) or at_most.input_tokens,
                "output_tokens": (counted and counted.completion_tokens) or token_count(reply.text),
            }
            return reply, at_most.model_copy(update=tokens)

        return self._connection.call(attempt, at_most)


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = f"data:image/jpeg;base64,{base64.b64encode(part).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
