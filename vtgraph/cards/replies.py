"""Reading Cards and mentions from a reply's JSON. A Card with no summary is refused."""

import math
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from vtgraph.cards.prompts import TITLE_GUIDE, echoes_guide
from vtgraph.entities.names import LONGEST
from vtgraph.models.replies import BadReply, plain_text
from vtgraph.text import is_degenerate, join, shorten
from vtgraph.tree.cards import Card, L1Card, L3Card
from vtgraph.tree.entities import UNTYPED, Findings, Mention, Statement

_LONGEST_LIST = 60
_LONGEST_DESCRIPTION = 300
_LONGEST_TITLE = 120
_PRONOUNS = frozenset("i we you he she they everyone everybody".split())
_TYPE_NAMES = {"organization": "organisation", "location": "place", "": UNTYPED}


def card_from[C: Card](data: Any, kind: type[C]) -> C:
    first_field = next(iter(kind.model_fields))
    if isinstance(data, dict | list) and first_field not in data:  # wrapped, as {"event": {...}}
        inner = data.values() if isinstance(data, dict) else data
        data = next((d for d in inner if isinstance(d, dict) and first_field in d), data)
    card = kind.model_validate(_coerced(data, kind))
    if not any(map(str.isalnum, card.summary)) or echoes_guide(card):
        raise BadReply(f"the reply has no {first_field}")
    if is_degenerate(card.summary):
        raise BadReply(f"the reply's {first_field} loops or is no description")
    if isinstance(card, L1Card):
        return card.model_copy(update={"title": _title(card.title)})
    return card


def _title(text: str) -> str:
    """Return the title on one line, or nothing if it is unusable. Key phrases then stand in."""
    title = join([text]).rstrip(".。")
    is_usable = len(title) <= _LONGEST_TITLE and not is_degenerate(title) and title != TITLE_GUIDE
    return title if is_usable else ""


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
    """Return the values converted to their fields' types: a list for a list, a text for a text."""
    fields: dict[str, Any] = {}
    for name, value in data.items() if isinstance(data, dict) else ():
        if value is None or name not in kind.model_fields:
            continue
        default = kind.model_fields[name].default
        if isinstance(default, BaseModel):
            fields[name] = _coerced(value, type(default))
        elif isinstance(default, tuple):
            texts = map(plain_text, value if isinstance(value, list) else [value])
            fields[name] = list(dict.fromkeys(filter(None, texts)))[:_LONGEST_LIST]
        else:
            fields[name] = plain_text(value) or default
    return fields


def findings_from(data: Any) -> Findings | None:
    """Return the reply's mentions and relations, or None if it has no list of mentions at all."""
    if not isinstance(data, dict) or not isinstance(data.get("mentions"), list):
        return None
    mentions = [
        Mention(
            name=name,
            type=_TYPE_NAMES.get(kind := plain_text(item.get("type")).lower()[:30], kind),
            description=shorten(plain_text(item.get("description")), _LONGEST_DESCRIPTION),
            confidence=_number(item.get("confidence"), 0, 1, 0.5),
            generic=str(item.get("generic")).lower() == "true",
        )
        for item in _objects(data["mentions"])
        if 0 < len(name := plain_text(item.get("name"))) <= LONGEST
        and name.lower() not in _PRONOUNS
    ]
    statements = [
        Statement(
            plain_text(item.get("source")),
            re.sub(
                r"(?i)^is[_ ](?=(?:part|similar|related)[_ ])", "", plain_text(item.get("type"))
            ),
            plain_text(item.get("target")),
            shorten(plain_text(item.get("description")), _LONGEST_DESCRIPTION),
            round(_number(item.get("strength"), 1, 10, 5)),
        )
        for item in _objects(data.get("relations"))
    ]
    return Findings(mentions, statements)


def _objects(items: Any) -> Iterator[dict[str, Any]]:
    for item in items[:_LONGEST_LIST] if isinstance(items, list) else ():
        yield item if isinstance(item, dict) else {"name": item}


def _number(value: Any, low: float, high: float, default: float) -> float:
    try:
        return default if math.isnan(float(value)) else float(min(max(float(value), low), high))
    except TypeError, ValueError, OverflowError:
        return default
