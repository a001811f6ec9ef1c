"""The right to build one video, held by one process at a time and checked by every write."""

import os
import secrets
import socket
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from threading import Event, Thread
from typing import Any, Self

import psutil

from vtgraph.errors import LeaseLostError, ModelError, VtgraphError
from vtgraph.store.graph import Graph, Step, Transaction
from vtgraph.tree.usage import Usage

SECONDS = 30
REMOVED = "The video was removed while it was being added."
SPACE_GUARD = "vectors.guard"


class Lease:
    """A lease on one video. It can be entered more than once, and the last exit releases it."""

    def __init__(
        self,
        graph: Graph,
        video_id: str,
        unstored: Callable[[str], AbstractContextManager[Usage | None]] = lambda _: nullcontext(),
    ) -> None:
        """`unstored` gives the usage of a video that is not yet stored, for its next write."""
        self._unstored, self._holders = unstored, 0
        self._graph = graph
        self.video_id = video_id
        self._owner = f"{_machine()} {os.getpid()} {secrets.token_hex(8)}"
        self._released = Event()

    def acquire(self) -> bool:
        """Take the lease. False if another live process holds it."""
        holder = self._take(dead_owner=None)
        if holder != self._owner and _has_died(holder):
            holder = self._take(dead_owner=holder)
        return holder == self._owner

    def __enter__(self) -> Self:
        self._holders += 1
        if self._holders == 1:
            Thread(target=self._keep_renewing, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._holders -= 1
        if self._holders:
            return
        self._released.set()
        with suppress(VtgraphError):  # the lease expires anyway
            self._graph.run("lease.release", video_id=self.video_id, owner=self._owner)

    def read(self, name: str, /, **parameters: Any) -> list[Any]:
        return self._graph.run(name, video_id=self.video_id, **parameters)

    def write(self, name: str, /, **parameters: Any) -> None:
        self.write_all([(name, parameters)])

    def write_all(self, steps: list[Step]) -> None:
        self.transact(lambda transaction: run_steps(transaction, steps))

    def transact(self, work: Callable[[Transaction], object]) -> None:
        """Run `work` in one transaction that checks the lease. Every query gets `$video_id`."""

        def held(transaction: Transaction) -> None:
            transaction.given["video_id"] = self.video_id
            if not transaction.run("lease.renew", owner=self._owner, seconds=SECONDS):
                raise LeaseLostError("Another process took over the build of this video.")
            work(transaction)
            if usage:
                transaction.run("videos.add_usage", usage=usage.model_dump())

        with self._unstored(self.video_id) as usage:
            self._graph.transact(held)

    def _take(self, dead_owner: str | None) -> str:
        rows = self.read("lease.take", owner=self._owner, seconds=SECONDS, dead_owner=dead_owner)
        if not rows:
            raise LeaseLostError(REMOVED)
        return str(rows[0]["holder"])

    def _keep_renewing(self) -> None:
        while not self._released.wait(SECONDS / 5):
            with suppress(VtgraphError):  # the builder's next write reports it
                self.write_all([])


def run_steps(transaction: Transaction, steps: Iterable[Step]) -> None:
    for step in steps:
        if callable(step):
            step(transaction)
        elif not transaction.run(step[0], **step[1]) and step[0] == SPACE_GUARD:
            raise ModelError(
                "Another process has changed the library's embedding model. Add again."
            )


def _machine() -> str:
    """Identify the host and its process namespace, since containers can share a host's name."""
    namespace = "/proc/self/ns/pid"
    return f"{socket.gethostname()}:{os.stat(namespace).st_ino if psutil.LINUX else 0}"  # noqa: PTH116


def _has_died(owner: str) -> bool:
    machine, pid, _ = owner.rsplit(" ", 2)
    try:
        return machine == _machine() and psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
