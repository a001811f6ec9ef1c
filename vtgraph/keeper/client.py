"""Reaching a library's keeper, and starting one if there is none."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import numpy as np
from filelock import Timeout
from pydantic import BaseModel

from vtgraph import __version__, errors
from vtgraph.errors import StoreError
from vtgraph.keeper.wire import Contact, KeeperFiles, connection_from, receive, send
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.store import jars
from vtgraph.store.graph import Address
from vtgraph.store.server import LocalServer
from vtgraph.tree.nodes import Matrix

_GREETING_SECONDS = 5
_PATIENCE_SECONDS = 300
"""A keeper that is shutting a large database down holds its lock that long at most."""


class ServerStatus(BaseModel):
    library: Path
    running: bool
    uri: str | None = None
    http: str | None = None
    password_file: Path | None = None
    neo4j_pid: int | None = None
    keeper_pid: int | None = None


class KeeperClient:
    """The keeper stays alive for as long as a client holds a connection."""

    def __init__(self, library: Path, settings: Settings, report: Reporter | None = None) -> None:
        self._library = library
        self._settings = settings
        self._report = report or Reporter()
        self._server = LocalServer(library)
        self.files = KeeperFiles(library)
        self._connection: Connection | None = None
        self._lock = Lock()

    def database(self) -> Address:
        """The user's own server, or else the library's, started if need be."""
        if (own := self._settings).neo4j_uri:
            password = own.neo4j_password.get_secret_value()
            return Address(own.neo4j_uri, own.neo4j_user, password, own.neo4j_database)
        if self._server.process():
            return Address(**self._ask(ask="database"))
        jars.fetch(self._settings.maven_mirror, self._report)
        self._report("start", "Neo4j")
        address = Address(**self._ask(ask="database"))
        self._report("start", "Neo4j", 1, 1)
        return address

    def embed(self, space: str, model: str, texts: Sequence[str]) -> Matrix:
        reply = self._ask(ask="embed", space=space, model=model, texts=list(texts))
        return np.array(reply["vectors"], np.float32)

    def status(self) -> ServerStatus:
        status = ServerStatus(library=self._library, running=False)
        if (contact := self.files.read_contact()) and (connection := _greet(contact)):
            connection.close()
            status.keeper_pid = contact.pid
        if process := self._server.process():
            status.running, status.neo4j_pid = True, process.pid
            status.uri = self._server.address().uri
            status.http = f"http://127.0.0.1:{self._server.port('http')}"
            status.password_file = self._server.password_file
        return status

    def stop(self) -> None:
        """Stop the keeper and the server, also one that a killed keeper left behind."""
        self.close()
        for _ in self._while_patient():
            with suppress(Timeout), self.files.keeper_lock():
                self._server.stop()
                return
            if (contact := self.files.read_contact()) and (connection := _greet(contact)):
                with connection, suppress(OSError, EOFError):
                    send(connection, {"ask": "stop"})
                    receive(connection)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _ask(self, **request: Any) -> dict[str, Any]:
        with self._lock:
            for _ in range(3):
                # Put back only after a whole reply, or Ctrl-C would leave that for the next request.
                connection, self._connection = self._connection or self._connect(), None
                with suppress(OSError, EOFError):
                    send(connection, request)
                    reply = receive(connection)
                    self._connection = connection
                    if "error" in reply:
                        raise getattr(errors, reply["error"])(reply["message"])
                    return reply
        raise StoreError(f"The library's keeper keeps dying. Its log is {self.files.log}.")

    def _connect(self) -> Connection:
        started: subprocess.Popen[bytes] | None = None
        for _ in self._while_patient():
            if (contact := self.files.read_contact()) and (connection := _greet(contact)):
                if contact.version == __version__:
                    return connection
                with connection, suppress(OSError):  # vtgraph was upgraded under it
                    send(connection, {"ask": "stop"})
            elif started and started.returncode:
                raise StoreError(f"The library's keeper cannot start. Its log is {self.files.log}.")
            elif not started or started.returncode == 0:
                started = self._start_keeper()
        raise AssertionError

    def _start_keeper(self) -> subprocess.Popen[bytes]:
        """If several start at once, the lock picks one and the others exit."""
        arguments = [str(self._library), str(self._settings.idle_seconds), self._settings.device]
        with self.files.log.open("ab") as log:
            keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", "vtgraph.keeper", *arguments],
                cwd=self._library.anchor,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        Thread(target=keeper.wait, daemon=True).start()
        return keeper

    def _while_patient(self) -> Iterator[None]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            yield
            time.sleep(0.05)
        contact = self.files.read_contact()
        raise StoreError(
            f"The library's keeper does not answer. End process {contact.pid if contact else '?'} "
            "and try again."
        )


def _greet(contact: Contact) -> Connection | None:
    """A connection, unless the keeper is gone and its port is closed or someone else's."""
    with suppress(OSError, EOFError, AuthenticationError, AssertionError):
        address = ("127.0.0.1", contact.port)
        connection = connection_from(socket.create_connection(address, _GREETING_SECONDS))
        if connection.poll(_GREETING_SECONDS):
            answer_challenge(connection, contact.secret.encode())
            deliver_challenge(connection, contact.secret.encode())
            return connection
    return None
