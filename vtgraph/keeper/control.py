"""Reports on a library's server, or stops it, without starting anything."""

from contextlib import closing, suppress
from pathlib import Path

from filelock import Timeout
from pydantic import BaseModel

from vtgraph.errors import StoreError
from vtgraph.keeper.protocol import KeeperFiles, connect, polling, receive, send
from vtgraph.settings import Settings
from vtgraph.store.browser import START_PAGE
from vtgraph.store.graph import Graph, external_server
from vtgraph.store.server import LocalServer


class ServerStatus(BaseModel):
    library: Path
    managed: bool = True
    running: bool = False
    uri: str | None = None
    browser: str | None = None
    password_file: Path | None = None
    neo4j_pid: int | None = None
    keeper_pid: int | None = None


def library_status(library: Path, settings: Settings) -> ServerStatus:
    status, server = ServerStatus(library=library), LocalServer(library)
    if (contact := KeeperFiles(library).read_contact()) and (connection := connect(contact)):
        connection.close()
        status.keeper_pid = contact.pid
    if own := external_server(settings):
        status.managed, status.uri = False, own.uri
        with suppress(StoreError), closing(Graph(lambda: own)) as graph:
            status.running = bool(graph.run_text("RETURN 1"))
    elif process := server.process():
        status.running, status.neo4j_pid = True, process.pid
        status.uri, status.password_file = server.address().uri, server.password_file
        status.browser = f"http://127.0.0.1:{server.port('http')}/{START_PAGE}"
    return status


def stop_library(library: Path) -> None:
    """Stop the keeper and the server, even a server that a killed keeper left behind."""
    if not (files := KeeperFiles(library)).folder.exists():
        return
    for _ in polling(files):
        with suppress(Timeout), files.keeper_lock():
            LocalServer(library).stop()
            return
        if connection := connect(files.read_contact()):
            with connection, suppress(OSError, EOFError):
                send(connection, {"ask": "stop"})
                receive(connection)
