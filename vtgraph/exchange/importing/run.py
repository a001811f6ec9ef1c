"""Importing TreeIndex files and TRM4 stores, a few videos at a time, and reporting on them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vtgraph.errors import FILE_ERRORS, UsageError, error_message
from vtgraph.exchange.importing import storing
from vtgraph.exchange.importing.files import open_files
from vtgraph.exchange.importing.reader import TreeReader
from vtgraph.parallel import read_ahead
from vtgraph.pipeline.runner import STAGES, Pipeline
from vtgraph.stages.cards import CardStage
from vtgraph.stages.entities import EntityStage
from vtgraph.stages.speech import SpeechStage
from vtgraph.stages.titles import TitleStage
from vtgraph.stages.vectors import VectorStage
from vtgraph.tree.cards import Frozen

_AT_ONCE = 2
"""How many videos Neo4j writes while Python reads the next."""


@dataclass(frozen=True)
class ImportRequest:
    expect_videos: int | None = None
    allow_missing_subtitles: int = 0
    subtitles: Path | None = None
    vectors: bool = True
    replace: bool = False
    dry_run: bool = False


class Imported(Frozen):
    file: str
    state: Literal["added", "updated", "unchanged", "failed"]
    error: str | None = None
    id: str | None = None
    name: str | None = None
    format: Literal["treeindex", "trm4"] | None = None
    nodes: int = 0
    frames: int = 0
    frames_missing: int = 0
    has_subtitles: bool = False
    """True if it came with a subtitle file."""
    questions: int = 0
    notes: tuple[str, ...] = ()


_Task = tuple[Imported, Callable[[], None]]


class ImportReport(Frozen):
    videos: tuple[Imported, ...]
    trees_loaded: int
    frames_missing: int
    subtitles_missing: tuple[str, ...]
    """The names of the store's videos that lack them. A TreeIndex is not expected to have any."""
    questions_missing: tuple[str, ...]
    problems: tuple[str, ...]
    """The reasons why the import is not accepted."""
    accepted: bool
    finished: bool
    """False if the import was stopped. Running it again continues from there."""


def import_trees(pipeline: Pipeline, path: Path, request: ImportRequest) -> ImportReport:
    """Store the trees at a path, and run the stages that need no language model."""
    pipeline = pipeline.without("vlm", "llm", "local_llm")
    results: list[Imported] = []
    finished = False
    with ExitStack() as stack, pipeline.working():
        more = stack.enter_context(open_files(request.subtitles)) if request.subtitles else None
        files = stack.enter_context(open_files(path))
        reader = TreeReader(files, more, pipeline.policy.settings.encoding)
        is_one_tree = path.is_file() and path.suffix.lower() != ".zip"
        if not (trees := [path.name] if is_one_tree else reader.tree_files()):
            raise UsageError(f"{path.name} holds no TreeIndex file and no TRM4 store.")
        pipeline.report("import", path.name, 0, len(trees))
        tasks = (_prepare(pipeline, reader, file, request) for file in trees)
        for _, result in read_ahead(tasks, _write, _AT_ONCE):
            results.append(result)
            pipeline.report("import", path.name, len(results), len(trees))
        if request.vectors and not request.dry_run:
            results = _run_stages(pipeline, results)
        finished = True
    return _report(results, request, finished)


def _prepare(pipeline: Pipeline, reader: TreeReader, file: str, request: ImportRequest) -> _Task:
    """Read one tree, and return its outcome with the function that writes it to the graph."""
    prepare = storing.preview if request.dry_run else storing.prepare
    try:
        video = reader.read(file)
        prepared = prepare(pipeline, reader.files, video, replace=request.replace)
    except FILE_ERRORS as error:
        return Imported(file=file, state="failed", error=error_message(error)), lambda: None
    outcome = Imported(
        file=file,
        state=prepared.state,
        id=video.video_id,
        name=video.tree.name,
        format=video.tree.format,
        nodes=len(video.nodes),
        frames=len(video.framed) - prepared.frames_missing,
        frames_missing=prepared.frames_missing,
        has_subtitles=video.has_subtitle_file,
        questions=len(video.questions or ()),
        notes=tuple(video.notes),
    )
    return outcome, prepared.write


def _write(task: _Task) -> Imported:
    outcome, write = task
    try:
        write()
    except FILE_ERRORS as error:
        return outcome.model_copy(update={"state": "failed", "error": error_message(error)})
    return outcome


def _run_stages(pipeline: Pipeline, results: Sequence[Imported]) -> list[Imported]:
    """Run the stages, the cheapest first, so that search is useful soonest."""
    ids = dict.fromkeys(result.id for result in results if result.id and not result.error)
    jobs, first = list(map(pipeline.job, ids)), (TitleStage, VectorStage, EntityStage)
    rest = [kind for kind in STAGES if kind not in (*first, SpeechStage, CardStage)]
    pipeline.run(jobs, pipeline.stages([*first, *rest]))
    errors = {job.id: {"state": "failed", "error": job.error} for job in jobs if job.error}
    return [result.model_copy(update=errors.get(result.id or "")) for result in results]


def _report(results: Sequence[Imported], request: ImportRequest, finished: bool) -> ImportReport:
    stored = [result for result in results if result.format == "trm4"]
    loaded = len({result.id for result in results if not result.error})
    no_subtitles = tuple(str(result.name) for result in stored if not result.has_subtitles)
    no_questions = tuple(str(result.name) for result in stored if not result.questions)
    failed, no_frames = sum(bool(r.error) for r in results), sum(r.frames_missing for r in stored)
    allowed, expected = request.allow_missing_subtitles, request.expect_videos
    lacking = len(no_subtitles)
    problems = [
        (not finished, "It was stopped before its end."),
        (failed, f"Trees that did not load: {failed}."),
        (expected not in (None, loaded), f"Videos expected: {expected}. Loaded: {loaded}."),
        (no_frames, f"Frames missing: {no_frames:,}."),
        (lacking > allowed, f"Videos without subtitles: {lacking}. Allowed: {allowed}."),
        (no_questions, f"Videos without questions: {len(no_questions)}."),
    ]
    return ImportReport(
        videos=tuple(results),
        trees_loaded=loaded,
        frames_missing=sum(result.frames_missing for result in results),
        subtitles_missing=no_subtitles,
        questions_missing=no_questions,
        problems=tuple(text for applies, text in problems if applies),
        accepted=not any(applies for applies, _ in problems),
        finished=finished,
    )
