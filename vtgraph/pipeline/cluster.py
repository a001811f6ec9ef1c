"""`add` over a Dask cluster: a task for each video, each running the stages on the same Neo4j.

Nothing is handed between tasks. When a worker dies, Dask runs its task again, which resumes.
"""

import math
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import Any

from vtgraph.errors import UsageError, VtgraphError
from vtgraph.models.meter import Meter, Spending
from vtgraph.models.registry import Registry
from vtgraph.models.roles import Models
from vtgraph.pipeline.add import AddResult, add
from vtgraph.pipeline.intake import KnownFiles, sources_to_add
from vtgraph.pipeline.runner import Pipeline
from vtgraph.progress import Cancelled, Progress, Reporter
from vtgraph.stages.base import Policy
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Address, Graph

_PATIENCE_SECONDS = 30
_registries: dict[str, Registry] = {}
"""The models that this worker has loaded, under the id of its latest run."""
_registries_lock = Lock()


@dataclass(frozen=True)
class _Run:
    id: str
    address: Address
    frames: tuple[str, str | None]
    models: Models
    policy: Policy
    tags: list[str]
    recorded: date | None


def add_on_cluster(
    pipeline: Pipeline, paths: Sequence[Path], tags: list[str], recorded: date | None
) -> list[AddResult]:
    """Add the files on the workers, and return their results. It waits for them all."""
    policy, address = pipeline.policy, str(pipeline.policy.settings.cluster)
    sources = sources_to_add(paths, KnownFiles(pipeline.graph), policy)
    place = pipeline.graph.address, (pipeline.frames.root, pipeline.frames.owner)
    run = _Run(secrets.token_hex(8), *place, pipeline.models.own, policy, tags, recorded)
    results = {source.path: AddResult(path=source.path, state="cancelled") for source in sources}
    with _connect(address) as client:
        from distributed import Event as SharedEvent
        from distributed import KilledWorker

        pipeline.frames.mark(mark := f".{run.id}")
        waiting = dict(
            zip(client.map(partial(_add_one, run), list(results), pure=False), results, strict=True)
        )
        try:
            with suppress(Cancelled):
                while waiting:
                    done = len(results) - len(waiting)
                    pipeline.report("cluster", address, done, len(results))
                    time.sleep(0.1)
                    for future in [future for future in waiting if future.done()]:
                        path = waiting.pop(future)
                        try:
                            results[path] = future.result()
                        except KilledWorker:
                            error = "Every worker that took it died. They may need more memory."
                            results[path] = AddResult(path=path, state="failed", error=error)
        finally:
            pipeline.frames.discard([mark])
            if waiting:  # Dask cannot stop a task that is running, so those have to be told
                SharedEvent(run.id, client).set()
    return list(results.values())


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("A cluster needs Dask: run `pip install distributed`.") from None
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise VtgraphError(f"No Dask scheduler answers at {address} ({error}).") from None
    return client


def _add_one(run: _Run, path: Path) -> AddResult:
    from distributed import Event as SharedEvent
    from distributed import Lock as SharedLock
    from distributed import get_client

    client, cancel, asked_at = get_client(), Event(), -math.inf

    def follow(_: Progress) -> None:
        nonlocal asked_at
        if time.monotonic() - asked_at > 1:
            asked_at = time.monotonic()
            if SharedEvent(run.id, client).is_set():
                cancel.set()

    if not (frames := FrameStore(*run.frames)).has(f".{run.id}"):
        raise UsageError(
            f"A worker cannot see the library's frames at {frames.root}. Set frames_url to a "
            "folder or an object store that all the machines share."
        )
    spending = _SharedSpending(partial(client.run_on_scheduler, _change_spent, run.id))
    meter = Meter(run.policy.settings.parsed_budget, cancel, spending)
    graph = Graph(lambda: run.address)
    try:
        models, report = _registry(run), Reporter(follow, cancel)
        locks = lambda name: SharedLock(f"vtgraph {run.address.uri} {name}")  # noqa: E731
        pipeline = Pipeline(graph, frames, models, run.policy, report, locks, meter)
        return add(pipeline, [path], run.tags, run.recorded)[0]
    finally:
        graph.close()


def _registry(run: _Run) -> Registry:
    with _registries_lock:
        if run.id not in _registries:
            _registries.clear()
            _registries[run.id] = Registry(run.models, run.policy.settings.device)
        return _registries[run.id]


class _SharedSpending(Spending):
    """The run's spending, kept by the scheduler. A dead worker's reserve counts as spent."""

    def __init__(self, change: Callable[[float, float], bool]) -> None:
        self._change = change

    def change(self, amount: float, limit: float = math.inf) -> bool:
        return self._change(amount, limit)


def _change_spent(run_id: str, amount: float, limit: float, dask_scheduler: Any = None) -> bool:
    spending: Spending = vars(dask_scheduler).setdefault(f"vtgraph_spending_{run_id}", Spending())
    return spending.change(amount, limit)
