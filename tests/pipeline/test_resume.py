import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests import footage
from tests.standins import snapshot, stand_ins, work
from vtgraph import Library
from vtgraph.store import lease

KILL_ITSELF = """
import os, signal, sys
from tests.standins import stand_ins
from vtgraph import Library

def die(progress):
    if progress.stage == sys.argv[3] and progress.done:
        os.kill(os.getpid(), signal.SIGKILL)

Library.open(sys.argv[1], models=stand_ins()).add(sys.argv[2], detail="full", progress=die)
"""


@pytest.fixture
def videos(talk):
    footage.write_audio(talk.with_name("radio.wav"), 700)
    return talk.parent


@pytest.fixture
def clean_run(folder, videos):
    with Library.open(folder, models=(models := stand_ins())) as library:
        library.add(videos, detail="full")
        outcome = snapshot(library), work(models)
        for video in library.videos():
            library.remove(video.id)
        library.cypher("MATCH (space:VectorSpace) DELETE space")
    return outcome


def test_cancelling_at_any_step_wastes_no_work(clean_run, library, models, videos):
    runs, results = 0, []
    while not results or any(result.state == "cancelled" for result in results):
        runs += 1
        cancel, done = Event(), work(models)

        def stop_after_some_work(progress, cancel=cancel, done=done):
            if work(models) != done:
                cancel.set()

        results = library.add(videos, detail="full", progress=stop_after_some_work, cancel=cancel)
    assert runs > 15
    assert (snapshot(library), work(models)) == clean_run


def test_after_kill_9_the_next_run_finishes_without_waiting(clean_run, library, models, videos):
    for stage in ("listen", "scan", "frames", "captions"):
        killed = subprocess.run([sys.executable, "-c", KILL_ITSELF, library.folder, videos, stage])
        assert killed.returncode == -signal.SIGKILL
    stages = set()
    library.add(videos, progress=lambda progress: stages.add(progress.stage))
    assert stages == {"vectors", "captions", "cards", "titles", "entities"}
    assert snapshot(library) == clean_run[0]
    assert models.captioner.work == clean_run[1]["captioner"] - 8


def test_ctrl_c_releases_the_video(library, talk):
    def interrupt(progress):
        if progress.stage == "captions":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.add(talk, progress=interrupt)
    assert "lease_owner" not in repr(snapshot(library))


def test_two_builders_never_pay_twice(clean_run, library, models, videos):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: library.add(videos, detail="full"), range(3)))
    assert {result.error for results in runs for result in results} == {None}
    assert (snapshot(library), work(models)) == clean_run


def test_a_video_removed_during_its_build_stays_removed(library, talk):
    def remove(progress):
        if progress.stage == "frames" and not progress.done:
            library.remove(talk)

    (result,) = library.add(talk, progress=remove)
    assert result.error == lease.REMOVED
    assert library.cypher("MATCH (n:Video|L1|L2|L3|Passage|Transcript|SourceFile) RETURN n") == []
    assert list(library.folder.glob("frames/*/*")) == []


def test_a_lease_is_renewed_while_held_and_runs_out_when_not(library, graph, talk, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 1)
    (result,) = library.add(talk, until="speech")
    first, second = lease.Lease(graph, result.id), lease.Lease(graph, result.id)
    assert first.acquire()
    with first:
        time.sleep(1.5)
        assert not second.acquire()
    assert second.acquire()
    time.sleep(1.2)
    assert first.acquire()
    with pytest.raises(lease.LeaseLostError):
        second.write_all([])
