"""Where a phrase is said or shown: its very words in their order, however they are spelt."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from vtgraph.folding import fold
from vtgraph.keywords import HUMP, IN_PAIRS, without_particles
from vtgraph.store.graph import Graph, Row, Transaction
from vtgraph.text import STOP_WORDS, UNSPACED
from vtgraph.tree.speech import Cue, passage_sentences

LONGEST = 500
_LETTER = rf"(?:[^\W_{UNSPACED}{IN_PAIRS}]|[\u0900-\u0963\u0971-\u0dff])"
"""A character that would make a word longer. In some scripts, words run together anyway."""
_PIECE = re.compile(rf"[{UNSPACED}]|[{IN_PAIRS}]+|{_LETTER}+[+#]*")
_IDENTIFIER = re.compile(r"\b[a-z]+[A-Z]\w*")
"""Only one that begins in lower case has parts, or JavaScript would count as Java."""


class Occurrence(NamedTuple):
    video: Row
    """Its video's `id`, `name`, `duration`, `title` and `url`."""
    node_id: str
    lines: Sequence[Cue]
    """The sentences that it is in. On screen, its lines as one, for as long as they stay."""
    is_said: bool

    @property
    def start(self) -> float:
        return self.lines[0].start

    @property
    def end(self) -> float:
        return max(line.end for line in self.lines)


class Phrase:
    def __init__(self, text: str) -> None:
        # Without its accent, French "thé" would be found wherever English has "the".
        is_stop_word = fold(text := text[:LONGEST]) in STOP_WORDS and fold(text).isascii()
        self._fold = str.lower if is_stop_word else fold
        *words, last = self._fold(text).split() or [""]
        self.pieces: list[str] = _PIECE.findall(" ".join([*words, without_particles(last)]))
        body = r"[\W_]*".join("\0?".join(map(re.escape, piece)) for piece in self.pieces)
        before, after = (
            bool(re.match(_LETTER, "".join(x))) for x in (self.pieces, self.pieces[-1:])
        )
        self._pattern = re.compile(f"(?<!{_LETTER})" * before + body + f"(?!{_LETTER})" * after)

    def places(self, texts: Sequence[str]) -> Iterator[slice]:
        """Yield the texts that each occurrence is in. It may run from one into the next."""
        plain = [self._fold(_IDENTIFIER.sub(lambda w: HUMP.sub("\0", w[0]), x)) for x in texts]
        ends = list(accumulate(len(text) + 1 for text in plain))
        for found in self._pattern.finditer(" ".join(plain)) if self.pieces else ():
            yield slice(bisect_right(ends, found.start()), bisect_right(ends, found.end() - 1) + 1)

    def occurrences(
        self, graph: Graph | Transaction, video_ids: Sequence[str] | None
    ) -> list[Occurrence]:
        """Return every occurrence, by video: first those that are said, then those shown."""
        if not self.pieces:
            return []
        wanted = {"word": max(self.pieces, key=len), "neighbours": int(len(self.pieces) > 1)}
        rows = graph.run("tools.saying", video_ids=video_ids, **wanted)
        return [each for row in rows for each in (*self._said(row), *self._shown(row))]

    def _said(self, row: Row) -> Iterator[Occurrence]:
        passages = {s: p["id"] for p in reversed(row["passages"]) for s in passage_sentences(p)}
        said = sorted(passages)
        for place in self.places([sentence.text for sentence in said]):
            yield Occurrence(row["video"], passages[said[place][0]], said[place], True)

    def _shown(self, row: Row) -> list[Occurrence]:
        found: list[Occurrence] = []
        for frame in row["frames"]:
            if place := next(self.places(lines := frame["visible_text"] or []), None):
                if found and found[-1].end == frame["start"]:
                    longer = found[-1].lines[0]._replace(end=frame["end"])
                    found[-1] = found[-1]._replace(lines=[longer])
                else:
                    line = Cue(frame["start"], frame["end"], " ".join(lines[place]))
                    found.append(Occurrence(row["video"], frame["id"], [line], False))
        return found
