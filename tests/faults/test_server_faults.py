"""Neo4j dies, or its disk fills, in the middle of a command. The next run has to mend all."""

import random
import socket
import subprocess
import warnings
from contextlib import contextmanager, suppress
from itertools import count

import neo4j
import psutil
import pytest

from tests.standins import snapshot
from vtgraph import Library
from vtgraph.doctor import examine
from vtgraph.errors import DamageWarning, StoreError
from vtgraph.keeper.control import stop_library
from vtgraph.store import server
from vtgraph.store.server import LocalServer


def processes_of(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] * any(str(folder) in word for word in process.cmdline())
    return found


def check_one_sentence(printed):
    errors = [line for line in printed.err.splitlines() if line.startswith(("Error", "failed"))]
    assert len(errors) <= 1 and "Traceback" not in printed.err
    assert all(len(line) < 400 and "org.neo4j" not in line for line in errors), errors
    return "".join(errors)


@contextmanager
def striking(fault, at):
    """Just after that query has been sent, and before its result is read or committed."""
    queries = count(1)

    def watched(run):
        def watching(*arguments, **parameters):
            result = run(*arguments, **parameters)
            if next(queries) == at:
                fault()
            return result

        return watching

    with pytest.MonkeyPatch.context() as patch:
        for kind in (neo4j.Transaction, neo4j.Session):
            patch.setattr(kind, "run", watched(kind.run))
        yield
    assert next(queries) > at


def test_neo4j_dies_during_each_command(
    vtgraph, library, models, managed_folder, talk, transcript, tmp_path, request
):
    chance = random.Random(seed := request.config.getoption("--fault-seed"))
    lone = transcript("lone.srt", "Ann Lee saw the penguins.", "Then Ann Lee met Bob Hill.")
    library.add([talk, lone])
    both = snapshot(library)
    library.backup(backup := tmp_path / "both.zip")
    library.remove(lone)
    one = snapshot(library)

    def kill():
        LocalServer(managed_folder).process().kill()

    def stop():
        stop_library(managed_folder)

    with Library.open(managed_folder, models=models) as own:
        for damage, command, queries, expected in (
            ("RETURN 1", ["add", talk, lone], 150, both),
            ("MATCH (f:L3) WHERE f.start > 50 DETACH DELETE f", ["repair"], 80, both),
            ("RETURN 1", ["remove", "lone.srt"], 18, one),
            ("MATCH (l:VtgraphLibrary) SET l.format = 1", ["list"], 22, one),
            ("RETURN 1", ["db", "restore", backup, "--overwrite"], 25, both),
        ):
            if command == ["repair"] and not seed:  # the slowest, and it has the stages of `add`
                continue
            own.cypher(damage)
            with striking(chance.choice([kill, kill, stop]), chance.randrange(8, queries)):
                printed = vtgraph("--library", managed_folder, *command, status=None)
            if check_one_sentence(printed):
                vtgraph("--library", managed_folder, *command)
            assert snapshot(own) == expected, command
        assert own.issues() == [] and own.search("penguins huddle")[0].video == "talk.mp4"
    stop()
    assert processes_of(managed_folder) == []


def test_a_restore_never_repeats_a_write_that_may_have_happened(library, talk, tmp_path):
    library.add(talk)
    library.backup(backup := tmp_path / "backup.zip")
    before, run = snapshot(library), neo4j.Transaction.run

    def confirmation_is_lost(transaction, query, parameters):
        result = run(transaction, query, parameters)
        if parameters.get("type") == "NEXT":
            transaction.commit()
            raise neo4j.exceptions.IncompleteCommit
        return result

    with pytest.MonkeyPatch.context() as patch, pytest.raises(StoreError, match="command again"):
        patch.setattr(neo4j.Transaction, "run", confirmation_is_lost)
        Library.restore(backup, library.folder, overwrite=True)
    Library.restore(backup, library.folder)
    assert snapshot(library) == before


def test_your_own_server_is_waited_for_once_it_has_answered(library, monkeypatch):
    begin, attempts = neo4j.Session.begin_transaction, count(1)

    def restarting(session):
        if next(attempts) < 5:
            raise neo4j.exceptions.ServiceUnavailable("It is restarting.")
        return begin(session)

    monkeypatch.setattr(neo4j.Session, "begin_transaction", restarting)
    assert library.videos() == []


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=200m tmpfs {disk}"
    if not psutil.LINUX or subprocess.run(mount.split(), capture_output=True).returncode:
        pytest.skip("only root can make a small disk")
    yield disk
    stop_library(disk / "library")
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills_up(vtgraph, library, models, small_disk, talk, request):
    library.add(talk)
    folder, filler = small_disk / "library", small_disk / "filler"

    def fill():
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while file.write(bytes(1 << 20)):
                pass

    chance = random.Random(request.config.getoption("--fault-seed"))
    vtgraph("--library", folder, "db", "start")
    with striking(fill, chance.randrange(8, 100)):
        printed = vtgraph("--library", folder, "add", talk, status=1)
    assert "No space left" in check_one_sentence(printed)
    filler.unlink()
    vtgraph("--library", folder, "add", talk)
    with Library.open(folder, models=models) as own:
        assert snapshot(own) == snapshot(library) and own.issues() == []


def test_a_port_is_taken_just_before_neo4j_opens_it(graph, managed_folder, monkeypatch):
    local, taken, write = LocalServer(managed_folder), [], server.write_private

    def write_and_take(path, text):
        write(path, text)
        if path.name == "neo4j.conf" and not taken:
            taken.append(socket.create_server(("127.0.0.1", local.port("http"))))

    monkeypatch.setattr(server, "write_private", write_and_take)
    try:
        with local.start().driver() as driver, taken[0]:
            assert local.port("http") != taken[0].getsockname()[1]
            assert driver.execute_query("RETURN 1").records
    finally:
        local.stop()


def test_a_damaged_transaction_log_is_passed_over_and_told_of(managed_folder):
    with Library.open(managed_folder) as own:
        own.cypher("CREATE (:Mine)")
        (java := LocalServer(managed_folder).process()).kill()
        java.wait()
        log = max(managed_folder.glob("neo4j/data/transactions/neo4j/neostore.transaction.db.*"))
        log.write_bytes(log.read_bytes().rstrip(b"\0") + random.Random(0).randbytes(5000))
        with pytest.warns(DamageWarning, match="last changes may be lost"):
            own.videos()
    with warnings.catch_warnings(action="error", category=DamageWarning):
        Library.open(managed_folder).close()
    assert any("transaction log was damaged" in each.detail for each in examine(managed_folder))
