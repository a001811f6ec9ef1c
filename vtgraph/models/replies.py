"""Asking a model for JSON. An untidy reply is repaired, and one that was cut off is refused."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import json_repair

from vtgraph.errors import CallError
from vtgraph.models.forms import list_of, strict_object
from vtgraph.models.roles import ChatModel, ChatReply, ChatRequest
from vtgraph.text import as_line, shorten

_LONGEST_TEXT = 4000
_LONGEST_REPLY = 200_000
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
logger = logging.getLogger(__name__)


class BadReply(CallError):
    """The call was paid for, but what came back cannot be used."""


def ask_json[T](
    model: ChatModel,
    request: ChatRequest,
    read: Callable[[Any], T],
    attempts: int = 1,
    *,
    may_raise_limit: bool = False,
) -> T:
    """Return what `read` makes of the model's JSON. If it raises BadReply, ask again."""
    while True:
        reply = model.chat(request)
        try:
            return read(reply_json(reply))
        except BadReply as error:
            attempts -= 1
            if not attempts or reply.refused:
                raise
            logger.info("Asking %s again: %s", model.name, error)
        if reply.truncated and may_raise_limit:
            request = replace(request, max_tokens=request.max_tokens * 3)


def ask_list(
    model: ChatModel,
    system: str,
    parts: Sequence[str | bytes],
    key: str,
    form: dict[str, Any],
    max_tokens: int,
) -> list[dict[str, Any]]:
    """Return the objects that the model lists under `key`, each with the properties in `form`."""

    def read(data: Any) -> list[dict[str, Any]]:
        if not isinstance(items := data.get(key) if isinstance(data, dict) else data, list):
            raise BadReply(f"the reply has no {key}")
        return [item for item in items if isinstance(item, dict)]

    schema = strict_object({key: list_of(form)})
    return ask_json(model, ChatRequest(system, parts, schema, max_tokens), read)


def reply_json(reply: ChatReply) -> Any:
    if reply.refused:
        raise BadReply("the model declined to answer")
    if reply.truncated or len(reply.text) > _LONGEST_REPLY:
        raise BadReply("the reply ran past its token limit")
    text = reply.text.strip()
    if not text.startswith(("{", "[", "`")):
        text = without_thinking(text)
    if not (opening := re.search(r"\{|\[\s*\{", text)):
        raise BadReply("the reply has no JSON" if text.strip() else "the reply is empty")
    text = text[opening.start() :]
    # Repair would close a reply that was cut off, and pass half a Card for a whole one.
    closing = "}" if text[0] == "{" else "]"
    bare = _STRING.sub("", text)
    if bare.count("{") > bare.count("}") or closing not in bare:
        raise BadReply("the reply stops in the middle")
    try:
        return json_repair.loads(text[: text.rindex(closing) + 1])
    except ValueError, RecursionError:
        raise BadReply("the reply is not JSON") from None


def without_thinking(text: str) -> str:
    """Return the text after a model's thoughts. Some servers send only their closing tag."""
    after = re.split(r"</think(?:ing)?>", text)[-1]
    return "" if re.search("<think(?:ing)?>", after) else after


def plain_text(value: Any) -> str:
    return shorten(as_line(value), _LONGEST_TEXT)
