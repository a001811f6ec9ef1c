"""Hits as a CMX 3600 edit decision list."""

from collections.abc import Sequence

from vtgraph.errors import UsageError
from vtgraph.exchange.edit_lists.timeline import lay_out, one_line
from vtgraph.search.hits import Hit
from vtgraph.store.graph import Graph

_MOST_EVENTS = 999


def write(graph: Graph, hits: Sequence[Hit]) -> str:
    if len(hits) > _MOST_EVENTS:
        raise UsageError(f"An EDL holds at most {_MOST_EVENTS} hits. Use the xml format.")
    clock, _, items = lay_out(graph, hits)
    lines = ["TITLE: vtgraph", f"FCM: {'DROP' if clock.drops else 'NON-DROP'} FRAME", ""]
    for number, item in enumerate(items, start=1):
        own, source = item.footage.clock, clock
        if own.rate == clock.rate:
            source, origin = own, item.footage.first_frame
        else:  # the list has one rate, so the file's start keeps only its place on the dial
            origin = round(item.footage.first_frame * clock.base / own.base)
        first, channels = origin + item.first, item.footage.channels
        kind = "AA" if not item.footage.size else "AA/V" if channels else "V"
        times = [source.timecode(first), source.timecode(first + item.length)]
        times += [clock.timecode(item.place), clock.timecode(item.place + item.length)]
        lines += [
            f"{number:03}  AX       {kind:<5} C        {' '.join(times)}",
            f"* FROM CLIP NAME: {one_line(item.path.name)}",
            f"* COMMENT: {item.remark}",
            "",
        ]
    return "\r\n".join(lines)
