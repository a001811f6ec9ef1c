"""`import`: TreeIndex files and TRM4 stores, a few videos at a time, with a report of the whole."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vtgraph.errors import FILE_ERRORS, UsageError, explained
from vtgraph.exchange.importing import storing
from vtgraph.exchange.importing.bundle import opened
from vtgraph.exchange.importing.reader import Parcel, Parcels
from vtgraph.parallel import read_ahead
from vtgraph.pipeline.runner import STAGES, Pipeline
from vtgraph.stages.cards import CardStage
from vtgraph.stages.entities import EntityStage
from vtgraph.stages.speech import SpeechStage
from vtgraph.stages.vectors import VectorStage
from vtgraph.tree.cards import Frozen

_AT_ONCE = 2
"""Videos that Neo4j writes while Python reads the next."""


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
    """In a file of their own."""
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
    """Why it is not accepted."""
    accepted: bool
    finished: bool
    """False if it was stopped. The same import goes on from there."""


def import_trees(pipeline: Pipeline, path: Path, request: ImportRequest) -> ImportReport:
    """Store the trees at a path, and run the stages that need no language model."""
    pipeline = pipeline.without("vlm", "llm")
    results: list[Imported] = []
    finished = False
    with ExitStack() as stack, pipeline.working():
        more = stack.enter_context(opened(request.subtitles)) if request.subtitles else None
        parcels = Parcels(
            stack.enter_context(opened(path)), more, pipeline.policy.settings.encoding
        )
        is_one_tree = path.is_file() and path.suffix.lower() != ".zip"
        if not (files := [path.name] if is_one_tree else parcels.tree_files()):
            raise UsageError(f"{path.name} holds no TreeIndex file and no TRM4 store.")
        pipeline.report("import", path.name, 0, len(files))
        for _, result in read_ahead(
            _prepared(pipeline, parcels, files, request), _written, _AT_ONCE
        ):
            results.append(result)
            pipeline.report("import", path.name, len(results), len(files))
        if request.vectors and not request.dry_run:
            results = _enrich(pipeline, results)
        finished = True
    return _report(results, request, finished)


def _prepared(
    pipeline: Pipeline, parcels: Parcels, files: Sequence[str], request: ImportRequest
) -> Iterator[_Task]:
    for file in files:
        try:
            parcel = parcels.read(file)
            if request.dry_run:
                prepared = storing.rehearse(
                    pipeline, parcels.bundle, parcel, replace=request.replace
                )
            else:
                prepared = storing.prepare(
                    pipeline, parcels.bundle, parcel, replace=request.replace
                )
            yield _outcome(parcel, prepared), prepared.write
        except FILE_ERRORS as error:
            yield Imported(file=file, state="failed", error=explained(error)), lambda: None


def _written(task: _Task) -> Imported:
    outcome, write = task
    try:
        write()
    except FILE_ERRORS as error:
        return outcome.model_copy(update={"state": "failed", "error": explained(error)})
    return outcome


def _outcome(parcel: Parcel, prepared: storing.Prepared) -> Imported:
    return Imported(
        file=parcel.file,
        state=prepared.state,
        id=parcel.video_id,
        name=parcel.tree.name,
        format=parcel.tree.format,
        nodes=len(parcel.nodes),
        frames=len(parcel.framed) - prepared.frames_missing,
        frames_missing=prepared.frames_missing,
        has_subtitles=parcel.has_subtitle_file,
        questions=len(parcel.questions or ()),
        notes=tuple(parcel.notes),
    )


def _enrich(pipeline: Pipeline, results: Sequence[Imported]) -> list[Imported]:
    """Run the stages, the cheapest first, so that search is useful soonest."""
    ids = dict.fromkeys(result.id for result in results if result.id and not result.error)
    jobs, first = list(map(pipeline.job, ids)), (VectorStage, EntityStage)
    rest = [kind for kind in STAGES if kind not in (*first, SpeechStage, CardStage)]
    pipeline.run(jobs, pipeline.stages([*first, *rest]))
    errors = {job.id: {"state": "failed", "error": job.error} for job in jobs if job.error}
    return [result.model_copy(update=errors.get(result.id or "")) for result in results]


def _report(results: Sequence[Imported], request: ImportRequest, finished: bool) -> ImportReport:
    stored = [result for result in results if result.format == "trm4"]
    loaded = len({result.id for result in results if not result.error})
    silent = tuple(str(result.name) for result in stored if not result.has_subtitles)
    unasked = tuple(str(result.name) for result in stored if not result.questions)
    failed, unframed = sum(bool(r.error) for r in results), sum(r.frames_missing for r in stored)
    allowed, expected = request.allow_missing_subtitles, request.expect_videos
    problems = [
        (not finished, "It was stopped before its end."),
        (failed, f"Trees that did not load: {failed}."),
        (expected not in (None, loaded), f"Videos expected: {expected}. Loaded: {loaded}."),
        (unframed, f"Frames missing: {unframed:,}."),
        (len(silent) > allowed, f"Videos without subtitles: {len(silent)}. Allowed: {allowed}."),
        (unasked, f"Videos without questions: {len(unasked)}."),
    ]
    return ImportReport(
        videos=tuple(results),
        trees_loaded=loaded,
        frames_missing=sum(result.frames_missing for result in results),
        subtitles_missing=silent,
        questions_missing=unasked,
        problems=tuple(text for is_so, text in problems if is_so),
        accepted=not any(is_so for is_so, _ in problems),
        finished=finished,
    )
