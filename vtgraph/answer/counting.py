"""Exact counts of a phrase: how often it is said, how often it appears, and in how many events."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from vtgraph.answer.lines import Line
from vtgraph.answer.reading import Span, SpanRow, node_line, sentence_lines
from vtgraph.entities.reading import find_entity
from vtgraph.errors import AmbiguousNameError, NotFoundError, UsageError
from vtgraph.store.graph import Graph
from vtgraph.text import UNSPACED
from vtgraph.tree.cards import Frozen

_PIECE = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+[+#]*")


class Count(Frozen):
    video: str
    video_id: str
    said: int = 0
    """How often those exact words are said."""
    shown: int = 0
    """How often they appear as on-screen text. Consecutive frames count once."""
    events: int = 0
    """How many events mention the entity of that name, under any alias."""
    places: tuple[Line, ...] = ()


def count(graph: Graph, phrase: str, video_ids: Sequence[str] | None) -> list[Count]:
    if not (pieces := _PIECE.findall(phrase.lower()[:200])):
        raise UsageError("Give a word or a phrase to count.")
    edge = rf"[^\W_{UNSPACED}]"
    body = r"[\W_]*".join(map(re.escape, pieces))
    before, after = (bool(re.match(edge, piece)) for piece in (pieces[0], pieces[-1]))
    pattern = re.compile(rf"{f'(?<!{edge})' * before}{body}{f'(?!{edge})' * after}", re.IGNORECASE)

    wanted = {"word": max(pieces, key=len), "neighbours": int(len(pieces) > 1)}
    rows = graph.run("tools.saying", video_ids=video_ids, **wanted)
    counts = {row["video_id"]: _in_video(row, pattern) for row in rows}
    with suppress(NotFoundError, AmbiguousNameError):
        for row in graph.run("entities.counts", id=find_entity(graph, phrase, video_ids)):
            if video_ids is None or row["video_id"] in video_ids:
                known = counts.get(row["video_id"], Count(**row))
                counts[row["video_id"]] = known.model_copy(update={"events": row["events"]})
    return [each for each in counts.values() if each.said or each.shown or each.events]


def _in_video(video: SpanRow, pattern: re.Pattern[str]) -> Count:
    said = sentence_lines(video, Span(video["video_id"], -1, float("inf")))
    # The speech is searched as one text, since a phrase can run from one cue into the next.
    ends = list(accumulate(len(line.text) + 1 for line in said))
    matches = pattern.finditer(" ".join(line.text for line in said))
    places = [said[bisect_right(ends, match.start())] for match in matches]
    times_said, last_end = len(places), None
    for frame in video["frames"]:
        if text := next(filter(pattern.search, frame["visible_text"]), None):
            if frame["start"] != last_end:
                places.append(node_line(video, frame, "on screen", text))
            last_end = frame["end"]
    return Count(
        video=video["video"],
        video_id=video["video_id"],
        said=times_said,
        shown=len(places) - times_said,
        places=tuple(dict.fromkeys(places)),
    )
