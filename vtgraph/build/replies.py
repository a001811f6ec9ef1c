"""From a model's reply to Cards. Untidiness is forgiven; missing content is not."""

import re
from typing import Any, TypeVar

import json_repair
from pydantic import BaseModel

from vtgraph.build.prompts import echoes_guide
from vtgraph.errors import CallError
from vtgraph.models.roles import ChatReply
from vtgraph.text import shorten
from vtgraph.tree.cards import Card, L3Card

C = TypeVar("C", bound=Card)
_LONGEST_TEXT = 4000
_LONGEST_LIST = 60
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
    if not text.startswith(("{", "[", "`")):  # some servers send only the closing tag
        text = re.split(r"</think(?:ing)?>|<think(?:ing)?>(?!.*</think)", text, flags=re.DOTALL)[-1]
        text = "" if "<think" in reply.text and "</think" not in reply.text else text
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
    except (ValueError, RecursionError):
        raise BadReply("the reply is not JSON") from None


def card_from(data: Any, kind: type[C]) -> C:
    first_field = next(iter(kind.model_fields))
    if isinstance(data, dict | list) and first_field not in data:  # wrapped, as {"event": {...}}
        inner = data.values() if isinstance(data, dict) else data
        data = next((d for d in inner if isinstance(d, dict) and first_field in d), data)
    card = kind.model_validate(_coerced(data, kind))
    if not any(map(str.isalnum, card.summary)) or echoes_guide(card):
        raise BadReply(f"the reply has no {first_field}")
    return card


def frame_cards_from(data: Any, count: int) -> list[L3Card]:
    items = data.get("frames", [data]) if isinstance(data, dict) else data
    if not isinstance(items, list) or len(items) != count:
        raise BadReply(f"the reply does not hold {count} frame(s)")
    numbers = [str(item.get("frame")) if isinstance(item, dict) else "" for item in items]
    if count > 1 and all(map(str.isdecimal, numbers)):
        if len(set(map(int, numbers))) < count:
            raise BadReply("the reply describes one frame twice")
        items = sorted(items, key=lambda item: int(item["frame"]))
    return [card_from(item, L3Card) for item in items]


def _coerced(data: Any, kind: type[BaseModel]) -> dict[str, Any]:
    """Each value in the shape of its field: a list for a list, a text for a text."""
    fields: dict[str, Any] = {}
    for name, value in data.items() if isinstance(data, dict) else ():
        if value is None or name not in kind.model_fields:
            continue
        default = kind.model_fields[name].default
        if isinstance(default, BaseModel):
            fields[name] = _coerced(value, type(default))
        elif isinstance(default, tuple):
            texts = map(_text, value if isinstance(value, list) else [value])
            fields[name] = list(dict.fromkeys(filter(None, texts)))[:_LONGEST_LIST]
        else:
            fields[name] = _text(value) or default
    return fields


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        parts = map(_text, value.values() if isinstance(value, dict) else value)
        value = ", ".join(filter(None, parts))
    text = "" if value is None else str(value).encode(errors="replace").decode()
    return shorten(" ".join(text.split()), _LONGEST_TEXT)
