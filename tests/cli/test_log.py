"""`--verbose`, unexpected errors, and the secrets that neither may show."""

import io
import json
import logging
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Thread

import pytest

from scripts.scripted_server import completion, error
from vtgraph import Library
from vtgraph.cli.log import logging_to_terminal
from vtgraph.cli.progress import Display
from vtgraph.progress import Progress
from vtgraph.redaction import redacted
from vtgraph.settings import Settings

KEY = "sk-test-0123456789abcdef"
logger = logging.getLogger("vtgraph.test")


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def named_log(message):
    """Return the text of the log file that the one-line message names."""
    found = re.fullmatch(r"Error: vtgraph failed unexpectedly \(\w+\)\. .* is in (.+)\n", message)
    assert Path(found[1]).stat().st_mode & 0o077 == 0
    return Path(found[1]).read_text("utf-8")


def echo_the_key(api):
    """Have the server quote the key, first in an error and then in a reply that is no Card."""
    api.key = KEY
    replies = {"event+frames": lambda _, text: error(500, text), "scene": completion}

    def script(call):
        reply = replies.pop(call.kind, None)
        return reply and reply(call, f"I got \x1b[2J {call.headers['authorization']}")

    api.script = script


def test_verbose_shows_stages_calls_and_retries_but_no_secret(
    vtgraph, api, talk, server, monkeypatch
):
    echo_the_key(api)
    monkeypatch.setenv("VTGRAPH_API_KEY", KEY)
    out, err = vtgraph("--verbose", "add", talk, "--vlm", "big", "--base-url", api.url)
    assert out.endswith("1 added.\n") and "Stage" not in out
    assert re.search(r"(?m)^\d\d:\d\d:\d\d Stage speech took \d+\.\d+ s for talk.mp4$", err)
    for words in ("Using your own Neo4j", "Called big", "Retrying big", "Asking big again"):
        assert words in err
    for words in (KEY, server.password, "\x1b", "HTTP Request", "Request options", "C: RUN"):
        assert words not in err

    assert vtgraph("--verbose", "search", "penguins", "--json")
    assert vtgraph("add", talk) == ("1 unchanged.\n", "")


def test_a_programs_own_handlers_get_no_secret(library, api, talk, hosted, caplog):
    echo_the_key(api)
    with caplog.at_level(logging.INFO, "vtgraph"):
        library.add(talk, api_key=KEY, **hosted)
        logger.info("Failed with %s", KEY, exc_info=ValueError(KEY))
    assert "Retrying big" in caplog.text and "ValueError: [hidden]" in caplog.text
    assert KEY not in caplog.text


def test_an_unexpected_error_names_a_private_log_without_secrets_or_variables(
    vtgraph, server, monkeypatch
):
    def fail(*_, **__):
        local = "-".join(["a", "local", "value"])  # noqa: F841
        raise RuntimeError(f"\x1b[2J {server.password}") from ValueError(f"Bearer {KEY}")

    monkeypatch.setenv("VTGRAPH_LLM_API_KEY", KEY)
    monkeypatch.setattr(Library, "videos", fail)
    out, err = vtgraph("list", status=1)
    log = named_log(err)
    assert out == "" and "in list_videos" in log and "ValueError: Bearer [hidden]" in log
    for words in (KEY, server.password, "\x1b", "a-local-value"):
        assert words not in log + err


def test_errors_in_threads_and_in_the_mcp_server_name_a_log(capsys):
    with logging_to_terminal(verbose=False):
        (thread := Thread(target=lambda: 1 / 0)).start()
        thread.join()
        assert "ZeroDivisionError" in named_log(capsys.readouterr().err)
        logging.getLogger("mcp.server").error("A tool failed", exc_info=KeyError("x"))
        assert "KeyError" in named_log(capsys.readouterr().err)


def test_the_traceback_is_printed_if_no_log_can_be_written(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    Settings(api_key=KEY)
    with logging_to_terminal(verbose=False):
        logger.error("Failed", exc_info=ValueError(KEY))
    assert "No log file can be written" in (err := capsys.readouterr().err)
    assert "ValueError: [hidden]" in err


def test_other_packages_stay_off():
    with logging_to_terminal(verbose=True):
        assert logger.isEnabledFor(logging.INFO)
        for name in ("httpx", "httpx2", "httpcore", "openai", "neo4j", "uvicorn", "mcp"):
            assert not logging.getLogger(name).isEnabledFor(logging.INFO)
    assert not logger.isEnabledFor(logging.INFO)


def test_a_record_is_one_whole_line_above_the_progress_bar(monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with logging_to_terminal(verbose=True), Display() as display:
        display(Progress("frames", "talk.mp4", 1, 2))
        logger.info("Read %s", "[b]a\nb\x07.mp4")
    assert re.search(r"\r\x1b\[2K[\d:]{8} Read \[b\]a b\ufffd\.mp4\n", screen.getvalue())


def test_every_kind_of_secret_is_hidden(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-from-the-environment")
    monkeypatch.setenv("HF_TOKEN", "hf_from_the_environment")
    assert redacted("Bearer hf_from_the_environment") == "Bearer [hidden]"
    Settings(neo4j_password="back\\slash'ed", embedding_api_key="zq")
    text = json.dumps(["sk-from-the-environment", "zq zqx", "socks5://me:p@ss@proxy:1080/a"])
    assert redacted(text) == '["[hidden]", "[hidden] zqx", "socks5://[hidden]@proxy:1080/a"]'
    assert redacted(repr("back\\slash'ed")) == '"[hidden]"'


def test_as_a_library_it_is_silent():
    code = "import logging; from vtgraph import Library; logging.getLogger('vtgraph.x').error('x')"
    assert subprocess.check_output([sys.executable, "-c", code], stderr=subprocess.STDOUT) == b""
