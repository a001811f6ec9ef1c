"""How clients find and talk to a keeper: JSON on loopback, once both sides prove a secret."""

import json
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel

from vtgraph.errors import StoreError

_LARGEST_MESSAGE = 1 << 24
_GREETING_SECONDS = 5
_PATIENCE_SECONDS = 300
"""A keeper that is shutting a large database down holds its lock that long at most."""


class Contact(BaseModel):
    library: Path
    """A copy of a library holds a copy of this file, which must not lead to the original."""
    version: str
    pid: int
    port: int
    secret: str


class KeeperFiles:
    def __init__(self, library: Path) -> None:
        self.folder = folder = library / "keeper"
        self._library = library
        self.contact = folder / "contact.json"
        self.log = folder / "keeper.log"
        self._keeper_lock = folder / "keeper.lock"

    def lock(self, name: str) -> FileLock:
        return FileLock(self.folder / f"{name}.lock")

    def keeper_lock(self) -> FileLock:
        """Held by the keeper for as long as it lives. Acquiring it never waits."""
        return FileLock(self._keeper_lock, timeout=0)

    def read_contact(self) -> Contact | None:
        try:
            contact = Contact.model_validate_json(self.contact.read_bytes())
        except OSError, ValueError:
            return None
        return contact if contact.library == self._library else None


def connection_from(connected: socket.socket) -> Connection:
    connected.setblocking(True)
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Connection(connected.detach())


def send(connection: Connection, message: dict[str, Any]) -> None:
    connection.send_bytes(json.dumps(message).encode())


def receive(connection: Connection) -> dict[str, Any]:
    message: dict[str, Any] = json.loads(connection.recv_bytes(_LARGEST_MESSAGE))
    return message


def greet(contact: Contact | None) -> Connection | None:
    """A connection, unless the keeper is gone and its port is closed or someone else's."""
    if not contact:
        return None
    with suppress(OSError, EOFError, AuthenticationError, AssertionError):
        address = ("127.0.0.1", contact.port)
        connection = connection_from(socket.create_connection(address, _GREETING_SECONDS))
        if connection.poll(_GREETING_SECONDS):
            answer_challenge(connection, contact.secret.encode())
            deliver_challenge(connection, contact.secret.encode())
            return connection
    return None


def while_patient(files: KeeperFiles) -> Iterator[None]:
    """Paces a loop that waits for a keeper, and ends it with an error if that takes too long."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)
    contact = files.read_contact()
    process = f"process {contact.pid}" if contact else "its process"
    raise StoreError(f"The library's keeper does not answer. End {process} and try again.")
