"""The loop of `add`, `repair` and `import`: each pass over every video, where it is pending."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, Protocol

from vtgraph.build.crew import Crew
from vtgraph.build.job import FILE_ERRORS, Job
from vtgraph.build.workshop import Workshop, store_usage
from vtgraph.errors import LeaseLostError, StoreError
from vtgraph.models.meter import BudgetSpent
from vtgraph.progress import Cancelled
from vtgraph.store.lease import REMOVED, Lease
from vtgraph.store.videos import video_rows


class Pass(Protocol):
    def is_pending(self, shop: Workshop, job: Job) -> bool: ...
    def run(self, shop: Workshop, job: Job, lease: Lease) -> None: ...


@contextmanager
def working(shop: Workshop, crew: Crew) -> Iterator[None]:
    """However the work ends, keep what was paid for. Only Ctrl-C does not wait for replies."""
    wait = True
    try:
        with suppress(Cancelled), shop.meter.charging(None), shop.shelf.building():
            yield
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        crew.dismiss(wait=wait)
        with suppress(StoreError):
            store_usage(shop.graph, shop.meter)


def stopped_state(shop: Workshop) -> Literal["paused", "cancelled"]:
    return "paused" if isinstance(shop.meter.halted_by, BudgetSpent) else "cancelled"


def run_passes(shop: Workshop, crew: Crew, passes: Sequence[Pass], jobs: Sequence[Job]) -> None:
    for each_pass in passes:
        _run_pass(shop, crew, each_pass, [job for job in jobs if not job.error])
    crew.finish()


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
    refresh(shop, job)
    if not each_pass.is_pending(shop, job):
        return True
    if not (lease := shop.lease(job.video_id)).acquire():
        return False
    with lease, shop.meter.charging(job.video_id):
        refresh(shop, job)  # the last holder may have done some of it
        job.changed = True
        each_pass.run(shop, job, lease)
    return True


def refresh(shop: Workshop, job: Job) -> None:
    if not (rows := video_rows(shop.graph, [job.video_id])):
        raise LeaseLostError(REMOVED)
    job.video = rows[0]
