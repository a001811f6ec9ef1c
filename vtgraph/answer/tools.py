"""The tree as tools, for Python callers, the agent and MCP alike.

A tool's docstring and parameters are also what a model is told of it.
"""

import json
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated

from pydantic import Field

from vtgraph.answer import counting, inspection
from vtgraph.answer.counting import Count
from vtgraph.answer.lines import Entry, Line, View, heading, with_id
from vtgraph.answer.nodes import node_rows
from vtgraph.answer.reading import (
    Span,
    VideoRow,
    outline_lines,
    read_spans,
    span_lines,
    speech_in,
    video_heading,
)
from vtgraph.answer.similar import Similar, similar
from vtgraph.entities.reading import find_entity, read_entity
from vtgraph.errors import NotFoundError, UsageError
from vtgraph.keeper.vectors import QueryVectors
from vtgraph.models.registry import Registry
from vtgraph.search.filters import Filters
from vtgraph.search.hits import Hit, search
from vtgraph.search.request import Request
from vtgraph.settings import Settings
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph
from vtgraph.store.nodes import read_node, resolve_node_id
from vtgraph.store.speakers import list_speakers
from vtgraph.store.videos import find_video
from vtgraph.text import shorten
from vtgraph.times import clock, seconds
from vtgraph.tree.ids import is_node_id, note_id, place_of

VideoName = Annotated[str, Field(description="A video's file name or id.")]
InVideo = Annotated[str | None, Field(description="Only this video: its file name or id.")]
Target = Annotated[str, Field(description="A node's id, or a video's file name or id.")]
Time = Annotated[float | str, Field(description="Seconds, or a time such as 12:30.")]
Edge = Annotated[float | str | None, Field(description="Seconds, or a time such as 12:30.")]
_AROUND = 10
_TIMELINE = 200


@dataclass(frozen=True)
class Tools:
    graph: Graph
    store: FrameStore
    embed: QueryVectors
    models: Registry
    settings: Settings
    keeps_notes: bool = True
    video_ids: tuple[str, ...] | None = None
    """The videos that the tools may see, if not all."""

    def list_videos(self) -> View:
        """List the videos, each with its length, its id and how its overview begins."""
        rows: list[Entry] = []
        for video in self.videos():
            about = shorten(" ".join((video["overview"] or "").split()), 120)
            length = clock(video["duration"])
            rows.append(f"{heading(video['name'])} {length} {video['id']} {about}")
        return View(rows or ["The library is empty."])

    def search(
        self,
        query: str,
        k: int = 5,
        video: InVideo = None,
        start: Edge = None,
        end: Edge = None,
        speaker: Annotated[str | None, Field(description="Only what this person says.")] = None,
    ) -> list[Hit]:
        """Find moments by what is said, seen or written on screen. Begin with this. Put a phrase in
        double quotes to find only those very words."""
        filters = Filters.from_keywords(
            self.graph, self._within(video), start, end, speaker=speaker
        )
        return self.find(Request(query, k, filters).with_operators(self.graph))

    def search_similar(self, query: str, k: int = 5, video: InVideo = None) -> list[Similar]:
        """Find the scenes, events and frames whose Cards are nearest to a text, or to a node given
        by its id. They are not merged, and a node is left out if one below it ranks higher."""
        within = self._within(video)
        return similar(
            self.graph, self.embed, resolve_node_id(self.graph, query, within), k, within
        )

    def outline(self, video: VideoName, depth: Annotated[int, Field(ge=1, le=2)] = 2) -> View:
        """A video's overview and titled scenes and, at depth 2, its events, each with its id."""
        row = self._video(video)
        lines = outline_lines(self.graph, row, depth)
        brief = (line.shortened(200) if line.kind == "event" else line for line in lines)
        return View([video_heading(row), *map(with_id, brief)])

    def view_node(self, node_id: str, anchor: bool = False) -> View:
        """A node's Card and speech, then its children. `anchor` numbers the lines: [c1], [s1]."""
        if not is_node_id(node_id := resolve_node_id(self.graph, node_id, self.video_ids)):
            return self.outline(node_id, 1)
        video, node = self._video(node_id), read_node(self.graph, self.store, node_id)
        said = speech_in(self.graph, Span(node.video_id, node.start, node.end))
        return View(node_rows(video["name"], node, said, anchor=anchor))

    def get_subtitle(self, target: Target, start: Edge = None, end: Edge = None) -> View:
        """What is said in a node, or in a span of a video, line by line with times."""
        video, span = self._span(target, start, end)
        said = speech_in(self.graph, span)
        return View([heading(video["name"]), *said, *["Nothing is said there."] * (not said)])

    def at_time(self, video: VideoName, time: Time) -> View:
        """What is on screen at a time, and what is said around it."""
        row, span = self._span(video, time, time)
        there, near = span_lines(self.graph, [span, span.widened(_AROUND)])
        seen = [with_id(line) for line in there if line.kind != "said"]
        rows = [*seen, *(line for line in near if line.kind == "said")]
        return View([heading(row["name"]), *(rows or ["Nothing is known of that time."])])

    def entity_timeline(self, name: str, video: InVideo = None) -> View:
        """Where a person, thing or term comes up across the videos, and how it is related."""
        within = self._within(video)
        entity = read_entity(self.graph, find_entity(self.graph, name, within))
        also = f", also called {', '.join(entity.aliases)}" if entity.aliases else ""
        rows: list[Entry] = [f"{entity.name} ({entity.type}){also}"]
        for relation in entity.relations[:15]:
            if within is None or any(span.video_id in within for span in relation.spans):
                inferred = " (inferred)" if relation.inferred else ""
                rows.append(f"{relation.source} {relation.type} {relation.target}{inferred}")
        seen = [each for each in entity.timeline if within is None or each.video_id in within]
        for before, each in zip([None, *seen], seen[:_TIMELINE], strict=False):
            if not before or before.video_id != each.video_id:
                rows.append(heading(each.video))
            place = each.model_dump(include={"video", "video_id", "start", "end"})
            text = each.description or each.name
            rows.append(with_id(Line(**place, kind="mention", text=text, node_id=each.event_id)))
        return View([*rows, f"{len(seen)} mentions in all."])

    def speakers(self, video: InVideo = None) -> View:
        """Who speaks in each video, and for how long."""
        rows: list[Entry] = []
        for name, own in groupby(list_speakers(self.graph, self._within(video)), lambda s: s.video):
            talk = (f"{json.dumps(s.name, ensure_ascii=False)} {clock(s.seconds)}" for s in own)
            rows.append(f"{heading(name)}: {', '.join(talk)}")
        return View(rows or ["No speakers are known."])

    def count(self, phrase: str, video: InVideo = None) -> list[Count]:
        """Count exactly, by video, how often a word or phrase is said or written on screen."""
        return counting.count(self.graph, phrase, self._within(video))

    def resolve_frame_paths(self, node_ids: str | list[str]) -> list[str]:
        """Where the stored JPEGs of these nodes' frames are, in order."""
        paths: list[str] = []
        for node_id in [node_ids] if isinstance(node_ids, str) else node_ids:
            _, span = self._span(node_id, None, None)
            frames = (frame for row in read_spans(self.graph, [span]) for frame in row["frames"])
            keys = (frame["frame"] for frame in frames if frame["start"] < span.end)
            paths += map(self.store.location, filter(None, keys))
        return list(dict.fromkeys(paths))

    def frames(
        self,
        target: Target,
        start: Edge = None,
        end: Edge = None,
        count: Annotated[int, Field(ge=1, le=30)] = 4,
    ) -> list[inspection.Still]:
        """Pictures from a node or from a span of a video, evenly spread, each with its time."""
        _, span = self._span(target, start, end)
        return inspection.frames_of(self.graph, self.store, span, count, self.settings.image_side)

    def inspect(
        self, target: Target, start: Edge = None, end: Edge = None, look_for: str = ""
    ) -> View:
        """Have a vision model look at fresh frames of a node or a short span, for a detail that
        the Cards lack. It is slow, so first find the span."""
        video, span = self._span(target, start, end)
        count, side = self.settings.inspect_frames, self.settings.image_side
        shown = inspection.frames_of(self.graph, self.store, span, count, side)
        if vlm := self.models.chat("vlm", self.settings):
            text = inspection.describe(self.graph, vlm, self.settings, span, shown, look_for)
            model = vlm.name
        else:
            text, model = inspection.describe_locally(self.models, self.settings, shown)
        id_, note = note_id(*span, look_for), span._asdict() | {"text": text}
        if self.keeps_notes:
            record = {"id": id_, "kind": "inspection", "about": look_for, "model": model}
            inspection.keep_note(self.graph, self.embed, note | record)
        seen = Line(video=video["name"], kind="inspected", node_id=id_, **note)
        return View([heading(video["name"]), seen])

    def find(self, request: Request) -> list[Hit]:
        return search(self.graph, self.store, self.embed, request)

    def videos(self) -> list[VideoRow]:
        return self.graph.run("tools.videos", video_ids=self.video_ids)

    def _within(self, video: str | None) -> list[str] | None:
        if video:
            return [self._video(video)["id"]]
        return None if self.video_ids is None else list(self.video_ids)

    def _video(self, target: str) -> VideoRow:
        video_id = place_of(target)[0] if is_node_id(target) else find_video(self.graph, target)
        is_in_view = self.video_ids is None or video_id in self.video_ids
        for row in replace(self, video_ids=(video_id,)).videos() if is_in_view else ():
            return row
        raise NotFoundError(f"{target} is not in the videos at hand.")

    def _span(self, target: str, start: Edge, end: Edge) -> tuple[VideoRow, Span]:
        video = self._video(target := resolve_node_id(self.graph, target, self.video_ids))
        first, last = 0.0, video["duration"]
        if is_node_id(target):
            node = read_node(self.graph, self.store, target)
            first, last = node.start, node.end
        first = first if start is None else seconds(start)
        last = min(last if end is None else seconds(end), video["duration"])
        if not 0 <= first <= last:
            raise UsageError(
                f"A span must end after its start, within the video's {clock(video['duration'])}."
            )
        return video, Span(video["id"], min(first, max(video["duration"] - 0.001, 0)), last)
