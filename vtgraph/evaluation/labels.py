"""Files of labelled queries: one JSON object a line, with `query`, `video` and `spans`."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from vtgraph.errors import UsageError
from vtgraph.exchange.records import read_records
from vtgraph.times import seconds
from vtgraph.tree.cards import Frozen

_EXAMPLE = '{"query": "a red car", "video": "cars.mp4", "spans": [[15, 19]]}'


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
    query: Annotated[str, Field(min_length=1)]
    video: Annotated[str, AfterValidator(str.strip)]
    spans: Annotated[list[Span], Field(min_length=1)]


def has_labels(path: Path) -> bool:
    """True if the file holds labelled queries, and not a benchmark's questions."""
    records = [] if path.is_dir() else read_records(path)
    return any(isinstance(r.fields, dict) and {"query", "spans"} & {*r.fields} for r in records)


def read_labels(path: Path) -> list[Label]:
    labels = []
    for record in read_records(path):
        try:
            labels.append(Label.model_validate(record.fields))
        except ValidationError as error:
            raise UsageError(f"{record.mistake(error)} A line looks like {_EXAMPLE}") from None
    if not labels:
        raise UsageError(f"{path.name} holds no queries.")
    return labels
