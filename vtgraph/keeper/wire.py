"""How clients find and talk to a keeper: JSON on loopback, once both sides prove a secret."""

import json
import socket
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel

from vtgraph.store.private import private_folder

_LARGEST_MESSAGE = 1 << 24


class Contact(BaseModel):
    library: Path
    """A copy of a library holds a copy of this file, which must not lead to the original."""
    version: str
    pid: int
    port: int
    secret: str


class KeeperFiles:
    def __init__(self, library: Path) -> None:
        folder = private_folder(library / "keeper")
        self._library = library
        self.contact = folder / "contact.json"
        self.log = folder / "keeper.log"
        self.schema_lock = folder / "schema.lock"
        self._keeper_lock = folder / "keeper.lock"

    def keeper_lock(self) -> FileLock:
        """Held by the keeper for as long as it lives. Acquiring it never waits."""
        return FileLock(self._keeper_lock, timeout=0)

    def read_contact(self) -> Contact | None:
        try:
            contact = Contact.model_validate_json(self.contact.read_bytes())
        except (OSError, ValueError):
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
