"""What every part of `Library` rests on: its connections, and finding videos and nodes."""

from __future__ import annotations  # so that inspect.signature needs no late import

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self

from vtgraph.errors import NotFoundError, StoreError, UsageError
from vtgraph.keeper.client import KeeperClient
from vtgraph.keeper.vectors import QueryVectors
from vtgraph.models.meter import Meter
from vtgraph.models.roles import Models
from vtgraph.models.shelf import Shelf
from vtgraph.progress import ProgressCallback, Reporter
from vtgraph.settings import Settings, library_folder
from vtgraph.store import schema, uploads, videos
from vtgraph.store.frames import as_jpeg, open_frames
from vtgraph.store.graph import Graph, Row
from vtgraph.store.nodes import frames_at, own_id, read_node, read_tree
from vtgraph.times import seconds
from vtgraph.tree.ids import is_node_id
from vtgraph.tree.nodes import Chapter, Node, Note, Passage, Tree, Video
from vtgraph.tree.speech import Cue, passage_sentences

if TYPE_CHECKING:
    from vtgraph.answer.tools import Tools
    from vtgraph.build.workshop import Workshop

AnyPath = str | os.PathLike[str]
Tags = str | Iterable[str]
Time = float | str
Day = date | str | None


class Core:
    def __init__(
        self,
        folder: Path,
        settings: Settings,
        models: Models,
        report: Reporter,
        *,
        restoring: bool = False,
    ) -> None:
        self.folder = folder
        self.settings = settings
        self._models = models
        self._shelf = Shelf(models, settings.device)
        with ExitStack() as resources:
            resources.callback(self._shelf.clear)
            try:
                self._keeper = KeeperClient(folder, settings, report)
            except OSError as error:
                raise StoreError(f"{folder} cannot hold a library: {error.strerror}.") from None
            resources.callback(self._keeper.close)
            self._graph = Graph(self._keeper.database)
            resources.callback(self._graph.close)
            schema.migrate(self._graph, self._keeper.files.lock("schema"), restoring=restoring)
            self._frames = open_frames(self._graph, folder, settings)
            uploads.follow_move(self._graph, folder)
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

    def outline(self, video: AnyPath) -> list[Chapter]:
        """Its scenes and events in time order. For a long video it is far quicker than `tree`."""
        rows = self._graph.run("tools.outline", video_id=self._video_id(video), depth=2)
        return [Chapter(**row) for row in rows]

    def transcript(self, video: AnyPath) -> list[Cue]:
        """What is said, a sentence at a time."""
        rows = self._graph.run("speech.sentences", video_id=self._video_id(video))
        return sorted({each for row in rows for each in passage_sentences(row)})

    def file(self, video: AnyPath) -> Path | None:
        """Its file, unless that has been moved or changed, or it was imported without one."""
        return videos.intact_file(self._graph, videos.find_video(self._graph, video))

    def picture(self, video: AnyPath, time: Time, side: int = 400) -> bytes | None:
        """The stored frame for a time, as a JPEG of at most `side` pixels either way."""
        (key,) = frames_at(self._graph, [(videos.find_video(self._graph, video), seconds(time))])
        with suppress(OSError):
            return as_jpeg(self._frames.read(key, side)) if key else None
        return None

    def node(self, node_id: str, video: AnyPath | None = None) -> Node | Passage | Note:
        """A node with all that is below it, a passage or a Note.

        An imported node answers to its original id too, with its `video` if several have that id.
        """
        node_id = own_id(self._graph, node_id, self._video_ids(video))
        return read_node(self._graph, self._frames, node_id)

    def find(self, name: AnyPath) -> Video | Node | Passage | Note:
        """Whatever has this id, name or path."""
        id_ = own_id(self._graph, os.fspath(name))
        return self.node(id_) if is_node_id(id_) else self.video(name)

    @property
    def tools(self) -> Tools:
        """The tree as tools: the same ones that the agent and MCP have."""
        from vtgraph.answer.tools import Tools

        return Tools(self._graph, self._frames, self._vectors, self._shelf, self.settings)

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, /, **named: Any
    ) -> list[Row]:
        """Run any Cypher, reading or writing. Pass values as parameters, never inside the text."""
        return self._graph.run_text(query, {**(parameters or {}), **named})

    def _workshop(
        self,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        changes: Mapping[str, Any] | None = None,
        **request: Any,
    ) -> Workshop:
        from vtgraph.build.job import AddRequest
        from vtgraph.build.workshop import Workshop

        settings, report = self.settings.replace(**changes or {}), Reporter(progress, cancel)
        meter, lock = Meter(settings.parsed_budget, cancel), self._keeper.files.lock
        return Workshop(
            self._graph,
            self._frames,
            self._shelf,
            settings,
            AddRequest(**request),
            report,
            lock,
            meter,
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
        named = [videos.find_video(self._graph, one) for one in one_or_many(video)]
        return [id_ for id_ in named if ids is None or id_ in ids]


def one_or_many(given: AnyPath | Iterable[AnyPath]) -> list[AnyPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def expanded(path: AnyPath) -> Path:
    if path == "":  # Path would take it for the working directory
        raise UsageError("A path is empty.")
    return Path(path).expanduser()
