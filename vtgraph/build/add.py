"""`add`: take the files in, then run each pass over all of them, doing only what is missing."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Protocol, get_args

from vtgraph.build import frames, knowledge, sounds, speech
from vtgraph.build.captions import Captions
from vtgraph.build.crew import Crew
from vtgraph.build.intake import known_files, take_in
from vtgraph.build.job import FILE_ERRORS, AddResult, AddState, Job, Pending, Until, explained
from vtgraph.build.spaces import named_model
from vtgraph.build.workshop import Workshop
from vtgraph.errors import LeaseLostError, StoreError, UsageError
from vtgraph.media.sources import Source, find_sources
from vtgraph.models.meter import BudgetSpent
from vtgraph.progress import Cancelled
from vtgraph.store import schema
from vtgraph.store.lease import REMOVED, Lease
from vtgraph.store.videos import list_videos, video_rows
from vtgraph.text import clock
from vtgraph.tree.nodes import Video


class Pass(Protocol):
    def is_pending(self, shop: Workshop, job: Job) -> bool: ...
    def run(self, shop: Workshop, job: Job, lease: Lease) -> None: ...


def add(
    shop: Workshop, paths: Sequence[Path], tags: list[str], recorded: date | None
) -> list[AddResult]:
    known = known_files(shop.graph)
    sources = find_sources(paths, known)
    _check_request(shop, sources)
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
    with suppress(Cancelled), shop.meter.charging(None), _dismissing(shop, crew):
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
            for each_pass in group:
                _run_pass(shop, crew, each_pass, [job for job in jobs.values() if not job.error])
            crew.finish()

    videos = {video.id: video for video in list_videos(shop.graph, list(jobs))}
    return [_result(shop, s, outcomes.get(s), len(passes + last_passes), videos) for s in sources]


@contextmanager
def _dismissing(shop: Workshop, crew: Crew) -> Iterator[None]:
    """However the work ends, keep what was paid for. Only Ctrl-C does not wait for replies."""
    wait = True
    try:
        yield
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        crew.dismiss(wait=wait)
        with suppress(StoreError):
            for video_id in shop.meter.videos_unstored():
                for name, parameters in shop.usage_steps(video_id):
                    shop.graph.run(name, video_id=video_id, **parameters)


def _change_embedders(shop: Workshop, jobs: Iterable[Job]) -> None:
    """A newly named model makes the whole library's vectors again, even with nothing to add."""
    ready = schema.space_models(shop.graph)
    for space, recorded in schema.space_models(shop.graph, ready_only=False).items():
        named = named_model(space, shop.settings, shop.shelf.given)
        if space not in ready or named not in (None, recorded[:2]):
            getattr(shop, f"{space}_embedder")
            for job in jobs:
                job.changed = True


def _check_request(shop: Workshop, sources: Sequence[Source]) -> None:
    if shop.request.until not in get_args(Until):
        raise UsageError(f"`until` must be one of {', '.join(get_args(Until))}.")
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


def _run_pass(shop: Workshop, crew: Crew, each_pass: Pass, jobs: Sequence[Job]) -> None:
    """A video that another process is building goes to the back of the queue."""
    queue = deque((job, False) for job in jobs)
    while queue:
        job, was_busy = queue.popleft()
        crew.tend()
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
        except FILE_ERRORS as error:
            shop.fail(job, error)


def _attempt(shop: Workshop, each_pass: Pass, job: Job) -> bool:
    """False if the video is leased to someone else."""
    _refresh(shop, job)
    if not each_pass.is_pending(shop, job):
        return True
    if not (lease := shop.lease(job.video_id)).acquire():
        return False
    with lease, shop.meter.charging(job.video_id):
        _refresh(shop, job)  # the last holder may have done some of it
        job.changed = True
        each_pass.run(shop, job, lease)
    return True


def _refresh(shop: Workshop, job: Job) -> None:
    if not (rows := video_rows(shop.graph, [job.video_id])):
        raise LeaseLostError(REMOVED)
    job.video = rows[0]


def _result(
    shop: Workshop, source: Source, job: Job | str | None, passes: int, videos: dict[str, Video]
) -> AddResult:
    stopped: AddState = "paused" if isinstance(shop.meter.halted_by, BudgetSpent) else "cancelled"
    if not isinstance(job, Job):
        return AddResult(path=source.path, state="failed" if job else stopped, error=job)
    pending = sorted(job.pending, key=lambda node: (node.start, node.end))
    error = job.error or (pending and _pending_message(pending)) or None
    is_copy = job.source != source
    state: AddState = "unchanged"
    if error:
        state = "failed"
    elif job.passes_done < passes or job.with_crew:
        state = stopped
    elif not is_copy and (job.is_new or job.changed):
        state = "added" if job.is_new else "updated"
    notes = [*job.notes, frames.plan_note(shop, job)]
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


def _pending_message(pending: Sequence[Pending]) -> str:
    named = [f"{clock(node.start)}-{clock(node.end)} ({node.reason})" for node in pending[:5]]
    more = f" and {len(pending) - 5} more" if pending[5:] else ""
    return f"These have no new Card yet: {'; '.join(named)}{more}. Add it again to retry them."
