"""`Library`, the one facade."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self

from vtgraph.entities import decisions, derive, reading
from vtgraph.errors import NotFoundError, StoreError, UsageError
from vtgraph.keeper.client import KeeperClient
from vtgraph.keeper.vectors import QueryVectors
from vtgraph.models.meter import Meter
from vtgraph.models.roles import Models
from vtgraph.models.shelf import Shelf
from vtgraph.progress import ProgressCallback, Reporter
from vtgraph.search.hits import Hit, search
from vtgraph.search.request import AnyImage, Request, as_channels, as_image
from vtgraph.settings import Settings, library_folder
from vtgraph.store import schema, videos
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.nodes import read_node, read_tree
from vtgraph.text import seconds
from vtgraph.tree.entities import Entity, EntityDetail, Relation
from vtgraph.tree.ids import is_node_id
from vtgraph.tree.nodes import Node, Note, Passage, Span, Tree, Video

if TYPE_CHECKING:
    from vtgraph.answer.result import Answer, Mode, Step
    from vtgraph.answer.tools import Tools
    from vtgraph.build.dry_run import Estimate
    from vtgraph.build.forecast import Forecast
    from vtgraph.build.job import AddResult, Until
    from vtgraph.build.workshop import Workshop
    from vtgraph.exchange.evaluation import Evaluation
    from vtgraph.exchange.exam import Exam

AnyPath = str | os.PathLike[str]
Tags = str | Iterable[str]
Time = float | str
Day = date | str | None


class Library:
    """A folder of indexed videos. Safe to share between threads.

    Wherever a method takes a video, its file name, its path or its id will do.
    """

    def __init__(self, folder: Path, settings: Settings, models: Models, report: Reporter) -> None:
        self.folder = folder
        self.settings = settings
        self._shelf = Shelf(models, settings.device)
        with ExitStack() as resources:
            resources.callback(self._shelf.clear)
            try:
                self._frames = FrameStore(folder, settings.frames_url)
                self._keeper = KeeperClient(folder, settings, report)
            except OSError as error:
                raise StoreError(f"{folder} cannot hold a library: {error.strerror}.") from None
            resources.callback(self._keeper.close)
            self._graph = Graph(self._keeper.database)
            resources.callback(self._graph.close)
            schema.migrate(self._graph, self._keeper.files.schema_lock)
            self._resources = resources.pop_all()
        self._vectors = QueryVectors(self._shelf, self._keeper, settings)

    @classmethod
    def open(
        cls,
        folder: AnyPath | None = None,
        *,
        progress: ProgressCallback | None = None,
        models: Models | None = None,
        **settings: Any,
    ) -> Self:
        """Open a library, making it if need be, and start its Neo4j or join the running one."""
        path = library_folder(folder)
        return cls(path, Settings.load(path, **settings), models or Models(), Reporter(progress))

    def close(self) -> None:
        """Let go of the server, which stops by itself once nobody has used it for a while."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        tags: Tags = (),
        recorded: Day = None,
        subtitles: AnyPath | None = None,
        until: "Until" = "captions",
        replan: bool = False,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> list["AddResult"]:
        """Index files and folders, doing only what is missing. A bad file fails alone.

        Setting `cancel` ends the work at its next step; all that was finished is kept.
        """
        from vtgraph.build.add import add

        shop = self._workshop(subtitles, until, replan, Reporter(progress, cancel), settings)
        return add(shop, _paths(paths), videos.as_tags(tags), videos.as_date(recorded))

    def forecast(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        subtitles: AnyPath | None = None,
        until: "Until" = "captions",
        replan: bool = False,
        **settings: Any,
    ) -> "Forecast":
        """What `add` with these arguments would download, and about how long it would take."""
        from vtgraph.build.forecast import forecast
        from vtgraph.build.job import AddRequest

        request = AddRequest(until, Path(subtitles) if subtitles else None, replan)
        return forecast(_paths(paths), self.settings.replace(**settings), request, self._graph)

    def estimate(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        subtitles: AnyPath | None = None,
        until: "Until" = "captions",
        replan: bool = False,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> list["Estimate"]:
        """What `add` would ask of hosted models. It scans, but pays and stores nothing."""
        from vtgraph.build.dry_run import estimate

        shop = self._workshop(subtitles, until, replan, Reporter(progress), settings)
        return estimate(shop, _paths(paths))

    def search(
        self,
        query: str = "",
        k: int = 5,
        video: AnyPath | Iterable[AnyPath] | None = None,
        *,
        image: AnyImage | None = None,
        start: Time | None = None,
        end: Time | None = None,
        level: int | None = None,
        channels: str | Iterable[str] | None = None,
        entity: str | None = None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
    ) -> list[Hit]:
        """The `k` moments that best match what is said, seen or written, or an example image."""
        ids = self._video_ids(video, tags, recorded_from, recorded_to)
        request = Request(
            text=query,
            image=None if image is None else as_image(image),
            k=k,
            channels=as_channels(channels),
            video_ids=ids,
            start=seconds(start or 0),
            end=math.inf if end is None else seconds(end),
            level=level,
            entity_id=None if entity is None else reading.find_entity(self._graph, entity, ids),
        )
        return search(self._graph, self._frames, self._vectors, request)

    def ask(
        self,
        question: str,
        *,
        mode: "Mode" = "fast",
        options: Sequence[str] = (),
        after: "Answer | None" = None,
        video: AnyPath | Iterable[AnyPath] | None = None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
        keep_notes: bool = True,
        on_text: Callable[[str], object] | None = None,
        on_step: Callable[["Step"], object] | None = None,
        **settings: Any,
    ) -> "Answer":
        """Answer with checked citations or, if no language model is named, with quotations.

        `after` is the answer that it follows up on. `on_text` gets the text as it is written.
        """
        from vtgraph.answer.ask import ask

        ids = self._video_ids(video, tags, recorded_from, recorded_to)
        tools = replace(
            self.tools,
            settings=self.settings.replace(**settings),
            keeps_notes=keep_notes,
            video_ids=None if ids is None else tuple(ids),
        )
        return ask(tools, question, mode, options, after, on_text, on_step)

    @property
    def tools(self) -> "Tools":
        """The tree as tools: the same ones that the agent and MCP have."""
        from vtgraph.answer.tools import Tools

        return Tools(self._graph, self._frames, self._vectors, self._shelf, self.settings)

    def evaluate_answers(
        self,
        questions: AnyPath,
        output: AnyPath,
        *,
        mode: "Mode" = "fast",
        limit: int | None = None,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> "Exam":
        """Ask a benchmark's questions and score the answers. It resumes from those in `output`."""
        from vtgraph.exchange.exam import sit

        tools = replace(self.tools, settings=self.settings.replace(**settings), keeps_notes=False)
        source, target = Path(questions).expanduser(), Path(output).expanduser()
        return sit(tools, source, target, mode, limit, Reporter(progress))

    def evaluate(
        self, queries: AnyPath, *, by_channel: bool = True, progress: ProgressCallback | None = None
    ) -> "Evaluation":
        """Score search on a file of labelled queries, with what each channel adds."""
        from vtgraph.exchange.evaluation import evaluate

        path, report = Path(queries).expanduser(), Reporter(progress)
        return evaluate(self._graph, self._frames, self._vectors, path, by_channel, report)

    def clip(
        self,
        what: "Hit | AnyPath",
        start: Time | None = None,
        end: Time | None = None,
        *,
        to: AnyPath | None = None,
        margin: float = 0,
        overwrite: bool = False,
    ) -> Path:
        """Write a hit, a node, or a span of a video as a file that plays anywhere."""
        from vtgraph.exchange.clips import write_clip

        span = self.node(what) if isinstance(what, str) and is_node_id(what) else what
        if isinstance(span, Hit | Span):
            video, first, last = self.video(span.video_id), span.start, span.end
        elif start is None and end is None:
            raise UsageError("Say which part of the video: give a start and an end.")
        else:
            first, last = 0, (video := self.video(span)).duration
        first, last = (
            seconds(first if start is None else start),
            seconds(last if end is None else end),
        )
        target = None if to is None else Path(to).expanduser()
        return write_clip(self._graph, video, first, last, margin, target, overwrite=overwrite)

    def entities(
        self,
        matching: str | None = None,
        *,
        type: str | None = None,
        video: AnyPath | None = None,
        limit: int = 50,
    ) -> list[Entity]:
        """The most mentioned entities, or those with `matching` in one of their names."""
        return reading.list_entities(self._graph, matching, type, self._video_id(video), limit)

    def entity(self, name: str, *, video: AnyPath | None = None) -> EntityDetail:
        """By any of its names or its id. `video` tells apart entities that have one name."""
        entity_id = reading.find_entity(self._graph, name, self._video_ids(video))
        return reading.read_entity(self._graph, entity_id)

    def entity_path(self, name: str, other: str) -> list[Relation]:
        """A shortest chain of up to six relations from one entity to the other, if there is one."""
        ends = (reading.find_entity(self._graph, each) for each in (name, other))
        return reading.path_between(self._graph, *ends)

    def merge_entities(self, *names: str) -> EntityDetail:
        """Make these one entity, now and in later builds."""
        ids = [reading.find_entity(self._graph, name) for name in names]
        return self.entity(decisions.merge(self._graph, ids))

    def split_entity(
        self, name: str, *, alias: str | None = None, video: AnyPath | None = None
    ) -> EntityDetail:
        """Make an alias, or what one video means by the entity, an entity of its own for good."""
        entity_id = reading.find_entity(self._graph, name, self._video_ids(video))
        return self.entity(decisions.split(self._graph, entity_id, alias, self._video_id(video)))

    def videos(
        self, *, tags: Tags = (), recorded_from: Day = None, recorded_to: Day = None
    ) -> list[Video]:
        """The videos that have all of the tags and were recorded within the dates."""
        ids = videos.filter_videos(self._graph, tags, recorded_from, recorded_to)
        return videos.list_videos(self._graph, ids)

    def video(self, video: AnyPath) -> Video:
        for found in videos.list_videos(self._graph, [videos.find_video(self._graph, video)]):
            return found
        raise NotFoundError(f"{video} has just been removed.")

    def tree(self, video: AnyPath) -> Tree:
        return read_tree(self._graph, self._frames, self.video(video))

    def node(self, node_id: str) -> Node | Passage | Note:
        """A node with all that is below it, a passage or a Note."""
        return read_node(self._graph, self._frames, node_id)

    def label(
        self, video: AnyPath, *, tags: Tags = (), untag: Tags = (), recorded: Day = None
    ) -> Video:
        """Add and take off tags, or set the recording date."""
        video_id = videos.find_video(self._graph, video)
        changes = {"add": videos.as_tags(tags), "remove": videos.as_tags(untag)}
        self._graph.run(
            "videos.label", video_id=video_id, recorded=videos.as_date(recorded), **changes
        )
        return self.video(video_id)

    def remove(self, video: AnyPath) -> Video:
        """Take a video's nodes and frames out of the library. Its file is not touched."""
        found = self.video(video)
        derive.remove_video(self._graph, found.id)
        self._frames.keep_only(found.id, set())
        return found

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, /, **named: Any
    ) -> list[Row]:
        """Run any Cypher, reading or writing. Pass values as parameters, never inside the text."""
        return self._graph.run_text(query, {**(parameters or {}), **named})

    def _workshop(
        self,
        subtitles: AnyPath | None,
        until: "Until",
        replan: bool,
        report: Reporter,
        changes: dict[str, Any],
    ) -> "Workshop":
        from vtgraph.build.job import AddRequest
        from vtgraph.build.workshop import Workshop

        settings = self.settings.replace(**changes)
        request = AddRequest(until, Path(subtitles).expanduser() if subtitles else None, replan)
        meter = Meter(settings.parsed_budget, report.cancel)
        lock = self._keeper.files.schema_lock
        return Workshop(
            self._graph, self._frames, self._shelf, settings, request, report, lock, meter
        )

    def _video_id(self, video: AnyPath | None) -> str | None:
        return None if video is None else videos.find_video(self._graph, video)

    def _video_ids(
        self,
        video: AnyPath | Iterable[AnyPath] | None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
    ) -> list[str] | None:
        ids = videos.filter_videos(self._graph, tags, recorded_from, recorded_to)
        if video is None:
            return ids
        named = [videos.find_video(self._graph, one) for one in _one_or_many(video)]
        return [id_ for id_ in named if ids is None or id_ in ids]


def _one_or_many(given: AnyPath | Iterable[AnyPath]) -> list[AnyPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    if "" in (paths := _one_or_many(given)):  # Path would take it for the working directory
        raise UsageError("A path is empty.")
    return [Path(path) for path in paths]
