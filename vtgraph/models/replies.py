"""From a model's reply to JSON. Untidiness is forgiven; a reply that was cut off is not."""

import re
from typing import Any

import json_repair

from vtgraph.errors import CallError
from vtgraph.models.roles import ChatReply
from vtgraph.text import as_line, shorten

_LONGEST_TEXT = 4000
_LONGEST_REPLY = 200_000
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)


class BadReply(CallError):
    """The call was paid for, but what came back cannot be used."""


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
    """What follows a model's thoughts. Some servers send only their closing tag."""
    after = re.split(r"</think(?:ing)?>", text)[-1]
    return "" if re.search("<think(?:ing)?>", after) else after


def plain_text(value: Any) -> str:
    return shorten(as_line(value), _LONGEST_TEXT)
