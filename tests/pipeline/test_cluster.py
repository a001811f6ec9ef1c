import os
import signal

import pytest
from distributed import Client, LocalCluster

from tests.standins import snapshot
from vtgraph import Library
from vtgraph.errors import UsageError


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_budget_holds_and_a_killed_worker_loses_nothing(
    folder, models, cluster, talk, transcript, api, hosted, wipe, caplog
):
    files = [talk, *(transcript(f"{n}.srt", f"Otters number {n}.", "Walruses.") for n in range(3))]
    with Library.open(folder, models=models, **hosted) as library:
        library.add(files)
        alone, calls = snapshot(library), len(api.calls)
        for video in library.videos():
            library.remove(video.id)

        api.calls, api.delay = [], 0.2
        results = library.add(files, cluster=cluster.scheduler_address, budget="5 calls")
        assert len(api.calls) == 5 and "paused" in {result.state for result in results}

        with Client(cluster, set_as_default=False) as client:
            victims = list(client.run(os.getpid).values())

        def kill(call):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

        api.script = kill
        results = library.add(files, cluster=cluster.scheduler_address)
        assert not victims and [result.video.state for result in results] == ["complete"] * 4
        assert snapshot(library) == alone
        assert len(api.calls) <= calls + 4  # those that were under way: two events on each worker
    caplog.clear()  # of the scheduler's words on its workers


def test_workers_must_share_the_frame_store(folder, models, cluster, talk, caplog):
    own = Library.open(folder, models=models, frames_url="memory://frames")
    with own, pytest.raises(UsageError, match="cannot see the library's frames"):
        own.add(talk, cluster=cluster.scheduler_address)
    caplog.clear()
