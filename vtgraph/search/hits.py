"""A search, from the request to its hits."""

import math
from collections.abc import Mapping
from itertools import groupby, pairwise
from typing import Annotated

from pydantic import WithJsonSchema

from vtgraph import notebook
from vtgraph.errors import UsageError
from vtgraph.keeper.vectors import QueryVectors
from vtgraph.search.candidates import Gathered, MatchedNode, gather
from vtgraph.search.channels import CHANNELS, channel_names
from vtgraph.search.context import by_speakers, in_context
from vtgraph.search.exact import exact_moments
from vtgraph.search.fusion import matched
from vtgraph.search.moments import Moment, Timeline, choose
from vtgraph.search.request import Request
from vtgraph.search.strength import is_weak
from vtgraph.search.topics import by_topic
from vtgraph.search.words import best_lines
from vtgraph.store import spaces
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Transaction
from vtgraph.text import shorten
from vtgraph.tree.addresses import link_at
from vtgraph.tree.cards import Frozen
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.speakers import as_dialogue
from vtgraph.tree.speech import passage_sentences
from vtgraph.tree.usage import ModelName

ChannelName = Annotated[str, WithJsonSchema({"type": "string", "enum": channel_names()})]
_FEWEST = 8
"""How many moments are judged at least, so that a strong one is not cut off behind weak ones."""


class Hit(Frozen):
    video: str
    """The file's name."""
    video_id: str
    start: float
    end: float
    peak: float
    """The time within it that matches best."""
    text: str
    score: float
    """It orders the hits of one search, and means nothing across searches."""
    weak: bool
    """True if it is among the closest that the library has, but does not match well."""
    node_ids: tuple[str, ...]
    """The node that matched best, those merged into it, and then the events that it overlaps."""
    frame: str | None
    """The location of the JPEG of a frame in the span."""
    channels: tuple[ChannelName, ...]
    """The channels that matched, the strongest first."""
    speakers: tuple[str, ...] = ()
    """Who speaks in it. If there are several, the text names them."""
    title: str | None = None
    """The video's title, if it has one."""
    url: str | None = None
    """The link that plays it from `start`, if the video came from the web."""

    def _repr_html_(self) -> str:
        title = notebook.place(self.video, self.start, self.end)
        remark = ", ".join([*self.speakers, *self.channels]) + "; weak" * self.weak
        return notebook.page([notebook.moment(title, remark, shorten(self.text, 500), self.frame)])


class Hits(list[Hit]):
    def _repr_html_(self) -> str:
        return "".join(hit._repr_html_() for hit in self) or "Nothing found."


def search(graph: Graph, frames: FrameStore, embed: QueryVectors, request: Request) -> list[Hit]:
    request = request.with_speakers(graph).respelled(graph)
    return find_hits(graph, frames, request, query_vectors(graph, embed, request))


def find_hits(
    graph: Graph, frames: FrameStore, request: Request, vectors: Mapping[spaces.Space, Matrix]
) -> list[Hit]:
    """Return the hits for a request whose vectors have been made already."""
    if not (request.text or request.image) or request.filters.video_ids == []:
        return []
    level = request.filters.level

    def find(transaction: Transaction) -> list[Hit]:
        if request.phrases:
            gathered, moments = exact_moments(transaction, request, vectors)
            moments = moments if request.lists_all or level else moments[: request.k]
        else:
            moments = find_moments(gathered := gather(transaction, request, vectors), request)
        spans = [
            {"video_id": m.best.video_id, "start": m.start, "end": m.end, "peak": m.peak}
            for m in moments
        ]
        places = transaction.run("search.places", moments=spans, level=level)
        hits: dict[tuple[str, float], Hit] = {}
        for moment, place in zip(moments, places, strict=True):
            frame = place["frame"] and frames.location(place["frame"])
            hit = _hit(moment, gathered, request, place["events"], frame)
            if level and (node := place["node"]):
                whole = {"start": node["start"], "end": node["end"], "node_ids": (node["id"],)}
                whole["url"] = link_at(gathered.videos[hit.video_id].url, node["start"])
                hit = hit.model_copy(update=whole | {"text": _shown(node, request) or hit.text})
            if not level or node:
                hits.setdefault((hit.node_ids[0], hit.start), hit)
        return list(hits.values())[: None if request.lists_all else request.k]

    return graph.transact(find)


def query_vectors(
    graph: Graph, embed: QueryVectors, request: Request
) -> dict[spaces.Space, Matrix]:
    """Return the query's vector in each space that its channels need and the library has."""
    if request.lists_all:
        return {}
    wanted = {channel.space for channel in CHANNELS if channel.name in request.channels}
    models = spaces.space_models(graph)
    if request.image and "image" not in models:
        raise UsageError("The library has no frames to compare an image with.")
    if request.channels == {"sound"} and "sound" not in models:
        raise UsageError("The library has no sound vectors. `add --sound-model` makes them.")
    vectors = {}
    for space, model in models.items():
        example = request.image if space == "image" else None
        if space not in wanted or not (request.text or example):
            continue
        of_text = embed.checked(space, model, [] if example else [request.text])
        vectors[space] = embed.of_image(ModelName(model.name), example) if example else of_text[0]
    return vectors


def find_moments(gathered: Gathered, request: Request) -> list[Moment]:
    """Return the best moments, the weak ones last, cut to the request's time range."""
    words, filters = gathered.words, request.filters
    by_video = groupby(gathered.candidates, lambda each: each.video_id)
    scored = {video_id: in_context(list(each), words) for video_id, each in by_video}
    if request.speakers:
        scored = {id_: by_speakers(each, request.speakers) for id_, each in scored.items()}
    elif request.names_a_topic:
        scored = by_topic(scored, gathered)
    timelines = {
        video_id: Timeline(each, words, gathered.videos[video_id], request)
        for video_id, each in scored.items()
    }
    # Several moments may lie in one node of the level.
    moments = choose(
        timelines, max(50, 5 * request.k) if filters.level else max(request.k, _FEWEST)
    )
    for moment in moments:
        moment.start, moment.end = max(moment.start, filters.start), min(moment.end, filters.end)
        moment.peak = min(max(moment.peak, moment.start), moment.end)
        moment.is_weak = is_weak(moment, gathered, request)
    # Speech that outranks a strong match of speech is as good. Other kinds do not compare so.
    said = [each for each in moments if each.best.kind == "P"]
    for better, worse in reversed(list(pairwise(said))):
        better.is_weak &= worse.is_weak
    kept = sorted((x for x in moments if x.start <= x.end), key=lambda moment: moment.is_weak)
    lowest = min((each.score for each in kept if not each.is_weak), default=math.inf)
    highest = max((each.score for each in kept if each.is_weak), default=0)
    for moment in kept:  # so that the scores still give the order
        moment.factor = min(lowest / highest, 1) if moment.is_weak else 1
    return kept if filters.level else kept[: request.k]


def _hit(
    moment: Moment, gathered: Gathered, request: Request, events: list[str], frame: str | None
) -> Hit:
    best, video = moment.best, gathered.videos[moment.best.video_id]
    near = (c for c in gathered.candidates if c.kind == "P" and c.video_id == best.video_id)
    around = (
        s
        for c in near
        if c.start < moment.end and c.end > moment.start
        for s in passage_sentences(c.row)
    )
    spoken = [s for s in moment.said or around if s.end >= moment.start and s.start <= moment.end]
    speakers = tuple(dict.fromkeys(s.speaker for s in spoken if s.speaker))
    said = as_dialogue((s.speaker * bool(speakers[1:]), s.text) for s in spoken if moment.said)
    return Hit(
        video=video.name,
        title=video.title,
        url=link_at(video.url, moment.start),
        video_id=best.video_id,
        start=round(moment.start, 3),
        end=round(moment.end, 3),
        peak=round(moment.peak, 3),
        text=(said or best.text) if best.kind in ("P", "N") else _shown(best.row, request),
        score=round(moment.score, 4),
        weak=moment.is_weak,
        node_ids=tuple(dict.fromkeys([best.id, *(each.id for each in moment.merged), *events])),
        frame=frame,
        channels=tuple(matched(best.evidence)),
        speakers=speakers,
    )


def _shown(node: MatchedNode, request: Request) -> str:
    """Return a Card's summary, with its other lines that hold the query's words."""
    lines, summary = node["visible_text"] or [], node["summary"] or ""
    best = best_lines(lines, request.text)
    shown = (best if summary else best or lines)[:3]
    screen = f" On screen: {' | '.join(shown)}" if shown else ""
    title = "".join(f"{title}: " for title in best_lines([node.get("title") or ""], request.text))
    if not (best or title or best_lines([summary], request.text)):
        fields = (
            part for line in (node.get("text") or "").splitlines() for part in line.split("; ")
        )
        screen += "".join(f" ({x})" for x in best_lines(list(fields), request.text)[:1])
    return f"{title}{summary}{screen}".strip()
