import json
import logging
import os
import sys
from contextlib import closing, nullcontext

import pytest
from hypothesis import HealthCheck, settings

from scripts.scripted_server import ScriptedServer
from tests import footage
from tests.standins import Summariser, stand_ins
from vtgraph import Library
from vtgraph.cli import main
from vtgraph.keeper.client import KeeperClient
from vtgraph.keeper.control import stop_library
from vtgraph.settings import Settings
from vtgraph.store import jars, queries, schema
from vtgraph.store.graph import Address, Graph

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=5000)
settings.load_profile("seeded")

# Each test empties the database, which would have Neo4j plan every query again and again.
queries._DIALECT += "replan=skip "

# Servers here live for a minute or two, in which Java's optimising compiler only takes time.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")

# The developer's own settings must not point a test at a real library.
for variable in list(os.environ):
    if (
        variable.startswith("VTGRAPH_")
        and variable
        not in (
            "VTGRAPH_CACHE",
            "VTGRAPH_MAVEN_MIRROR",
        )
    ) or variable.startswith("OPENAI_"):
        del os.environ[variable]
# Its download is 6 GB. The tests that need it name a small one.
os.environ["VTGRAPH_LOCAL_LLM"] = "off"
os.environ["VTGRAPH_SPEAKER_MODEL"] = "off"


def pytest_addoption(parser):
    parser.addoption(
        "--neo4j",
        choices=["managed", "container"],
        default="managed",
        help="where the shared Neo4j runs: started by vtgraph, or in Docker",
    )
    parser.addoption("--fault-seed", type=int, default=0, help="when the server is killed")


def pytest_collection_modifyitems(items):
    """Start with the slowest files, so that neither worker is left to finish alone."""
    slowest = ("test_server_faults.py", "test_end_to_end.py", "test_docs.py")
    items.sort(key=lambda item: item.path.name not in slowest)


@pytest.fixture(autouse=True)
def no_secrets_of_other_tests(monkeypatch):
    """Their short keys, such as "own", would be hidden in this test's log."""
    monkeypatch.setattr("vtgraph.redaction._secrets", set())


@pytest.fixture(autouse=True)
def no_logged_errors(caplog):
    yield
    records = caplog.get_records("call")
    assert not [r for r in records if r.levelno >= logging.ERROR and "neo4j" not in r.name]


@pytest.fixture(scope="session")
def server_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def server(request, server_folder):
    """One real Neo4j for the whole run."""
    if request.config.getoption("--neo4j") == "container":
        from testcontainers.neo4j import Neo4jContainer

        with Neo4jContainer(f"neo4j:{jars.NEO4J_VERSION}") as container:
            yield Address(container.get_connection_url(), container.username, container.password)
        return
    with closing(KeeperClient(server_folder, Settings(idle_seconds=5))) as keeper:
        yield keeper.database()
    stop_library(server_folder)


@pytest.fixture(scope="session")
def graph(server):
    with closing(Graph(lambda: server)) as graph:
        yield graph


@pytest.fixture
def wipe(graph):
    def wipe():
        # The indexes stay, since a change to them makes Neo4j plan every query again.
        graph.run_text("MATCH (n) DETACH DELETE n")

    return wipe


@pytest.fixture(scope="session")
def current_format(graph):
    """The migrations are run once. Their indexes stay, so no test need wait for them again."""
    graph.run_text("MATCH (n) DETACH DELETE n")
    schema.migrate(graph, nullcontext())
    return schema.stored_format(graph)


@pytest.fixture
def folder(server, graph, current_format, wipe, tmp_path):
    """An empty library on the shared server."""
    wipe()
    graph.run("schema.record_format", format=current_format)
    folder = tmp_path / "library"
    folder.mkdir()
    (folder / "vtgraph.toml").write_text(
        f'neo4j_uri = "{server.uri}"\nneo4j_password = "{server.password}"\nidle_seconds = 5\n'
    )
    yield folder
    stop_library(folder)


@pytest.fixture
def managed_folder(tmp_path):
    """A library that will run a server of its own."""
    folder = tmp_path / "my 视频 library"
    yield folder
    stop_library(folder)


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr("vtgraph.models.rate_limit.FIRST_WAIT", 0.01)
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def hosted(api):
    return {"vlm": "big", "base_url": api.url}


@pytest.fixture
def models():
    return stand_ins()


@pytest.fixture
def small(monkeypatch):
    """A stand-in for the local language model, which a test module adds to its `models`."""
    monkeypatch.delenv("VTGRAPH_LOCAL_LLM")
    return Summariser()


@pytest.fixture
def library(folder, models):
    with Library.open(folder, models=models) as library:
        yield library


@pytest.fixture
def transcript(tmp_path):
    """Writes a subtitle file in which each text has a minute, and so an event, of its own."""

    def transcript(name, *texts):
        cues = [(60 * i + 5, 60 * i + 57, text) for i, text in enumerate(texts)]
        (tmp_path / name).write_text(footage.srt(cues), encoding="utf-8")
        return tmp_path / name

    return transcript


@pytest.fixture(scope="session")
def talk_original(tmp_path_factory):
    return footage.talk(tmp_path_factory.mktemp("footage") / "talk.mp4")


@pytest.fixture
def talk(talk_original, tmp_path):
    """A copy of the talk in a folder of its own, with its subtitles beside it."""
    video = tmp_path / "videos" / "talk.mp4"
    video.parent.mkdir()
    video.write_bytes(talk_original.read_bytes())
    video.with_suffix(".srt").write_text(footage.srt(footage.TALK_CUES), encoding="utf-8")
    return video


@pytest.fixture
def vtgraph(folder, models, monkeypatch, capsys):
    """Runs a command in this process, with the stand-in models."""
    open_library = Library.open
    monkeypatch.setattr(Library, "open", lambda *a, **k: open_library(*a, **k | {"models": models}))
    monkeypatch.setenv("VTGRAPH_LIBRARY", str(folder))

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["vtgraph", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        printed = capsys.readouterr()
        assert status in (exited.value.code, None), printed
        return json.loads(printed.out) if "--json" in arguments else printed

    return run
