"""Clients find a keeper through a file. Both sides prove its secret, then talk JSON on loopback."""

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
_HANDSHAKE_SECONDS = 5
_LONGEST_WAIT_SECONDS = 300
"""A keeper that is shutting a large database down holds its lock that long at most."""


class Contact(BaseModel):
    """The content of the file in which a keeper says how to reach it."""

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

    def lock(self, name: str) -> FileLock:
        """Return the named lock that all processes using this library share."""
        return FileLock(self.folder / f"{name}.lock")

    def keeper_lock(self) -> FileLock:
        """Return the lock that the keeper holds while it lives. Acquiring it never waits."""
        return FileLock(self.folder / "keeper.lock", timeout=0)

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


def connect(contact: Contact | None) -> Connection | None:
    """Return a connection to the keeper, or None if its port is closed or someone else's."""
    if not contact:
        return None
    with suppress(OSError, EOFError, AuthenticationError, AssertionError):
        address = ("127.0.0.1", contact.port)
        connection = connection_from(socket.create_connection(address, _HANDSHAKE_SECONDS))
        if connection.poll(_HANDSHAKE_SECONDS):
            answer_challenge(connection, contact.secret.encode())
            deliver_challenge(connection, contact.secret.encode())
            return connection
    return None


def polling(files: KeeperFiles) -> Iterator[None]:
    """Yield at short intervals, to wait for a keeper. Raise StoreError if that takes too long."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)
    contact = files.read_contact()
    process = f"process {contact.pid}" if contact else "its process"
    raise StoreError(f"The library's keeper does not answer. End {process} and try again.")
