"""`Library`, the whole Python API. Each method checks its arguments and delegates.

The heavier modules are imported by the methods that use them, so that a search starts quickly.
"""

from __future__ import annotations  # so that inspect.signature needs no late import

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import date
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self

from vtgraph.entities import decisions, reading
from vtgraph.errors import NotFoundError, StoreError, UsageError
from vtgraph.keeper.client import KeeperClient
from vtgraph.keeper.vectors import QueryVectors, WarmTextEmbedder
from vtgraph.models.registry import Registry
from vtgraph.models.roles import Models
from vtgraph.pipeline import removal
from vtgraph.progress import ProgressCallback, Reporter
from vtgraph.search.filters import Filters
from vtgraph.search.hits import Hit, Hits, search
from vtgraph.search.request import AnyImage, Request, as_channels, as_image
from vtgraph.settings import Settings, library_folder
from vtgraph.store import schema, videos
from vtgraph.store.frames import as_jpeg, open_frames
from vtgraph.store.graph import Graph, Row
from vtgraph.store.nodes import frames_at, read_node, read_notes, read_tree, resolve_node_id
from vtgraph.store.server import LocalServer
from vtgraph.store.speakers import list_speakers, read_speakers
from vtgraph.store.uploads import follow_move
from vtgraph.text import as_line
from vtgraph.times import seconds
from vtgraph.tree.addresses import is_link
from vtgraph.tree.entities import Entity, EntityDetail, Relation
from vtgraph.tree.ids import is_node_id
from vtgraph.tree.nodes import Node, Note, OutlineEntry, Passage, Span, Tree, Video
from vtgraph.tree.speakers import Speaker, Turn
from vtgraph.tree.speech import Cue, passage_sentences

if TYPE_CHECKING:
    from vtgraph.answer.lines import Line
    from vtgraph.answer.result import Answer, Mode, Step
    from vtgraph.answer.tools import Tools
    from vtgraph.evaluation.answers import AnswerEvaluation
    from vtgraph.evaluation.search import Evaluation
    from vtgraph.exchange.backup import Backup
    from vtgraph.exchange.exporting import Exported, Format
    from vtgraph.exchange.formats.treeindex import Form
    from vtgraph.exchange.importing.run import ImportReport
    from vtgraph.pipeline.add import AddResult
    from vtgraph.pipeline.missing import Missing
    from vtgraph.pipeline.predict import Estimate, Forecast
    from vtgraph.pipeline.runner import Pipeline
    from vtgraph.repair.issues import Issue
    from vtgraph.repair.run import Repair
    from vtgraph.repair.supplement import Supplement
    from vtgraph.repair.verify import Verification
    from vtgraph.stages.base import Until

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]
Tags = str | Iterable[str]
Time = float | str
Day = date | str | None


class Library:
    """A folder of indexed videos. Safe to share between threads.

    Wherever a method takes a video, its file name, its path or its id will do. Where the video may
    be left out, the method then takes them all.
    """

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
        self._models = Registry(models, settings.device)
        with ExitStack() as resources:
            resources.callback(self._models.clear)
            try:
                self._keeper = KeeperClient(folder, settings, report)
            except OSError as error:
                raise StoreError(f"{folder} cannot hold a library: {error.strerror}.") from None
            resources.callback(self._keeper.close)
            self._graph = Graph(self._keeper.database)
            resources.callback(self._graph.close)
            schema.migrate(self._graph, self._keeper.files.lock("schema"), restoring=restoring)
            self._frames = open_frames(self._graph, folder, settings)
            follow_move(self._graph, folder)
            self._resources = resources.pop_all()
        self._vectors = QueryVectors(self._models, self._keeper, settings)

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
        """Disconnect from the server, which stops by itself once nobody has used it for a while."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(
        self,
        paths: Paths,
        *,
        tags: Tags = (),
        recorded: Day = None,
        subtitles: AnyPath | None = None,
        until: Until = "summaries",
        replan: bool = False,
        attach_to: AnyPath | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> list[AddResult]:
        """Index files, folders and links, doing only what is missing. One bad file stops no other.

        A link is a `str` that begins with http:// or https://; a `Path` is never fetched.
        Setting `cancel` ends the work at its next step; all that was finished is kept.
        """
        from vtgraph.pipeline.add import add
        from vtgraph.pipeline.cluster import add_on_cluster

        pipeline = self._pipeline(
            progress,
            cancel,
            settings,
            subtitles=subtitles,
            until=until,
            replan=replan,
            attach_to=attach_to,
        )
        run = add_on_cluster if pipeline.policy.settings.cluster else add
        tags, day, given = videos.as_tags(tags), videos.as_date(recorded), _one_or_many(paths)
        add_files = partial(run, pipeline, tags=tags, recorded=day)
        if not (links := [str(each) for each in given if is_link(each)]):
            return add_files(_paths(given))
        from vtgraph.pipeline.links import add_with_links

        return add_with_links(pipeline, self.folder, links, _paths(given), add_files)

    def watch(
        self,
        folders: Paths,
        *,
        settle: float = 5,
        cancel: Event | None = None,
        **options: Any,
    ) -> Iterator[list[AddResult]]:
        """Add each new or changed file once it has been left alone for `settle` seconds.

        It takes the keywords of `add`, and yields the results of each until `cancel` is set.
        """
        from vtgraph.sources.watching import settled_files

        paths = list(map(_path, _one_or_many(folders)))
        if wrong := [path for path in paths if not path.is_dir()]:
            raise UsageError(f"Only a folder can be watched, and {wrong[0]} is none.")
        batches = settled_files(paths, cancel or Event(), settle)
        return (self.add(files, cancel=cancel, **options) for files in batches)

    def forecast(self, paths: Paths, **options: Any) -> Forecast:
        """Return what `add` with these keywords would download, and how long it would take."""
        from vtgraph.pipeline.predict import forecast

        return forecast(self._prediction(**options), _paths(paths))

    def estimate(self, paths: Paths, **options: Any) -> list[Estimate]:
        """Return what `add` with these keywords would ask of hosted models, at no cost."""
        from vtgraph.pipeline.predict import estimate

        if any(map(is_link, paths := _one_or_many(paths))):
            raise UsageError("A dry run fetches no link. Add it with `--until speech` first.")
        return estimate(self._prediction(**options), _paths(paths))

    def search(
        self,
        query: str = "",
        k: int = 5,
        video: Paths | None = None,
        *,
        image: AnyImage | None = None,
        start: Time | None = None,
        end: Time | None = None,
        level: int | None = None,
        channels: str | Iterable[str] | None = None,
        entity: str | None = None,
        speaker: str | None = None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
        all: bool = False,
    ) -> list[Hit]:
        """Return the `k` moments that best match the words, or an example image.

        A "phrase" in quotes must occur, and a -word must not. With `all`, every occurrence of the
        words is returned, in time order.
        """
        ids = self._video_ids(video, tags, recorded_from, recorded_to)
        example = None if image is None else as_image(image)
        filters = Filters.from_keywords(self._graph, ids, start, end, level, entity, speaker)
        request = Request(query, k, filters, as_channels(channels), example, lists_all=all)
        request = request.with_operators(self._graph)
        return Hits(search(self._graph, self._frames, self._vectors, request))

    def ask(
        self,
        question: str,
        *,
        mode: Mode = "fast",
        options: Sequence[str] = (),
        after: Answer | None = None,
        video: Paths | None = None,
        speaker: str | None = None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
        keep_notes: bool = True,
        on_text: Callable[[str], object] | None = None,
        on_step: Callable[[Step], object] | None = None,
        on_sources: Callable[[Sequence[Line]], object] | None = None,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> Answer:
        """Answer in a few sentences, each with the evidence that supports it.

        `after` is the earlier answer to follow up on. `on_sources` gets the places that will be
        read, `on_text` the text as it is written, and `progress` the model's download.
        """
        from vtgraph.answer.ask import ask

        ids = self._video_ids(video, tags, recorded_from, recorded_to)
        tools = self._tools(settings, ids, keeps_notes=keep_notes)
        callbacks = on_text, on_step, on_sources
        return ask(
            tools,
            question,
            mode,
            options,
            after,
            *callbacks,
            report=Reporter(progress),
            speaker=speaker,
        )

    def speakers(self, video: AnyPath | None = None) -> list[Speaker]:
        """Return who speaks in a video, those who talk most first."""
        return list_speakers(self._graph, self._video_ids(video))

    def turns(self, video: AnyPath) -> list[Turn]:
        """Return who speaks when, in time order."""
        return read_speakers(self._graph, videos.find_video(self._graph, video)).named_turns

    def name_speaker(self, video: AnyPath, speaker: str, name: str) -> Speaker:
        """Give a speaker a name. Two who get the same name become one."""
        from vtgraph.repair.naming import name_speaker

        video_id = videos.find_video(self._graph, video)
        name = name_speaker(self._small_pipeline(), video_id, speaker, name)
        return next(each for each in self.speakers(video_id) if each.name == name)

    def entities(
        self,
        matching: str | None = None,
        *,
        type: str | None = None,
        video: AnyPath | None = None,
        limit: int = 50,
    ) -> list[Entity]:
        """Return the most mentioned entities, or those with `matching` in one of their names."""
        return reading.list_entities(self._graph, matching, type, self._video_id(video), limit)

    def entity(self, name: str, *, video: AnyPath | None = None) -> EntityDetail:
        """Return the entity with this name or id. `video` chooses among those of one name."""
        entity_id = reading.find_entity(self._graph, name, self._video_ids(video))
        return reading.read_entity(self._graph, entity_id)

    def entity_path(self, name: str, other: str) -> list[Relation]:
        """Return a shortest chain of up to six relations between two entities, if there is one."""
        ends = (reading.find_entity(self._graph, each) for each in (name, other))
        return reading.path_between(self._graph, *ends)

    def merge_entities(self, *names: str) -> EntityDetail:
        """Merge the named entities into one, now and in later builds."""
        ids = [reading.find_entity(self._graph, name) for name in names]
        return self.entity(decisions.merge(self._graph, ids))

    def split_entity(
        self, name: str, *, alias: str | None = None, video: AnyPath | None = None
    ) -> EntityDetail:
        """Split off an alias, or one video's mentions, as a separate entity for all later runs."""
        entity_id = reading.find_entity(self._graph, name, self._video_ids(video))
        return self.entity(decisions.split(self._graph, entity_id, alias, self._video_id(video)))

    def label(
        self,
        video: AnyPath,
        *,
        tags: Tags = (),
        untag: Tags = (),
        recorded: Day = None,
        title: str | None = None,
    ) -> Video:
        """Add and remove tags, or set the recording date or the title. "" takes a title back."""
        video_id = videos.find_video(self._graph, video)
        changes = {"add": videos.as_tags(tags), "remove": videos.as_tags(untag)}
        self._graph.run(
            "videos.label",
            video_id=video_id,
            recorded=videos.as_date(recorded),
            title=title and as_line(title)[:300],
            **changes,
        )
        return self.video(video_id)

    def videos(
        self, *, tags: Tags = (), recorded_from: Day = None, recorded_to: Day = None
    ) -> list[Video]:
        """Return the videos that have all of the tags and were recorded within the dates."""
        ids = videos.filter_videos(
            self._graph, tags, recorded_from, recorded_to, with_replaced=True
        )
        return videos.list_videos(self._graph, ids)

    def video(self, video: AnyPath) -> Video:
        """Return one video."""
        for found in videos.list_videos(self._graph, [videos.find_video(self._graph, video)]):
            return found
        raise NotFoundError(f"{video} has just been removed.")

    def tree(self, video: AnyPath) -> Tree:
        """Return a video's whole tree of Cards."""
        return read_tree(self._graph, self._frames, self.video(video))

    def outline(self, video: AnyPath) -> list[OutlineEntry]:
        """Return a video's scenes and events in time order, far more quickly than `tree`."""
        rows = self._graph.run("tools.outline", video_id=self._video_id(video), depth=2)
        return [OutlineEntry(**row) for row in rows]

    def cuts(self, video: AnyPath) -> list[float]:
        """Return the time of the first frame of each shot but the first."""
        return list(videos.video_records(self._graph, [self.video(video).id])[0].cuts)

    def transcript(self, video: AnyPath) -> list[Cue]:
        """Return what is said, a sentence at a time."""
        rows = self._graph.run("speech.sentences", video_id=self._video_id(video))
        return sorted({each for row in rows for each in passage_sentences(row)})

    def file(self, video: AnyPath) -> Path | None:
        """Return a video's file, or None if it has been moved or changed, or was never there."""
        return videos.intact_file(self._graph, videos.find_video(self._graph, video))

    def picture(self, video: AnyPath, time: Time, side: int = 400) -> bytes | None:
        """Return the stored frame for a time, as a JPEG of at most `side` pixels either way."""
        (key,) = frames_at(self._graph, [(videos.find_video(self._graph, video), seconds(time))])
        with suppress(OSError):
            return as_jpeg(self._frames.read(key, side)) if key else None
        return None

    def node(self, node_id: str, video: AnyPath | None = None) -> Node | Passage | Note:
        """Return a node with all that is below it, a passage or a Note.

        An imported node answers to its original id too, with its `video` if several have that id.
        """
        node_id = resolve_node_id(self._graph, node_id, self._video_ids(video))
        return read_node(self._graph, self._frames, node_id)

    def find(self, name: AnyPath) -> Video | Node | Passage | Note:
        """Return whatever has this id, name or path."""
        id_ = resolve_node_id(self._graph, os.fspath(name))
        return self.node(id_) if is_node_id(id_) else self.video(name)

    @property
    def tools(self) -> Tools:
        """The tools that read the tree: the same ones that the agent and MCP have."""
        return self._tools({})

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None, /, **named: Any
    ) -> list[Row]:
        """Run any Cypher, reading or writing. Pass values as parameters, never inside the text."""
        return self._graph.run_text(query, {**(parameters or {}), **named})

    def verify(
        self,
        video: AnyPath | None = None,
        *,
        restore: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Verification:
        """Take unsupported claims off their Cards or, with `restore`, put them back."""
        from vtgraph.repair.verify import verify

        pipeline = self._pipeline(progress)
        return verify(pipeline, self._video_ids(video), restore=restore, dry_run=dry_run)

    def issues(
        self, video: AnyPath | None = None, *, progress: ProgressCallback | None = None
    ) -> list[Issue]:
        """Return the issues that `repair` would fix. A healthy library has none."""
        from vtgraph.repair.issues import detect

        return detect(self._pipeline(replaces=False), self._video_ids(video), Reporter(progress))

    def repair(
        self,
        video: AnyPath | None = None,
        *,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> Repair:
        """Fix the issues from the bottom up, and change nothing else. Run it again to resume."""
        from vtgraph.repair.run import repair

        pipeline = self._pipeline(progress, cancel, settings, replaces=False)
        return repair(pipeline, self._video_ids(video), dry_run=dry_run)

    def redescribe(
        self,
        video: AnyPath,
        start: Time = 0,
        end: Time | None = None,
        *,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> Repair:
        """Have the named model describe a span's frames again, and then the Cards above them."""
        from vtgraph.repair.run import redescribe

        pipeline = self._pipeline(progress, cancel, settings, replaces=False)
        found = self.video(video)
        span = seconds(start), found.duration if end is None else seconds(end)
        return redescribe(pipeline, found.id, *span, dry_run=dry_run)

    def correct(
        self, node: Node | str, /, *, dry_run: bool = False, **fields: str | Sequence[str] | None
    ) -> list[Note]:
        """Set fields of a Card permanently, rewrite the Cards above it, and return the Notes.

        `summary` stands for the first field of any Card.
        """
        from vtgraph.repair import corrections

        found = self.node(node if isinstance(node, str) else node.id)
        notes = corrections.correction_notes(found, fields)
        if not dry_run:
            corrections.correct(self._small_pipeline(), notes)
        return notes

    def supplement(
        self,
        questions: AnyPath | None = None,
        *,
        video: AnyPath | None = None,
        limit: int | None = None,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> Supplement:
        """Add the facts that questions need and that the speech or the frames have.

        With no file, it takes the imported questions. A dry run calls the model too.
        """
        from vtgraph.repair.supplement import supplement

        tools = self._tools(settings, self._video_ids(video))
        path = None if questions is None else _path(questions)
        return supplement(tools, path, limit, Reporter(progress), dry_run=dry_run)

    def notes(self, video: AnyPath | None = None) -> list[Note]:
        """Return the corrections, supplements and inspections."""
        return read_notes(self._graph, self._video_ids(video))

    def withdraw(
        self,
        *notes: Note | str,
        question: str | None = None,
        video: AnyPath | None = None,
        dry_run: bool = False,
    ) -> list[Note]:
        """Remove these Notes, or all that were added for a question, and return them."""
        from vtgraph.repair import corrections, supplement

        if bool(notes) == bool(question):
            raise UsageError("Give either the ids of Notes, or a question.")
        if question:
            found = supplement.made_for(self._graph, question, self._video_ids(video))
            if not dry_run:
                supplement.withdraw_question(self._graph, question, found)
            return found
        found = corrections.find_notes(self._graph, notes)
        if not dry_run:
            corrections.withdraw(self._small_pipeline(), found)
        return found

    def evaluate_answers(
        self,
        questions: AnyPath | None,
        output: AnyPath,
        *,
        mode: Mode = "fast",
        limit: int | None = None,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> AnswerEvaluation:
        """Ask a benchmark's questions and score the answers. Answers in `output` are reused.

        If `questions` is None, it takes those that were imported with the videos.
        """
        from vtgraph.evaluation.answers import evaluate_answers

        tools = self._tools(settings, keeps_notes=False)
        source = None if questions is None else _path(questions)
        return evaluate_answers(tools, source, _path(output), mode, limit, Reporter(progress))

    def evaluate(
        self, queries: AnyPath, *, by_channel: bool = True, progress: ProgressCallback | None = None
    ) -> Evaluation:
        """Score search on a file of labelled queries, with what each channel adds."""
        from vtgraph.evaluation.search import evaluate

        return evaluate(self.tools, _path(queries), by_channel, Reporter(progress))

    def import_trees(
        self,
        path: AnyPath,
        *,
        expect_videos: int | None = None,
        allow_missing_subtitles: int = 0,
        subtitles: AnyPath | None = None,
        vectors: bool = True,
        replace: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> ImportReport:
        """Import TreeIndex files or a TRM4 store, as a file, a folder or a zip."""
        from vtgraph.exchange.importing.run import ImportRequest, import_trees

        more = None if subtitles is None else _path(subtitles)
        request = ImportRequest(
            expect_videos, allow_missing_subtitles, more, vectors, replace, dry_run
        )
        return import_trees(self._pipeline(progress, cancel, settings), _path(path), request)

    def export(
        self,
        video: AnyPath | None = None,
        to: AnyPath = ".",
        *,
        format: Format | None = None,
        form: Form | None = None,
        embeddings: bool = False,
        frames: bool = True,
        overwrite: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> list[Exported]:
        """Write one video or all as TreeIndex, SRT, VTT or Markdown, to a file or into a folder."""
        from vtgraph.exchange.exporting import ExportRequest, export

        chosen = videos.list_videos(self._graph, self._video_ids(video))
        into_folder = os.fspath(to).endswith(("/", os.sep))
        request = ExportRequest(format, form, embeddings, frames, overwrite, dry_run, into_folder)
        return export(self.tools, chosen, _path(to), request, Reporter(progress))

    def clip(
        self,
        what: Hit | Sequence[Hit] | AnyPath,
        start: Time | None = None,
        end: Time | None = None,
        *,
        to: AnyPath | None = None,
        margin: float = 0,
        overwrite: bool = False,
    ) -> Path:
        """Write a hit, a node, a video's span or a reel of hits as a file that plays anywhere."""
        from vtgraph.exchange.clips import Excerpt, write_clip

        target = None if to is None else _path(to)
        write = partial(write_clip, self._graph, margin=margin, target=target, overwrite=overwrite)
        if not isinstance(what, Hit | str | os.PathLike):
            return write([Excerpt(self.video(hit.video_id), hit.start, hit.end) for hit in what])
        span = what if isinstance(what, Hit) else self.find(what)
        if isinstance(span, Hit | Span):
            video, first, last = self.video(span.video_id), span.start, span.end
        elif start is None and end is None:
            raise UsageError("Say which part of the video: give a start and an end.")
        else:
            video, first, last = span, 0, span.duration
        first = seconds(first if start is None else start)
        last = seconds(last if end is None else end)
        return write([Excerpt(video, first, last)])

    def edit_list(self, hits: Sequence[Hit], format: str) -> str:
        """Return the hits as `csv` for a spreadsheet, or as `edl` or `xml` for a video editor."""
        from vtgraph.exchange.edit_lists import edit_list

        return edit_list(self._graph, hits, format)

    def backup(
        self,
        to: AnyPath,
        *,
        overwrite: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Backup:
        """Write the whole library to one file. Searches go on meanwhile, and writers wait."""
        from vtgraph.exchange.backup import back_up

        if (target := _path(to)).is_dir():
            raise UsageError(f"{target} is a folder. Name a file, such as library.zip.")
        library = self._graph, self._frames, self.folder, self.settings
        return back_up(*library, target, Reporter(progress), overwrite=overwrite, dry_run=dry_run)

    @classmethod
    def restore(
        cls,
        backup: AnyPath,
        folder: AnyPath | None = None,
        *,
        overwrite: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> Backup:
        """Restore a backup into `folder`. A library there that is not empty needs `overwrite`."""
        from vtgraph.exchange.restore import open_backup, restore

        path, report = library_folder(folder), Reporter(progress)
        chosen = Settings.load(path, **settings)
        with open_backup(_path(backup), report) as source:
            if dry_run and not (LocalServer(path).home.exists() or chosen.neo4j_uri):
                return source[1]
            with cls(path, chosen, Models(), report, restoring=True) as library:
                place = library._graph, library._frames, path, chosen
                lock = library._keeper.files.lock("schema")
                restore(*place, source, lock, report, overwrite=overwrite, dry_run=dry_run)
            return source[1]

    def remove(self, video: AnyPath, *, yes: bool = False, dry_run: bool = False) -> Video:
        """Take a video out of the library. Its file stays, unless it is the library's own copy.

        If that deletes a user's corrections, or what may be the only copy, it needs `yes`.
        """
        if not dry_run:
            removal.delete_leftovers(self._graph, self._frames, self.folder)
        found = self.video(video)
        removal.remove(self._graph, self._frames, self.folder, found, yes=yes, dry_run=dry_run)
        return found

    def missing(self, folder: AnyPath | None = None) -> Missing:
        """Return the videos whose files are gone, apart from those on a disk that is not there.

        Naming a folder limits it to that, and says that the folder itself may have been deleted.
        """
        from vtgraph.pipeline.missing import find_missing

        under = None if folder is None else Path(os.path.abspath(_path(folder)))  # noqa: PTH100
        return find_missing(self._graph, under)

    def _pipeline(
        self,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        subtitles: AnyPath | None = None,
        attach_to: AnyPath | None = None,
        **request: Any,
    ) -> Pipeline:
        from vtgraph.pipeline.runner import Pipeline

        request |= {
            "subtitles": _path(subtitles) if subtitles else None,
            "attach_to": self._video_id(attach_to),
        }
        chosen, report = self.settings.replace(**settings or {}), Reporter(progress, cancel)
        parts = self._graph, self._frames, self._models
        return Pipeline.create(*parts, chosen, report, self._keeper.files.lock, **request)

    def _prediction(self, progress: ProgressCallback | None = None, **options: Any) -> Pipeline:
        names = options.keys() & {"subtitles", "until", "replan", "attach_to"}
        request = {name: options.pop(name) for name in names}
        return self._pipeline(progress, None, options, **request)

    def _small_pipeline(self) -> Pipeline:
        """Return a run that embeds with the keeper's model, which is quicker than loading one."""
        pipeline = self._pipeline(replaces=False)
        pipeline.embedders.borrow_text = partial(WarmTextEmbedder, self._vectors)
        return pipeline

    def _tools(
        self,
        settings: Mapping[str, Any],
        video_ids: Sequence[str] | None = None,
        *,
        keeps_notes: bool = True,
    ) -> Tools:
        from vtgraph.answer.tools import Tools

        parts = self._graph, self._frames, self._vectors, self._models
        ids = None if video_ids is None else tuple(video_ids)
        chosen = self.settings.replace(**settings) if settings else self.settings
        return Tools(*parts, chosen, keeps_notes, ids)

    def _video_id(self, video: AnyPath | None) -> str | None:
        return None if video is None else videos.find_video(self._graph, video)

    def _video_ids(
        self,
        video: Paths | None,
        tags: Tags = (),
        recorded_from: Day = None,
        recorded_to: Day = None,
    ) -> list[str] | None:
        """Return the ids of the videos that pass all of these filters, or None for every video."""
        ids = videos.filter_videos(self._graph, tags, recorded_from, recorded_to)
        if video is None:
            return ids
        named = [videos.find_video(self._graph, one) for one in _one_or_many(video)]
        return [id_ for id_ in named if ids is None or id_ in ids]


def _one_or_many(given: Paths) -> list[AnyPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _path(path: AnyPath) -> Path:
    if path == "":  # Path would take it for the working directory
        raise UsageError("A path is empty.")
    return Path(path).expanduser()


def _paths(given: Paths) -> list[Path]:
    """Return the paths among these, without the links."""
    return [_path(each) for each in _one_or_many(given) if not is_link(each)]
