"""Connects to a library's keeper, and starts one if there is none."""

import base64
import io
import logging
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import numpy as np
from PIL.Image import Image

from vtgraph import errors
from vtgraph.errors import StoreError
from vtgraph.keeper.protocol import KeeperFiles, connect, polling, receive, send
from vtgraph.models.roles import ChatReply, ChatRequest
from vtgraph.progress import Reporter
from vtgraph.redaction import add_secret
from vtgraph.settings import Settings
from vtgraph.store import jars, quick_start
from vtgraph.store.graph import Address, external_server
from vtgraph.store.private import private_folder
from vtgraph.store.server import LocalServer
from vtgraph.tree.nodes import Matrix
from vtgraph.version import __version__

_LEAST_FREE_BYTES = 20 * 10**6
_CHAT_FIELDS = ("system", "parts", "schema", "max_tokens", "fields")
logger = logging.getLogger(__name__)


class KeeperClient:
    """A connection to the keeper, which stays alive for as long as any client holds one."""

    def __init__(self, library: Path, settings: Settings, report: Reporter | None = None) -> None:
        self._library = library
        self._settings = settings
        self._report = report or Reporter()
        self._server = LocalServer(library)
        self.files = KeeperFiles(library)
        private_folder(self.files.folder)
        self._connection: Connection | None = None
        self._lock = Lock()

    def database(self) -> Address:
        """Return the address of the user's own Neo4j, or else of the library's, once started."""
        if address := external_server(self._settings):
            logger.info("Using your own Neo4j at %s", address.uri)
            return address
        if shutil.disk_usage(self._library).free < _LEAST_FREE_BYTES:
            raise StoreError(
                f"No space left on the disk that holds {self._library}. Free some and run the "
                "command again; what was finished is kept."
            )
        # A keeper of another version is about to be replaced, and its server with it.
        contact = self.files.read_contact()
        is_running = contact and contact.version == __version__ and self._server.process()
        report = Reporter() if is_running else self._report
        if not is_running:
            jars.fetch(self._settings.maven_mirror, report)
            quick_start.prepare(report)
        report("start", "Neo4j")
        address = Address(**self._request(ask="database"))
        add_secret(address.password)
        logger.info("%s Neo4j at %s", "Joined" if is_running else "Started", address.uri)
        report("start", "Neo4j", 1, 1)
        self._server.warn_of_damage()
        return address

    def embed(self, space: str, model: str, texts: Sequence[str]) -> Matrix:
        return self._vectors(model, space=space, texts=list(texts))

    def embed_documents(self, model: str, texts: Sequence[str]) -> Matrix:
        return self._vectors(model, documents=list(texts))

    def embed_image(self, model: str, image: Image) -> Matrix:
        image.save(png := io.BytesIO(), "PNG", compress_level=1)
        return self._vectors(model, png=base64.b64encode(png.getvalue()).decode())[0, :]

    def chat(self, model: str, request: ChatRequest) -> ChatReply:
        """Return the local model's reply, on a connection of its own so that searches go on."""
        fields = {name: getattr(request, name) for name in _CHAT_FIELDS}
        with self._connect() as connection:
            send(connection, {"ask": "chat", "model": model, "request": fields})
            while "piece" in (reply := self._receive_more(connection)):
                if reply["piece"] and request.on_text:
                    request.on_text(reply["piece"])
        return ChatReply(**_checked(reply))

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _vectors(self, model: str, **inputs: object) -> Matrix:
        started = time.perf_counter()
        reply = self._request(ask="embed", model=model, **inputs)
        logger.info("The keeper ran %s in %.2f s", model, time.perf_counter() - started)
        return np.array(reply["vectors"], np.float32)

    def _request(self, **request: Any) -> dict[str, Any]:
        with self._lock:
            for _ in range(3):
                # Put back only after a whole reply, or Ctrl-C would leave it to the next request.
                connection, self._connection = self._connection or self._connect(), None
                with suppress(OSError, EOFError):
                    send(connection, request)
                    reply = receive(connection)
                    self._connection = connection
                    return _checked(reply)
                logger.info("Lost the connection to the keeper")
        raise StoreError(f"The library's keeper keeps dying. Its log is {self.files.log}.")

    def _receive_more(self, connection: Connection) -> dict[str, Any]:
        try:
            return receive(connection)
        except OSError, EOFError:
            raise StoreError(f"The library's keeper died. Its log is {self.files.log}.") from None

    def _connect(self) -> Connection:
        started: subprocess.Popen[bytes] | None = None
        for _ in polling(self.files):
            if (contact := self.files.read_contact()) and (connection := connect(contact)):
                add_secret(contact.secret)
                if contact.version == __version__:
                    logger.info("Connected to the keeper, process %d", contact.pid)
                    return connection
                if started and contact.pid == started.pid:
                    connection.close()
                    raise StoreError("vtgraph was upgraded while this program ran. Start it again.")
                with connection, suppress(OSError):  # replace a keeper of another version
                    send(connection, {"ask": "stop"})
            elif started and started.returncode:
                raise StoreError(f"The library's keeper cannot start. Its log is {self.files.log}.")
            elif not started or started.returncode == 0:
                started = self._start_keeper()
        raise AssertionError

    def _start_keeper(self) -> subprocess.Popen[bytes]:
        """Start a keeper. If several start at once, one gets the lock and the others exit."""
        logger.info("Starting a keeper, whose log is %s", self.files.log)
        self.files.log.touch(0o600)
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


def _checked(reply: dict[str, Any]) -> dict[str, Any]:
    if "error" in reply:
        raise getattr(errors, reply["error"])(reply["message"])
    return reply
