"""`add`: take the files in, then run each pass over all of them, doing only what is missing."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import get_args

from vtgraph.build import frames, knowledge, sounds, speech
from vtgraph.build.captions import Captions
from vtgraph.build.crew import Crew
from vtgraph.build.embedders import named_model
from vtgraph.build.intake import KnownFiles, take_in
from vtgraph.build.job import FILE_ERRORS, AddResult, AddState, Job, Until, pending_message
from vtgraph.build.passes import Pass, refresh, run_passes, stopped_state, working
from vtgraph.build.planning import plan_note
from vtgraph.build.removal import remove_video
from vtgraph.build.workshop import Workshop
from vtgraph.errors import UsageError, explained
from vtgraph.media.sources import Source, find_sources
from vtgraph.store import spaces
from vtgraph.store.videos import list_videos
from vtgraph.tree.nodes import Video


def add(
    shop: Workshop, paths: Sequence[Path], tags: list[str], recorded: date | None
) -> list[AddResult]:
    known = KnownFiles(shop.graph)
    sources = find_sources(paths, known)
    check_request(shop, sources)
    crew = Crew(shop)
    passes: list[Pass] = [speech, frames, Captions(crew)]
    passes = passes[: get_args(Until).index(shop.request.until) + 1]
    if shop.vlm and shop.request.until == "captions":
        passes.remove(frames)
    # These need every event's Card.
    last_passes: list[Pass] = [sounds, knowledge] if shop.request.until == "captions" else []
    shop.shelf.check_servers(shop.settings)

    outcomes: dict[Source, Job | str] = {}
    jobs: dict[str, Job] = {}
    with working(shop, crew):
        # Of two copies of a video, the one with subtitles is built. It also goes first, because
        # its speech is searchable soonest.
        for source in sorted(sources, key=lambda s: not (s.sidecars or s.is_subtitles)):
            try:
                job = take_in(shop, source, known)
                _label(shop, job, tags, recorded)
                outcomes[source] = jobs.setdefault(job.video_id, job)
            except FILE_ERRORS as error:
                outcomes[source] = explained(error)
        _change_embedders(shop, jobs.values())
        for group in (passes, last_passes):
            run_passes(shop, crew, group, list(jobs.values()))

    for job in jobs.values():
        if job.is_new and job.has_grown:  # no file will ever hold that part again
            remove_video(shop.graph, shop.frames, job.video_id)
            shop.frames.release(job.video_id)
    videos = {video.id: video for video in list_videos(shop.graph, list(jobs))}
    return [_result(shop, s, outcomes.get(s), len(passes + last_passes), videos) for s in sources]


def _change_embedders(shop: Workshop, jobs: Iterable[Job]) -> None:
    """A newly named model makes the whole library's vectors again, even with nothing to add."""
    ready = spaces.space_models(shop.graph)
    for space, recorded in spaces.space_models(shop.graph, ready_only=False).items():
        named = named_model(space, shop.settings, shop.shelf.given)
        if space not in ready or named not in (None, recorded[:2]):
            getattr(shop, f"{space}_embedder")
            for job in jobs:
                job.changed = True


def check_request(shop: Workshop, sources: Sequence[Source]) -> None:
    if shop.request.until not in get_args(Until):
        raise UsageError(f"`until` must be one of {', '.join(get_args(Until))}.")
    if shop.request.attach_to and (len(sources) != 1 or sources[0].is_subtitles):
        raise UsageError("--attach-to goes with exactly one video or audio file.")
    if subtitles := shop.request.subtitles:
        if len(sources) != 1 or sources[0].is_subtitles:
            raise UsageError("--subtitles goes with exactly one video or audio file.")
        if not subtitles.is_file():
            raise UsageError(f"There is no subtitle file at {subtitles}.")


def _label(shop: Workshop, job: Job, tags: list[str], recorded: date | None) -> None:
    refresh(shop, job)
    if set(tags) - set(job.video["tags"]) or recorded not in (None, job.video["recorded"]):
        shop.graph.run(
            "videos.label", video_id=job.video_id, add=tags, remove=[], recorded=recorded
        )
        job.changed = True


def _result(
    shop: Workshop, source: Source, job: Job | str | None, passes: int, videos: dict[str, Video]
) -> AddResult:
    stopped: AddState = stopped_state(shop)
    if not isinstance(job, Job):
        return AddResult(path=source.path, state="failed" if job else stopped, error=job)
    pending = sorted(job.pending, key=lambda node: (node.start, node.end))
    error = job.error or (f"{pending_message(pending)} Add it again to retry." if pending else None)
    is_copy = job.source != source
    state: AddState = "unchanged"
    if error:
        state = "failed"
    elif job.passes_done < passes or job.with_crew:
        state = stopped
    elif not is_copy and (job.is_new or job.changed):
        state = "added" if job.is_new else "updated"
    notes = [*job.notes, plan_note(shop, job)]
    video = videos.get(job.video_id)
    finished = state in ("added", "updated", "unchanged") and shop.request.until == "captions"
    if finished and video and video.state == "frames":
        notes.append("Some of its Cards are stale. Name a model with --vlm to write them again.")
    if state == "paused" and not shop.meter.spent.calls:
        notes.append("The budget is less than the most that one call could use.")
    return AddResult(
        path=source.path,
        id=job.video_id,
        state=state,
        error=error,
        pending=tuple(pending),
        notes=(f"It is a copy of {job.source.path}.",) if is_copy else tuple(filter(None, notes)),
        video=video,
    )
