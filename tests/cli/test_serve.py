"""`serve` and `browser` as real processes, with the stand-in models."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path

import httpx
import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals.")
ROOT = Path(__file__).parents[2]
PROGRAM = """
import functools, signal
from tests.standins import stand_ins
from vtgraph import Library
from vtgraph.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
Library.open = functools.partial(Library.open, models=stand_ins())
"""


@pytest.fixture
def start(tmp_path):
    def start(folder, *arguments, before=""):
        command = [sys.executable, "-c", f"{PROGRAM}{before}\nmain()", "--library", folder]
        process = subprocess.Popen(
            [*command, *arguments, "--no-open"],
            cwd=ROOT,
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        processes.enter_context(process)
        processes.callback(process.kill)
        return process

    with ExitStack() as processes:
        yield start


def api_client(process):
    printed = json.loads("".join(takewhile(lambda line: line != "}\n", process.stdout)) + "}")
    headers = {"authorization": f"Bearer {printed['token']}"}
    return httpx.Client(base_url=printed["api"], headers=headers, trust_env=False, timeout=60)


def first_link(process):
    return next(line.strip() for line in process.stdout if "http://" in line)


def upload(client, *files):
    """Send the files, and return their addition once it has ended."""
    for file in files:
        client.put("/uploads/00c0ffee", params={"name": file.name}, content=file.read_bytes())
    client.post("/uploads/00c0ffee").raise_for_status()
    while (addition := client.get("/additions").json()[0])["state"] in ("waiting", "working"):
        time.sleep(0.1)
    return addition


def stop(process, how=signal.SIGINT):
    """Signal the process, check that it exits cleanly, and return its standard error."""
    process.send_signal(how)
    _, err = process.communicate(timeout=60)
    assert process.returncode == 0 and "Traceback" not in err, err
    return err


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_serve_serves_its_page_on_loopback_until_a_signal(start, folder, tmp_path, how):
    process = start(folder, "serve", "--port", "0")
    assert "<title>" in httpx.get(first_link(process), trust_env=False, timeout=60).text
    sockets = psutil.Process(process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    assert stop(process, how) == ""
    assert list(tmp_path.glob("vtgraph-*")) == []  # the folder of previews


def test_the_llm_of_serve_answers_questions_and_does_not_index(start, folder, api, talk):
    model = ["--llm", "big", "--base-url", api.url]
    process = start(folder, "serve", "--port", "0", "--json", *model)
    with api_client(process) as client:
        assert upload(client, talk, talk.with_suffix(".srt"))["state"] == "done"
        assert client.get("/library").json()["videos"][0]["state"] == "complete"
        assert api.calls == []
        events = client.post("/ask", json={"question": "Why do penguins huddle?"}).text
    assert "says so" in json.loads(events.splitlines()[-1])["answer"]["text"]
    assert [(call.kind, call.body["model"]) for call in api.calls] == [("answer", "big")]
    stop(process)


def test_unexpected_errors_of_the_page_name_logs_without_the_token(start, folder, transcript):
    broken = """
import secrets
secrets.token_urlsafe = lambda _: "the-token-of-this-run"
def fail(*_, **__): raise RuntimeError("No " + secrets.token_urlsafe(0))
Library.add = Library.ask = Library.entities = fail
"""
    process = start(folder, "--verbose", "serve", "--port", "0", "--json", before=broken)
    with api_client(process) as client:
        addition = upload(client, transcript("a.srt", "Otters."))
        assert addition["state"] == "failed" and "terminal says why" in addition["messages"][0]
        assert "terminal says why" in client.post("/ask", json={"question": "Who?"}).text
        assert client.get("/entities?token=the-token-of-this-run").status_code == 500
    err = stop(process)
    logs = list(map(Path, re.findall(r"(?m)^Error: .* is in (.+)$", err)))
    assert len(logs) == 3 and "the-token" not in err
    for log in logs:
        assert log.stat().st_mode & 0o077 == 0
        assert "RuntimeError: No [hidden]" in log.read_text() and "the-token" not in log.read_text()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_browser_holds_neo4j_browser_open_until_a_signal(
    start, server, server_folder, wipe, request, how
):
    if request.config.getoption("--neo4j") == "container":
        pytest.skip("A container has Neo4j's own Browser.")
    wipe()
    process = start(server_folder, "--verbose", "browser")
    assert (link := first_link(process)).startswith("http://127.0.0.1:")
    assert "vtgraph" in httpx.get(link, trust_env=False, timeout=60).raise_for_status().text
    assert "The password is in" in next(line for line in process.stdout if "password" in line)
    assert process.poll() is None
    err = stop(process, how)
    assert "Connected to the keeper" in err and f"Joined Neo4j at {server.uri}" in err
    assert server.password not in err
