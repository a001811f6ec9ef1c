"""Exact counts of a phrase: how often it is said, how often it appears, and in how many events."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate

from vtgraph.answer.lines import Line
from vtgraph.answer.reading import Span, SpanRow, node_line, sentence_lines
from vtgraph.entities.reading import find_entity
from vtgraph.errors import AmbiguousNameError, NotFoundError, UsageError
from vtgraph.folding import fold
from vtgraph.keywords import HUMP, IN_PAIRS, without_particles
from vtgraph.store.graph import Graph
from vtgraph.store.spellings import respelled
from vtgraph.text import STOP_WORDS, UNSPACED
from vtgraph.tree.cards import Frozen

_LETTER = rf"(?:[^\W_{UNSPACED}{IN_PAIRS}]|[\u0900-\u0963\u0971-\u0dff])"
"""A character that would make a word longer. In some scripts, words run together anyway."""
_PIECE = re.compile(rf"[{UNSPACED}]|[{IN_PAIRS}]+|{_LETTER}+[+#]*")
_IDENTIFIER = re.compile(r"\b[a-z]+[A-Z]\w*")
"""Only one that begins in lower case has parts, or JavaScript would count as Java."""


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
    typed = respelled(graph, phrase[:200])
    # Without its accent, French "thé" would be counted wherever English has "the".
    plain = str.lower if fold(typed) in STOP_WORDS and fold(typed).isascii() else fold
    words = map(without_particles, plain(typed).split())
    if not (pieces := _PIECE.findall(" ".join(words))):
        raise UsageError("Give a word or a phrase to count.")
    body = r"[\W_]*".join("\0?".join(map(re.escape, piece)) for piece in pieces)
    before, after = (bool(re.match(_LETTER, piece)) for piece in (pieces[0], pieces[-1]))
    pattern = re.compile(rf"{f'(?<!{_LETTER})' * before}{body}{f'(?!{_LETTER})' * after}")

    wanted = {"word": max(pieces, key=len), "neighbours": int(len(pieces) > 1)}
    rows = graph.run("tools.saying", video_ids=video_ids, **wanted)
    counts = {row["video_id"]: _in_video(row, pattern, plain) for row in rows}
    with suppress(NotFoundError, AmbiguousNameError):
        for row in graph.run("entities.counts", id=find_entity(graph, phrase, video_ids)):
            if video_ids is None or row["video_id"] in video_ids:
                known = counts.get(row["video_id"], Count(**row))
                counts[row["video_id"]] = known.model_copy(update={"events": row["events"]})
    return [each for each in counts.values() if each.said or each.shown or each.events]


def _in_video(video: SpanRow, pattern: re.Pattern[str], plain: Callable[[str], str]) -> Count:
    def as_counted(text: str) -> str:
        """Return the text in plain form, with a NUL between the parts of an identifier."""
        return plain(_IDENTIFIER.sub(lambda word: HUMP.sub("\0", word[0]), text))

    said = sentence_lines(video, Span(video["video_id"], -1, float("inf")))
    # The speech is searched as one text, since a phrase can run from one cue into the next.
    texts = [as_counted(line.text) for line in said]
    ends = list(accumulate(len(text) + 1 for text in texts))
    matches = pattern.finditer(" ".join(texts))
    places = [said[bisect_right(ends, match.start())] for match in matches]
    times_said, last_end = len(places), None
    for frame in video["frames"]:
        if text := next(
            (x for x in frame["visible_text"] or () if pattern.search(as_counted(x))), None
        ):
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
