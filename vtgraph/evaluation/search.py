"""Scoring search on labelled queries, with all channels, with each alone, and without each."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from vtgraph.answer.tools import Tools
from vtgraph.evaluation.labels import Label, read_labels
from vtgraph.evaluation.questions import SupplementIndex
from vtgraph.progress import Reporter
from vtgraph.search.channels import channel_names
from vtgraph.search.filters import Filters
from vtgraph.search.hits import Hit, find_hits, query_vectors
from vtgraph.search.request import Request
from vtgraph.store.videos import find_video
from vtgraph.tree.cards import Frozen


class _Outcome(NamedTuple):
    is_first: bool
    is_in_five: bool
    overlap: float


class Scores(Frozen):
    hit_at_1: float
    hit_at_5: float
    miou: float


class ChannelScores(Frozen):
    alone: Scores
    without: Scores


class Evaluation(Scores):
    queries: int
    median_ms: float
    """The time of one search of the whole library, with the making of its query's vectors."""
    channels: dict[str, ChannelScores]
    missed: tuple[str, ...]
    """The queries with no right hit among the first five."""


def evaluate(tools: Tools, path: Path, by_channel: bool, report: Reporter) -> Evaluation:
    graph, labels = tools.graph, read_labels(path)
    video_ids = {name: find_video(graph, name) for name in dict.fromkeys(x.video for x in labels)}
    (present,) = graph.run("search.channels_in_use")
    in_use = [name for name in channel_names() if present.get(name, True) and by_channel]
    everything = frozenset(channel_names())
    variants = [everything, *(frozenset([c]) for c in in_use), *(everything - {c} for c in in_use)]

    outcomes: dict[frozenset[str], list[_Outcome]] = {variant: [] for variant in variants}
    durations, supplements = [], SupplementIndex(graph)
    for done, label in enumerate(labels):
        report("evaluate", path.name, done, len(labels))
        started, video_id = time.perf_counter(), video_ids[label.video]
        whole = Request(label.query).with_speakers(graph).respelled(graph)
        visible = supplements.hidden_for(label.query)
        vectors = query_vectors(graph, tools.embed, whole)
        for channels in variants:
            request = replace(whole, channels=channels)
            hits = find_hits(visible, tools.store, request, vectors)
            if channels == everything:
                durations.append(time.perf_counter() - started)
            in_video = replace(request, k=1, filters=Filters([video_id]))
            best = find_hits(visible, tools.store, in_video, vectors)
            right = [hit.video_id == video_id and _is_inside(hit, label) for hit in hits]
            overlaps = (_overlap(hit, *span) for hit in best for span in label.spans)
            outcomes[channels].append(
                _Outcome(any(right[:1]), any(right), max(overlaps, default=0))
            )
    report("evaluate", path.name, 1, 1)

    results = zip(labels, outcomes[everything], strict=True)
    return Evaluation(
        **_scores(outcomes[everything]).model_dump(),
        queries=len(labels),
        median_ms=round(1000 * median(durations), 1),
        channels={
            channel: ChannelScores(
                alone=_scores(outcomes[frozenset([channel])]),
                without=_scores(outcomes[everything - {channel}]),
            )
            for channel in in_use
        },
        missed=tuple(label.query for label, outcome in results if not outcome.is_in_five),
    )


def _is_inside(hit: Hit, label: Label) -> bool:
    return any(start <= (hit.start + hit.end) / 2 <= end for start, end in label.spans)


def _overlap(hit: Hit, start: float, end: float) -> float:
    """Return the intersection over union of the hit and the span."""
    shared = min(hit.end, end) - max(hit.start, start)
    return shared / (max(hit.end, end) - min(hit.start, start)) if shared > 0 else 0


def _scores(outcomes: Sequence[_Outcome]) -> Scores:
    first, five, overlap = (round(mean(map(float, c)), 4) for c in zip(*outcomes, strict=True))
    return Scores(hit_at_1=first, hit_at_5=five, miou=overlap)
