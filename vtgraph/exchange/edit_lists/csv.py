"""Hits as a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence

from vtgraph.exchange.edit_lists.timeline import one_line
from vtgraph.search.hits import Hit
from vtgraph.store.graph import Graph

_COLUMNS = "video title start end speakers text weak channels url node_id".split()
_NOT_TAKEN_AS_TEXT = re.compile(r"[=+\-@＝＋－＠].*|[\d\W]*\d[\d\W]*(?:[eE]\d+)?|(?i:true|false)")
"""A formula, or what a spreadsheet would make a number or a date of."""


def write(_: Graph, hits: Sequence[Hit]) -> str:
    writer = csv.writer(file := io.StringIO())
    writer.writerow(_COLUMNS)
    for hit in hits:
        names = map(_as_text, (hit.video, hit.title or ""))
        said = map(_as_text, (", ".join(hit.speakers), hit.text))
        match = hit.weak, ", ".join(hit.channels), hit.url, hit.node_ids[0]
        writer.writerow([*names, hit.start, hit.end, *said, *match])
    return file.getvalue()


def _as_text(text: str) -> str:
    return "'" * bool(_NOT_TAKEN_AS_TEXT.fullmatch(line := one_line(text))) + line
