"""`add`: take the files in, then run each pass over all of them, doing only what is missing."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Protocol

from vtgraph.build import captions, frames, speech
from vtgraph.build.intake import known_files, take_in
from vtgraph.build.job import AddResult, AddState, Job, Until, Workshop
from vtgraph.errors import LeaseLostError, MediaError, NotFoundError, UsageError
from vtgraph.media.sources import Source, find_sources
from vtgraph.progress import Cancelled
from vtgraph.store.lease import REMOVED, Lease
from vtgraph.store.videos import list_videos, video_rows
from vtgraph.tree.nodes import Video


class Pass(Protocol):
    def is_pending(self, shop: Workshop, job: Job) -> bool: ...
    def run(self, shop: Workshop, job: Job, lease: Lease) -> None: ...


PASSES: dict[Until, Pass] = {"speech": speech, "frames": frames, "captions": captions}
# These fail one file. Any other error, such as a missing model, would fail every one, and stops.
_FILE_ERRORS = (MediaError, LeaseLostError, NotFoundError, OSError)


def add(
    shop: Workshop, paths: Sequence[Path], tags: list[str], recorded: date | None
) -> list[AddResult]:
    known = known_files(shop.graph)
    sources = find_sources(paths, known)
    _check_request(shop, sources)
    passes = list(PASSES.values())[: list(PASSES).index(shop.request.until) + 1]
    outcomes: dict[Source, Job | str] = {}
    jobs: dict[str, Job] = {}
    with suppress(Cancelled):
        # Of two copies of a video, the one with subtitles is built. It also goes first, because
        # its speech is searchable soonest.
        for source in sorted(sources, key=lambda s: not (s.sidecars or s.is_subtitles)):
            try:
                job = take_in(shop, source, known)
                _label(shop, job, tags, recorded)
                outcomes[source] = jobs.setdefault(job.video_id, job)
            except _FILE_ERRORS as error:
                outcomes[source] = _explained(error)
        for each_pass in passes:
            _run_pass(shop, each_pass, [job for job in jobs.values() if not job.error])

    videos = {video.id: video for video in list_videos(shop.graph, list(jobs))}
    return [_result(shop, s, outcomes.get(s), len(passes), videos) for s in sources]


def _check_request(shop: Workshop, sources: Sequence[Source]) -> None:
    if shop.request.until not in PASSES:
        raise UsageError(f"`until` must be one of {', '.join(PASSES)}.")
    if subtitles := shop.request.subtitles:
        if len(sources) != 1 or sources[0].is_subtitles:
            raise UsageError("--subtitles goes with exactly one video or audio file.")
        if not subtitles.is_file():
            raise UsageError(f"There is no subtitle file at {subtitles}.")


def _label(shop: Workshop, job: Job, tags: list[str], recorded: date | None) -> None:
    _refresh(shop, job)
    if set(tags) - set(job.video["tags"]) or recorded not in (None, job.video["recorded"]):
        shop.graph.run(
            "videos.label", video_id=job.video_id, add=tags, remove=[], recorded=recorded
        )
        job.changed = True


def _run_pass(shop: Workshop, each_pass: Pass, jobs: Sequence[Job]) -> None:
    """A video that another process is building goes to the back of the queue."""
    queue = deque((job, False) for job in jobs)
    while queue:
        job, was_busy = queue.popleft()
        try:
            if was_busy:
                shop.report("wait", job.name)
                time.sleep(0.5 / (len(queue) + 1))
            if not _attempt(shop, each_pass, job):
                queue.append((job, True))
                continue
            job.passes_done += 1
            if was_busy:
                shop.report("wait", job.name, 1, 1)
        except _FILE_ERRORS as error:
            job.error = _explained(error)
            if not video_rows(shop.graph, [job.video_id]):
                job.error = REMOVED
                shop.frames.keep_only(job.video_id, set())  # those saved since


def _attempt(shop: Workshop, each_pass: Pass, job: Job) -> bool:
    """False if the video is leased to someone else."""
    _refresh(shop, job)
    if not each_pass.is_pending(shop, job):
        return True
    if not (lease := Lease(shop.graph, job.video_id)).acquire():
        return False
    with lease:
        _refresh(shop, job)  # the last holder may have done some of it
        job.changed = True
        each_pass.run(shop, job, lease)
    return True


def _refresh(shop: Workshop, job: Job) -> None:
    if not (rows := video_rows(shop.graph, [job.video_id])):
        raise LeaseLostError(REMOVED)
    job.video = rows[0]


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return str(error)


def _result(
    shop: Workshop, source: Source, job: Job | str | None, passes: int, videos: dict[str, Video]
) -> AddResult:
    if not isinstance(job, Job):
        return AddResult(path=source.path, state="failed" if job else "cancelled", error=job)
    is_copy = job.source != source
    state: AddState = "unchanged"
    if job.error:
        state = "failed"
    elif job.passes_done < passes:
        state = "cancelled"
    elif not is_copy and (job.is_new or job.changed):
        state = "added" if job.is_new else "updated"
    notes = [*job.notes, frames.plan_note(shop, job)]
    return AddResult(
        path=source.path,
        id=job.video_id,
        state=state,
        error=job.error,
        notes=(f"It is a copy of {job.source.path}.",) if is_copy else tuple(filter(None, notes)),
        video=videos.get(job.video_id),
    )
