"""A search for phrases. Each moment is one occurrence. The rest of the query ranks them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vtgraph.search.candidates import Candidate, Gathered, MatchedNode, VideoFacts, gather
from vtgraph.search.moments import Moment
from vtgraph.search.phrases import Occurrence, Phrase
from vtgraph.search.request import Request
from vtgraph.search.words import Exclusion, Words
from vtgraph.store.graph import Transaction
from vtgraph.store.spaces import Space
from vtgraph.tree.nodes import Matrix

_TOGETHER = 30
"""The most seconds between two phrases of one query."""
_MOST_RANKED = 3000


def exact_moments(
    transaction: Transaction, request: Request, vectors: Mapping[Space, Matrix]
) -> tuple[Gathered, list[Moment]]:
    found = _occurrences(transaction, request)
    videos = {x.video["id"]: VideoFacts.of(x.video) for x in found}
    scores: dict[str, float] = {}
    if found[1:] and not request.lists_all:
        node_ids = list(dict.fromkeys(each.node_id for each in found))[:_MOST_RANKED]
        filters = replace(request.filters, video_ids=list(videos), level=None, node_ids=node_ids)
        ranked = gather(transaction, replace(request, filters=filters, excluded=()), vectors)
        scores = {each.id: each.score for each in ranked.candidates}
        found.sort(key=lambda each: -scores.get(each.node_id, 0))
    moments = [_moment(each, max(scores.get(each.node_id, 0), 0) + 1) for each in found]
    return Gathered([], Words(request.text, {}), videos, {}, 0), moments


def _occurrences(transaction: Transaction, request: Request) -> list[Occurrence]:
    """Return the first phrase's occurrences that pass the filters and are near the others'."""
    filters, within = request.filters, request.filters.resolve(transaction)
    first, *others = (
        Phrase(x).occurrences(transaction, within["video_ids"]) for x in request.phrases
    )
    nodes, exclusion = within["node_ids"] and set(within["node_ids"]), Exclusion(request.excluded)
    found = [
        each
        for each in first
        if each.start < filters.end
        and each.end > filters.start
        and (nodes is None or each.node_id in nodes)
        and (not filters.speakers or each.lines[0].speaker in filters.speakers)
        and not exclusion.is_in(" ".join(line.text for line in each.lines))
    ]
    for other in others:
        found = _near(found, other)
    once = {(each.video["id"], each.start, each.is_said): each for each in found}
    return sorted(once.values(), key=lambda x: (x.video["name"], x.video["id"], x.start))


def _near(found: Sequence[Occurrence], others: Sequence[Occurrence]) -> list[Occurrence]:
    by_video: dict[str, list[Occurrence]] = defaultdict(list)
    for other in others:
        by_video[other.video["id"]].append(other)
    return [
        each
        for each in found
        if any(
            max(each.start - other.end, other.start - each.end) <= _TOGETHER
            for other in by_video[each.video["id"]]
        )
    ]


def _moment(found: Occurrence, score: float) -> Moment:
    text = " ".join(line.text for line in found.lines)
    row = MatchedNode(text=text, summary=None, visible_text=[text])
    best = Candidate(
        found.node_id, found.video["id"], found.start, found.end, row, {"keywords": score}
    )
    said = list(found.lines) if found.is_said else []
    return Moment(
        best, found.start, found.end, found.lines[0].middle if said else found.start, said
    )
