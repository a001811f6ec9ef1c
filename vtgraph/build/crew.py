"""Threads that run event chains across videos, while the caller's thread decodes and embeds."""

import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread

from vtgraph.build.chains import Chains
from vtgraph.build.job import FILE_ERRORS, Job
from vtgraph.build.vectors import embed_pending
from vtgraph.build.workshop import Workshop
from vtgraph.errors import VtgraphError
from vtgraph.progress import Cancelled
from vtgraph.store.lease import Lease
from vtgraph.tree.plan import PlannedNode


@dataclass
class Commission:
    """One video in the crew's hands, which keeps its lease until its last chain has ended."""

    job: Job
    lease: Lease
    chains: Chains
    waiting: list[PlannedNode]
    """Events that have not been handed over yet."""
    total: int
    held: ExitStack
    started: int = 0
    ended: list[BaseException | None] = field(default_factory=list)
    tended: int = 0


class Crew:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        self._queue: SimpleQueue[tuple[Commission, PlannedNode] | None] = SimpleQueue()
        self._threads = 0
        self._open: list[Commission] = []

    def take(self, job: Job, lease: Lease) -> Commission:
        # Enough videos to keep every thread busy, and no more: each holds a lease.
        self.finish(leaving=2 * self._shop.settings.concurrency)
        nodes = [PlannedNode(**row) for row in lease.read("build.outline")]
        events = [node for node in nodes if node.level == 2]
        chains = Chains(self._shop, job, lease, events)
        held = ExitStack()
        held.enter_context(lease)
        job.with_crew = True
        self._open.append(commission := Commission(job, lease, chains, events, len(events), held))
        return commission

    def start(self, commission: Commission, before: float) -> None:
        """Start the events that end by this time, whose frames have all been seen."""
        while commission.waiting and commission.waiting[0].end <= before:
            commission.started += 1
            self._queue.put((commission, commission.waiting.pop(0)))
            if self._threads < self._shop.settings.concurrency:
                self._threads += 1
                Thread(target=self._work, daemon=True).start()
        self.tend()

    def tend(self) -> None:
        """Give new Cards their vectors, and let go of the videos that are done."""
        self._shop.meter.check()
        for commission in list(self._open):
            job, ended = commission.job, list(commission.ended)
            is_over = len(ended) == commission.started and (job.error or not commission.waiting)
            try:
                for error in filter(None, ended):
                    raise error
                if not job.error and (is_over or len(ended) > commission.tended):
                    commission.tended = len(ended)
                    self._embed(commission, whole_batches=not is_over)
            except FILE_ERRORS as error:
                self._shop.fail(job, error)
            if is_over:
                job.with_crew = False
                self._open.remove(commission)
                commission.held.close()

    def finish(self, leaving: int = 0) -> None:
        while len(self._open) > leaving:
            first = self._open[0]
            self._shop.report("cards", first.job.name, len(first.ended), first.total)
            time.sleep(0.05)
            self.tend()

    def dismiss(self, *, wait: bool) -> None:
        """Start no more calls. With `wait`, store the replies that are on their way first."""
        self._shop.meter.halt(Cancelled())
        try:
            while wait and any(len(c.ended) < c.started for c in self._open):
                time.sleep(0.05)
            with suppress(Cancelled, VtgraphError):  # a hosted embedder is halted too
                for commission in self._open if wait else ():
                    self._embed(commission, whole_batches=False)
        finally:
            for _ in range(self._threads):
                self._queue.put(None)
            for commission in self._open:
                commission.held.close()

    def _work(self) -> None:
        tasks: Iterable[tuple[Commission, PlannedNode]] = iter(self._queue.get, None)
        for commission, event in tasks:
            outcome = None
            try:
                self._shop.meter.check()
                if not commission.job.error:
                    with self._shop.meter.charging(commission.job.video_id):
                        commission.chains.run(event)
            except BaseException as error:
                outcome = error
                if not isinstance(error, FILE_ERRORS):
                    self._shop.meter.halt(error)
            commission.ended.append(outcome)

    def _embed(self, commission: Commission, *, whole_batches: bool) -> None:
        with self._shop.meter.charging(commission.job.video_id):
            embed_pending(self._shop, commission.lease, whole_batches=whole_batches)
