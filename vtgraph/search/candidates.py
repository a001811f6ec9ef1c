"""Everything that a search reads from the graph: the nodes that match, and the speech near them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from vtgraph.search.channels import CHANNELS
from vtgraph.search.channels.base import Query, Scores
from vtgraph.search.channels.keywords import weigh_words
from vtgraph.search.fusion import Evidence, fuse, scales
from vtgraph.search.request import Request
from vtgraph.search.speakers import only_of
from vtgraph.search.words import Exclusion, Words
from vtgraph.store.graph import Row, Transaction
from vtgraph.store.spaces import Space
from vtgraph.text import script
from vtgraph.tree.ids import kind_of, place_of
from vtgraph.tree.nodes import Matrix

_CANDIDATES = 50
"""The fewest nodes that a channel is asked for."""
_SEEDS, _REACH = 20, 200
"""How many of the best candidates have the speech around them read, and for how many seconds."""
_UNCLEAR = 0.2
_MOST_AGAINST = 1
"""A cosine below the floor counts against a passage, but not enough to undo an exact word."""


class MatchedNode(TypedDict, total=False):
    """A node as `search.read` gives it. A passage also has what `passage_sentences` needs."""

    id: str
    start: float
    end: float
    text: str | None
    cosine: float | None
    picture: float | None
    """The cosine of its image vector and the query's."""
    is_guessed: bool | None
    """True if its Card rests on a small model's captions."""
    timestamp: float | None
    summary: str | None
    title: str | None
    action: str | None
    visible_text: list[str] | None


@dataclass
class Candidate:
    id: str
    video_id: str
    start: float
    end: float
    row: MatchedNode = field(repr=False)
    evidence: Evidence
    spots: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By channel, the span of its match, where that is shorter than the node."""

    @property
    def text(self) -> str:
        return self.row["text"] or ""

    @property
    def screen(self) -> str:
        return " ".join(self.row.get("visible_text") or ())

    @property
    def picture(self) -> float | None:
        return self.row.get("picture")

    @property
    def kind(self) -> str:
        return kind_of(self.id)

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def score(self) -> float:
        return sum(self.evidence.values())


class VideoFacts(NamedTuple):
    name: str
    duration: float
    title: str | None = None
    url: str | None = None
    cuts: Sequence[float] = ()
    scenes: Sequence[tuple[float, float]] = ()

    @classmethod
    def of(cls, row: Row) -> VideoFacts:
        lists = row.get("cuts") or (), row.get("scenes") or ()
        return cls(row["name"], row["duration"], row["title"], row["url"], *lists)


class Gathered(NamedTuple):
    candidates: list[Candidate]
    words: Words
    videos: dict[str, VideoFacts]
    found: dict[str, Scores]
    unrelated: float
    """The cosine that the text model gives to texts with nothing in common."""


def gather(transaction: Transaction, request: Request, vectors: Mapping[Space, Matrix]) -> Gathered:
    """Run the request's channels, fuse their scores, and read the best nodes and nearby speech."""
    filters, limit = request.filters, max(_CANDIDATES, 5 * request.k)
    limit *= 3 if request.excluded else 1
    query = Query(transaction, request.text, vectors, filters.resolve(transaction), limit)
    matches = {each.name: each.match(query) for each in CHANNELS if each.name in request.channels}
    found = {name: each.scores for name, each in matches.items()}
    has_words = "keywords" in request.channels
    words = weigh_words(transaction, request.text) if has_words else Words(request.text, {})
    explanation = not request.image and request.wants_explanation
    scale = scales(found, limit, explanation=explanation)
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
        picture=vectors["image"].tolist() if "image" in vectors else None,
        **query.filters,
    )

    candidates, exclusion = [], Exclusion(request.excluded)
    for row in (row for row in read["nodes"] if not exclusion.is_in(row["text"] or "")):
        own, kept = evidence.get(row["id"], {}), 1.0
        if row.get("action") and "motion" not in own:
            continue  # "a white car" is best shown by its frames, and not by its leaving
        if filters.speakers:
            whole, row = row["text"], only_of(row, filters.speakers)
            # The passage may have matched by what somebody else says in it.
            theirs, anyone = words.shares([row["text"], whole]).tolist()
            kept = (theirs + _UNCLEAR) / (anyone + _UNCLEAR)
            own = {name: part * kept for name, part in own.items()}
        if row["cosine"] is not None:
            part = scale["speech"](row["cosine"])
            boost = _meaning_boost(request.text, words, row["text"]) if part > 0 else 1
            own["speech"] = max(part * boost, -_MOST_AGAINST) * kept
        span = max(row["start"], filters.start), min(row["end"], filters.end)
        is_cut_off = span[1] - span[0] < (row["end"] - row["start"]) / 2
        if is_cut_off and kind_of(row["id"]) == "L1" and filters.level != 1:
            continue  # the part of the scene that matches is probably outside the time range
        spots = {name: m.spots[row["id"]] for name, m in matches.items() if row["id"] in m.spots}
        candidates.append(Candidate(row["id"], place_of(row["id"])[0], *span, row, own, spots))
    candidates.sort(key=lambda each: (each.video_id, each.start, each.id))
    videos = {video["id"]: VideoFacts.of(video) for video in read["videos"]}
    return Gathered(candidates, words, videos, found, read["unrelated"] or 0)


def _meaning_boost(query: str, words: Words, text: str) -> float:
    """Return a factor of up to 2 for the cosine of a text that cannot have the query's words."""
    return 2 if script(query) != script(text) else 1 + (1 - words.known) ** 2


def _windows(seeds: Iterable[tuple[str, float, float]]) -> list[Row]:
    """Return the spans within reach of the seeds, joined where they overlap."""
    windows: list[Row] = []
    for video_id, middle in sorted((id_, (start + end) / 2) for id_, start, end in seeds):
        last = windows[-1] if windows else {}
        if last.get("video_id") != video_id or last["end"] < middle - _REACH:
            windows.append({"video_id": video_id, "start": middle - _REACH})
        windows[-1]["end"] = middle + _REACH
    return windows
