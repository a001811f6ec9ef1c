"""Everything that a search reads from the graph: the nodes that match, and the speech near them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from vtgraph.search.channels import Scores, match, rarity, scope
from vtgraph.search.fusion import Evidence, fuse, scales
from vtgraph.search.graph import match_graph
from vtgraph.search.request import Channel, Request
from vtgraph.search.words import Words, asks_for_an_account
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.spaces import Space
from vtgraph.text import script
from vtgraph.tree.ids import kind_of, place_of
from vtgraph.tree.nodes import Matrix

_CANDIDATES = 50
"""For each channel."""
_SEEDS, _REACH = 20, 200
"""The speech is read for this many seconds around that many of the best candidates."""
_MOST_AGAINST = 1
"""A cosine below the background counts against a passage, but not enough to undo an exact word."""
_PICTURES_EXPLAIN = 0.5
"""A picture can look like the subject of a how or a why, but seldom answers it."""


@dataclass
class Candidate:
    id: str
    video_id: str
    start: float
    end: float
    row: Row = field(repr=False)
    evidence: Evidence
    spot: tuple[float, float] | None = None
    """For an event, where an entity of the query comes up."""

    @property
    def kind(self) -> str:
        return kind_of(self.id)

    @property
    def is_broad(self) -> bool:
        return self.kind in ("L1", "L2")

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def score(self) -> float:
        return sum(self.evidence.values())


class Gathered(NamedTuple):
    candidates: list[Candidate]
    words: Words
    videos: dict[str, Row]
    found: dict[Channel, Scores]
    unrelated: float
    """The cosine that the text model gives to texts with nothing in common."""


def gather(transaction: Transaction, request: Request, vectors: Mapping[Space, Matrix]) -> Gathered:
    depth = max(_CANDIDATES, 5 * request.k)
    within = scope(transaction, request)
    found = match(transaction, request, vectors, within, depth)
    spots: dict[str, tuple[float, float]] = {}
    if "graph" in request.channels and request.text:
        found["graph"], spots = match_graph(
            transaction, request.text, vectors.get("text"), within, depth
        )
    has_words = "keywords" in request.channels
    words = Words(request.text, rarity(transaction, request.text) if has_words else {})
    is_explained = not request.image and asks_for_an_account(request.text)
    scale = scales(found, depth, {"image": _PICTURES_EXPLAIN} if is_explained else {})
    evidence = fuse(found, scale)
    ranking = sorted(evidence, key=lambda id_: (-sum(evidence[id_].values()), id_))
    seeds = [place_of(id_) for id_ in ranking[: max(_SEEDS, _SEEDS // 2 + 2 * request.k)]]
    video_ids = sorted({video_id for video_id, _, _ in seeds})
    (read,) = transaction.run(
        "search.read",
        ids=[id_ for id_ in ranking if place_of(id_)[0] in video_ids],
        videos=video_ids,
        windows=_windows(seeds) if request.text and (has_words or "speech" in scale) else [],
        vector=vectors["text"].tolist() if "speech" in scale else None,
        **within,
    )

    candidates = []
    for row in read["nodes"]:
        own = evidence.get(row["id"], {})
        if row["cosine"] is not None:
            part = scale["speech"](row["cosine"])
            boost = _in_place_of_words(request.text, words, row["text"]) if part > 0 else 1
            own["speech"] = max(part * boost, -_MOST_AGAINST)
        span = max(row["start"], request.start), min(row["end"], request.end)
        is_cut_off = span[1] - span[0] < (row["end"] - row["start"]) / 2
        if is_cut_off and kind_of(row["id"]) == "L1" and request.level != 1:
            continue  # what it matches by is probably outside the time range
        video_id = place_of(row["id"])[0]
        candidates.append(Candidate(row["id"], video_id, *span, row, own, spots.get(row["id"])))
    candidates.sort(key=lambda each: (each.video_id, each.start, each.id))
    videos = {video["id"]: video for video in read["videos"]}
    return Gathered(candidates, words, videos, found, read["unrelated"] or 0)


def _in_place_of_words(query: str, words: Words, text: str) -> float:
    """Where a text cannot have the query's words, as in another language, meaning counts double."""
    return 2 if script(query) != script(text) else 1 + (1 - words.known) ** 2


def _windows(seeds: Iterable[tuple[str, float, float]]) -> list[Row]:
    windows: list[Row] = []
    for video_id, middle in sorted((id_, (start + end) / 2) for id_, start, end in seeds):
        last = windows[-1] if windows else {}
        if last.get("video_id") != video_id or last["end"] < middle - _REACH:
            windows.append({"video_id": video_id, "start": middle - _REACH})
        windows[-1]["end"] = middle + _REACH
    return windows
