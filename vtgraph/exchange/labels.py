"""Files of labelled queries: one JSON object a line, with `query`, `video` and `spans`."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from vtgraph.errors import UsageError
from vtgraph.text import decode, seconds
from vtgraph.tree.cards import Frozen

MAX_BYTES = 100 * 10**6
_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x1a]*")


def _in_order(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("a span ends before it starts")
    return span


Seconds = Annotated[
    float,
    BeforeValidator(lambda time: seconds(time) if isinstance(time, str) else time),
    Field(ge=0, allow_inf_nan=False),
]
Span = Annotated[tuple[Seconds, Seconds], AfterValidator(_in_order)]


class Label(Frozen):
    query: str
    video: Annotated[str, AfterValidator(str.strip)]
    spans: Annotated[list[Span], Field(min_length=1)]


def read_labels(path: Path) -> list[Label]:
    """Objects that run over several lines, or stand in a JSON list, are read as well."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path.name} is larger than the limit of 100 MB.")
        text = decode(path.read_bytes())[0]
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise UsageError(f"{path.name} is not text. Save it as UTF-8.") from None

    labels: list[Label] = []
    decoder, place = json.JSONDecoder(), 0
    while (between := _BETWEEN.match(text, place)) and (start := between.end()) < len(text):
        try:
            fields, place = decoder.raw_decode(text, start)
            labels.append(Label.model_validate(fields))
        except (ValueError, RecursionError) as error:
            line = len((text[:start] + ".").splitlines())
            raise UsageError(f"{path.name}, line {line}: {_reason(error)}.") from None
    if not labels:
        raise UsageError(f"{path.name} holds no queries.")
    return labels


def _reason(error: Any) -> str:
    if not isinstance(error, ValidationError):
        return f"it is not JSON ({getattr(error, 'msg', 'nested too deeply')})"
    problem = error.errors()[0]
    where = f"`{problem['loc'][0]}`" if problem["loc"] else "it"
    example = '{"query": "a red car", "video": "cars.mp4", "spans": [[15, 19]]}'
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{where} is wrong ({reason}). A line looks like {example}"
