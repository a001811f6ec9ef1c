"""These start servers of their own, at ten seconds each, so each test tells a longer story."""

import json
import shutil
import socket
import subprocess
import sys
import time
from ipaddress import ip_address

import psutil
import pytest

from vtgraph import Library
from vtgraph.errors import StoreError
from vtgraph.keeper.control import library_status, stop_library
from vtgraph.keeper.process import Keeper
from vtgraph.keeper.protocol import KeeperFiles, connect
from vtgraph.settings import Settings


def status(folder):
    return library_status(folder, Settings())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(pid):
    psutil.Process(pid).kill()
    wait_until(lambda: is_gone(pid))


def test_commands_starting_at_once_share_one_private_server(managed_folder, tmp_path):
    assert not status(managed_folder).running
    assert not managed_folder.exists()
    command = [
        sys.executable,
        "-m",
        "vtgraph",
        "--library",
        managed_folder,
        "db",
        "start",
        "--json",
    ]
    starters = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    first, *others = [json.loads(starter.communicate()[0]) for starter in starters]
    assert first["running"]
    assert others == [first, first]

    running = status(managed_folder)
    for pid in (running.neo4j_pid, running.keeper_pid):
        for connection in psutil.Process(pid).net_connections():
            assert connection.type == socket.SOCK_STREAM
            assert ip_address(connection.laddr.ip.removeprefix("::ffff:")).is_loopback
    password = running.password_file.read_text()
    assert len(password) >= 32
    contact = KeeperFiles(managed_folder).contact
    for path in (
        running.password_file,
        contact,
        KeeperFiles(managed_folder).log,
        *managed_folder.iterdir(),
    ):
        assert path.stat().st_mode & 0o077 == 0
    assert password not in str(psutil.Process(running.neo4j_pid).cmdline())
    assert (
        connect(KeeperFiles(managed_folder).read_contact().model_copy(update={"secret": "x"}))
        is None
    )

    with Library.open(managed_folder) as library:
        rows = library.cypher("SHOW SETTINGS YIELD name, value")
        switches = [
            r for r in rows if any(w in r["name"] for w in ("telemetry", "usage_rep", "fleet"))
        ]
        assert len(switches) >= 4
        assert [row for row in switches if row["value"] == "true"] == []
        (tmp_path / "secret.csv").write_text("secret")
        with pytest.raises(StoreError):
            library.cypher(
                "LOAD CSV FROM $url AS row RETURN row", url=(tmp_path / "secret.csv").as_uri()
            )

    copy = shutil.copytree(managed_folder, tmp_path / "copy")
    assert (status(copy).running, status(copy).keeper_pid) == (False, None)

    kill(running.keeper_pid)
    stop_library(managed_folder)
    assert is_gone(running.neo4j_pid)


def test_an_open_library_outlives_its_server_and_keeper_which_stop_when_idle(managed_folder):
    with Library.open(managed_folder, idle_seconds=1) as library:
        library.cypher("CREATE (:Mine)")
        first = status(managed_folder)
        kill(first.keeper_pid)
        with Library.open(managed_folder, idle_seconds=1):
            adopted = status(managed_folder)
        assert adopted.neo4j_pid == first.neo4j_pid
        assert adopted.keeper_pid not in (None, first.keeper_pid)

        kill(adopted.keeper_pid)
        kill(adopted.neo4j_pid)
        adopted.password_file.unlink()
        assert library.cypher("MATCH (m:Mine) RETURN count(m) AS n") == [{"n": 1}]
        time.sleep(2)
        last = status(managed_folder)
        assert last.running
    wait_until(lambda: is_gone(last.keeper_pid) and is_gone(last.neo4j_pid))


def test_the_keepers_log_has_the_traceback_and_no_secret(tmp_path, monkeypatch, capsys):
    def fail(*_):
        raise RuntimeError(f"No {keeper._secret}")

    monkeypatch.setattr(Keeper, "_embedder", fail)
    keeper = Keeper(tmp_path, "cpu")
    reply = keeper._answer({"ask": "embed", "model": "any", "documents": ["text"]}, print)
    assert "(No [hidden])" in reply["message"] and "keeper.log" in reply["message"]
    assert capsys.readouterr().err.strip().endswith("RuntimeError: No [hidden]")
