"""Reading JSON, JSON Lines and Parquet files as records that know their line or row."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from vtgraph.decoding import decode
from vtgraph.errors import UsageError

MAX_BYTES = 100 * 10**6
_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x1a]*")


class Record(NamedTuple):
    fields: Any
    place: str
    """Where the record is, for messages, as in "queries.jsonl, line 3"."""

    def mistake(self, error: ValidationError) -> str:
        problem = error.errors()[0]
        where = f"`{problem['loc'][0]}`" if problem["loc"] else "it"
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return f"{self.place}: {where} is wrong ({reason})."


def read_records(path: Path) -> list[Record]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path.name} is larger than the limit of 100 MB.")
        return records_in(path.read_bytes(), path.name)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None


def records_in(data: bytes, name: str) -> list[Record]:
    """Return a file's records. JSON objects may each have a line, span lines, or be in a list."""
    if data.startswith(b"PAR1"):
        return _parquet(data, name)
    try:
        text = re.sub(r"\r\n?", "\n", decode(data)[0])
    except UnicodeError:
        raise UsageError(f"{name} is not text. Save it as UTF-8.") from None

    records: list[Record] = []
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while (between := _BETWEEN.match(text, end)) and between.end() < len(text):
        line, start = line + text.count("\n", start, between.end()), between.end()
        try:
            fields, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            where, reason = getattr(error, "lineno", line), getattr(error, "msg", "too deep")
            raise UsageError(f"{name}, line {where}: it is not JSON ({reason}).") from None
        records.append(Record(fields, f"{name}, line {line}"))
    return records


def _parquet(data: bytes, name: str) -> list[Record]:
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read().to_pylist()
    except pyarrow.ArrowException, OSError:
        raise UsageError(f"{name} is not a whole Parquet file.") from None
    return [Record(row, f"{name}, row {n}") for n, row in enumerate(rows, start=1)]
