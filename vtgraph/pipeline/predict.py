"""What `add` would take, from the stages' own `due` and `cost`. Nothing is paid for or stored."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from vtgraph.errors import FILE_ERRORS, error_message
from vtgraph.models.local import hub
from vtgraph.models.registry import Registry
from vtgraph.models.roles import Models
from vtgraph.pipeline.intake import KnownFiles, describe, identify, sources_to_add
from vtgraph.pipeline.runner import Pipeline
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.sources.files import Source, check_name, digest
from vtgraph.stages.base import Cost
from vtgraph.stages.job import VideoView
from vtgraph.store import jars
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import NoGraph
from vtgraph.store.records import VideoRecord
from vtgraph.store.videos import file_stamp, other_names, video_records
from vtgraph.tree.cards import Frozen
from vtgraph.tree.ids import VIDEO_ID_LENGTH
from vtgraph.tree.usage import Usage

_LOAD_SECONDS = 5


class Forecast(Frozen):
    """About how long an `add` will take, and what it will download."""

    files: int
    """How many files have work left."""
    media_seconds: float
    work_seconds: float
    downloads: dict[str, int | None]
    """Megabytes by name, where known. Whisper is fetched only if a voice is heard."""
    stages: dict[str, float] = Field(default_factory=dict)
    """The seconds of each stage that has work, apart from loading models."""


class Estimate(Frozen):
    """What adding one file would ask of hosted models."""

    path: Path
    usage: Usage = Usage()
    error: str | None = None
    stages: dict[str, Usage] = Field(default_factory=dict)
    """The usage of each stage that has work."""


class _Prediction(NamedTuple):
    path: Path
    costs: dict[str, Cost]
    duration: float = 0
    error: str | None = None


def forecast(pipeline: Pipeline, paths: Sequence[Path]) -> Forecast:
    """Return a quick forecast, for which no file is hashed or decoded."""
    due = [each for each in _predict(pipeline, paths, is_guess=True) if each.costs]
    # A guess at the speed, made without importing PyTorch, which alone takes seconds.
    speed = (min(os.process_cpu_count() or 2, 16) / 2) ** 0.6
    speed *= 4 if pipeline.policy.settings.device != "cpu" and shutil.which("nvidia-smi") else 1
    seconds: Counter[str] = Counter()
    for each in due:
        seconds.update({name: cost.seconds / speed for name, cost in each.costs.items()})
    used = (model for each in due for cost in each.costs.values() for model in cost.models)
    local = dict.fromkeys(model for model in used if model.is_local)
    return Forecast(
        files=len(due),
        media_seconds=sum(each.duration for each in due),
        work_seconds=seconds.total() + _LOAD_SECONDS * len(local),
        downloads={m.name: hub.MEGABYTES.get(m.name) for m in local if m.must_download},
        stages=seconds,
    )


def forecast_first_add(paths: Sequence[Path], settings: Settings, **request: Any) -> Forecast:
    """Return the forecast for a library that does not exist yet, before Neo4j is fetched."""
    empty = NoGraph(), FrameStore(""), Registry(Models(), settings.device)
    found = forecast(Pipeline.create(*empty, settings, Reporter(), nullcontext, **request), paths)
    if settings.neo4j_uri or not (missing := jars.missing()):
        return found
    downloads = {"Neo4j": sum(jar.size for jar in missing) // 10**6, **found.downloads}
    return found.model_copy(update={"downloads": downloads})


def estimate(pipeline: Pipeline, paths: Sequence[Path]) -> list[Estimate]:
    """Return each file's hosted usage. If any model is hosted, the files are decoded to tell."""
    is_guess = not any(model.is_hosted for model in pipeline.policy.models.values())
    estimates = []
    for path, costs, _, error in _predict(pipeline, paths, is_guess=is_guess):
        stages = {name: cost.usage for name, cost in costs.items()}
        usage = sum(stages.values(), Usage())
        estimates.append(Estimate(path=path, usage=usage, error=error, stages=stages))
    return estimates


def _predict(pipeline: Pipeline, paths: Sequence[Path], *, is_guess: bool) -> Iterator[_Prediction]:
    known, stages, seen = KnownFiles(pipeline.graph), pipeline.stages(), set[str]()
    text_model, is_text_model_used = pipeline.policy.models["text"], False
    for source in sources_to_add(paths, known, pipeline.policy):
        costs: dict[str, Cost] = {}
        try:
            video = _view(pipeline, source, known, is_guess=is_guess)
            for stage in stages if video.id not in seen else ():
                if work := stage.due(video):
                    costs[stage.name] = stage.cost(work, video)
                    if text_model in costs[stage.name].models and not is_text_model_used:
                        costs[stage.name] += pipeline.embedders.first_use_cost()
                        is_text_model_used = True
            seen.add(video.id)
            yield _Prediction(source.path, costs, video.record.duration)
        except FILE_ERRORS as error:
            yield _Prediction(source.path, {}, error=error_message(error))


def _view(pipeline: Pipeline, source: Source, known: KnownFiles, *, is_guess: bool) -> VideoView:
    """Return the file's video as it is stored, or as it would be when first recorded."""
    graph, policy, path = pipeline.graph, pipeline.policy, source.path
    check_name(path)
    if video_id := not source.problem and known.video_at(path, file_stamp(path)):
        return VideoView(graph, video_id, source, file_stamp(path), pipeline.report, is_guess)
    first, stamp = describe(source, policy.settings.encoding), file_stamp(path)
    if is_guess:
        names = sorted(other_names(path.name))
        found = graph.run("videos.guess", size=stamp[0], modified_ns=stamp[1], names=names)
        video_id = policy.attach_to or next((row["id"] for row in found), str(path))
    else:
        content_id = digest([path])[:VIDEO_ID_LENGTH]
        video_id = identify(graph, source, content_id, first["duration"], policy.attach_to).video_id
    video = VideoView(graph, video_id, source, stamp, pipeline.report, is_guess)
    new = VideoRecord(id=video_id, name=path.name, state="new", **first)
    stored = next(iter(video_records(graph, [video_id])), new)
    video.record = stored.model_copy(update={"has_audio": first["has_audio"]})
    return video
