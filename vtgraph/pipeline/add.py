"""`add`: record the files, and run the stages over them."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Literal

from vtgraph.errors import FILE_ERRORS, error_message
from vtgraph.pipeline.intake import KnownFiles, sources_to_add, take_in
from vtgraph.pipeline.removal import remove_video
from vtgraph.pipeline.runner import Pipeline
from vtgraph.pipeline.versions import replace_old_versions
from vtgraph.settings import Settings
from vtgraph.sources.files import Source
from vtgraph.stages.job import Job, Pending
from vtgraph.store.videos import list_videos
from vtgraph.tree.cards import Frozen
from vtgraph.tree.chapters import SHORTEST
from vtgraph.tree.nodes import Video
from vtgraph.tree.plan import PRESETS, Plan


class AddResult(Frozen):
    """What became of one file."""

    path: Path
    id: str | None = None
    state: Literal["added", "updated", "unchanged", "failed", "cancelled", "paused"]
    error: str | None = None
    notes: tuple[str, ...] = ()
    pending: tuple[Pending, ...] = ()
    video: Video | None = None
    link: str | None = None
    """The link that it was fetched from. If that failed, `path` is empty."""

    @property
    def name(self) -> str:
        return self.path.name or self.link or str(self.path)


def add(
    pipeline: Pipeline, paths: Sequence[Path], tags: list[str], recorded: date | None
) -> list[AddResult]:
    graph, known = pipeline.graph, KnownFiles(pipeline.graph)
    sources = sources_to_add(paths, known, pipeline.policy)
    pipeline.check_servers()
    outcomes: dict[Source, Job | str] = {}
    jobs: dict[str, Job] = {}
    with pipeline.working():
        # Of two copies of a video, the one with subtitles is indexed. It also goes first, because
        # its speech is searchable soonest.
        for source in sorted(sources, key=lambda s: not (s.sidecars or s.is_subtitles)):
            try:
                job = take_in(pipeline, source, known)
                if set(tags) - set(job.record.tags) or recorded not in (None, job.record.recorded):
                    job.read("videos.label", add=tags, remove=[], recorded=recorded, title=None)
                    job.changed = True
                outcomes[source] = jobs.setdefault(job.id, job)
            except FILE_ERRORS as error:
                outcomes[source] = error_message(error)
        pipeline.run(list(jobs.values()), pipeline.stages())

    for job in jobs.values():
        if job.is_new and job.has_grown:  # no file will ever hold that part again
            remove_video(graph, pipeline.frames, job.id)
            pipeline.frames.release(job.id)
    replace_old_versions(pipeline, jobs)
    videos = {video.id: video for video in list_videos(graph, list(jobs))}
    return [_result(pipeline, source, outcomes.get(source), videos) for source in sources]


def _result(
    pipeline: Pipeline, source: Source, job: Job | str | None, videos: dict[str, Video]
) -> AddResult:
    if not isinstance(job, Job):
        return AddResult(
            path=source.path, state="failed" if job else pipeline.stopped_by, error=job
        )
    is_copy, video = job.source != source, videos.get(job.id)
    notes = [f"It is a copy of {job.source.path}."] if is_copy else _notes(pipeline, job, video)
    done = "unchanged" if is_copy else "added" if job.is_new else "updated" if job.changed else None
    state = "failed" if job.problem else (done or "unchanged") if job.is_finished else None
    return AddResult(
        path=source.path,
        id=job.id,
        state=state or pipeline.stopped_by,
        error=job.problem,
        pending=sorted(job.pending, key=lambda node: (node.start, node.end)),
        notes=notes,
        video=video,
    )


def _notes(pipeline: Pipeline, job: Job, video: Video | None) -> list[str]:
    policy, notes = pipeline.policy, list(job.notes)
    if video and video.plan and not policy.replan:
        notes += islice(_plan_notes(policy.settings, video, video.plan), 1)
    is_done = job.is_finished and not job.problem and policy.reaches("captions")
    if is_done and video and video.state == "frames":
        notes.append("Some of its Cards are stale. Name a model with --vlm to write them again.")
    if pipeline.stopped_by == "paused" and not pipeline.meter.spent.calls:
        notes.append("The budget is less than the most that one call could use.")
    return notes


def _plan_notes(settings: Settings, video: Video, plan: Plan) -> Iterator[str]:
    """Yield the ways in which the video's plan is not the one that it would get now."""
    recorded = plan.model_dump()
    for name, value in settings.named_plan.items():
        if recorded[name] != value:
            has = f"no {name}" if recorded[name] is None else f"{name} {recorded[name]}"
            yield f"Its tree has {has}; add --replan to change it to {value}."
    may_move = not (video.imported or settings.plan.scene_seconds or plan.detail == "full")
    if may_move and plan.scene_seconds and video.duration >= 2 * SHORTEST:
        # `--replan` takes the current options, so those that the video had are named again.
        usual = PRESETS[plan.detail].model_dump() | {"detail": "standard"}
        own = [
            name for name in recorded if name != "scene_seconds" and recorded[name] != usual[name]
        ]
        options = "".join(f" --{name.replace('_', '-')} {recorded[name]}" for name in own)
        yield (
            f"Its scenes are on a grid of {plan.scene_seconds:g} s. `add --replan{options}` makes "
            "them chapters by topic, and keeps its events and their Cards."
        )
