"""Hits as a file for another program. To add a format, write a module and list it in `WRITERS`."""

from collections.abc import Callable, Sequence

from vtgraph.errors import UsageError
from vtgraph.exchange.edit_lists import csv, edl, xml
from vtgraph.search.hits import Hit
from vtgraph.store.graph import Graph

WRITERS: dict[str, Callable[[Graph, Sequence[Hit]], str]] = {
    "csv": csv.write,
    "edl": edl.write,
    "xml": xml.write,
}


def edit_list(graph: Graph, hits: Sequence[Hit], format: str) -> str:
    if format not in WRITERS:
        raise UsageError(f"The format is one of {', '.join(WRITERS)}.")
    return WRITERS[format](graph, hits)
