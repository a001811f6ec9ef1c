"""The keeper's process, which stops Neo4j and exits when it has had no client for a while."""

import base64
import io
import os
import secrets
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache, partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from filelock import Timeout
from PIL import Image

from vtgraph.errors import StoreError, VtgraphError
from vtgraph.keeper.protocol import Contact, KeeperFiles, connection_from, receive, send
from vtgraph.models.registry import Choice, Registry
from vtgraph.models.roles import ChatRequest, Models
from vtgraph.redaction import add_secret, redacted
from vtgraph.settings import Settings
from vtgraph.store.private import write_private
from vtgraph.store.server import LocalServer
from vtgraph.tree.usage import ModelName
from vtgraph.version import __version__

_GRACE_SECONDS = 10
"""However short the idle limit, whoever started the keeper has this long to reach it."""


class Keeper:
    def __init__(self, library: Path, device: str) -> None:
        self._library = library
        self._files = KeeperFiles(library)
        self._server = LocalServer(library)
        self._server_lock = Lock()
        self._models = Registry(Models(), device)
        self._chat_models = Registry(Models(), device)  # so that loading one holds up no search
        self._chat_model, self._chat_lock = "", Lock()
        self._embed = lru_cache(256)(self._embed_uncached)
        self._secret = secrets.token_hex(32)
        add_secret(self._secret)
        self._clients: set[Connection] = set()
        self._last_seen = time.monotonic() + _GRACE_SECONDS
        self.stopping = Event()

    def run(self, idle_seconds: float) -> None:
        listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        contact = Contact(
            library=self._library,
            version=__version__,
            pid=os.getpid(),
            port=listener.getsockname()[1],
            secret=self._secret,
        )
        Thread(target=self._accept, args=[listener], daemon=True).start()
        write_private(self._files.contact, contact.model_dump_json())
        try:
            while not self.stopping.wait(0.5):
                idle = not self._clients and time.monotonic() - self._last_seen > idle_seconds
                if idle or self._files.read_contact() != contact:  # the folder moved or went
                    self.stopping.set()
        finally:
            if self._files.read_contact() == contact:
                self._files.contact.unlink()
            self._server.stop()  # which also ends a start that is under way
            with self._server_lock:
                self._server.stop()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            with suppress(OSError):
                connection = connection_from(listener.accept()[0])
                Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        with connection, suppress(OSError, EOFError, AuthenticationError, AssertionError):
            deliver_challenge(connection, self._secret.encode())
            answer_challenge(connection, self._secret.encode())
            self._clients.add(connection)
            try:
                while True:
                    request = receive(connection)
                    if self.stopping.is_set():
                        return  # the client will start another keeper
                    send(connection, self._answer(request, partial(send, connection)))
            finally:
                self._last_seen = time.monotonic()
                self._clients.discard(connection)

    def _answer(
        self, request: dict[str, Any], send_early: Callable[[dict[str, Any]], None]
    ) -> dict[str, Any]:
        try:
            match request:
                case {"ask": "database"}:
                    with self._server_lock:
                        if self.stopping.is_set():
                            raise StoreError("The library's server was stopped as it started.")
                        address = self._server.start()
                    add_secret(address.password)
                    return asdict(address)
                case {"ask": "embed", "space": space, "model": model, "texts": texts}:
                    return {"vectors": [self._embed(space, model, text) for text in texts]}
                case {"ask": "embed", "model": model, "png": png}:
                    image = Image.open(io.BytesIO(base64.b64decode(png)))
                    vectors = self._embedder("image", model).embed_images([image])
                    return {"vectors": vectors.tolist()}
                case {"ask": "embed", "model": model, "documents": texts}:
                    return {"vectors": self._embedder("text", model).embed_texts(texts).tolist()}
                case {"ask": "chat", "model": model, "request": fields}:
                    return self._chat(model, fields, send_early)
                case {"ask": "stop"}:
                    self.stopping.set()
            return {}
        except VtgraphError as error:
            return {"error": type(error).__name__, "message": str(error)}
        except ConnectionError:  # the client has gone
            raise
        except Exception as error:
            print(redacted(traceback.format_exc()), file=sys.stderr)
            message = f"The keeper failed ({error}). Its log is {self._files.log}."
            return {"error": StoreError.__name__, "message": redacted(message)}

    def _chat(
        self, name: str, fields: dict[str, Any], send_early: Callable[[dict[str, Any]], None]
    ) -> dict[str, Any]:
        """Send the text as it is written, which also shows at once if the client has gone."""
        with self._chat_lock:
            if name != self._chat_model:  # two would not fit
                self._chat_models.unload("local_llm")
                self._chat_model = name
            model = self._chat_models.load(Choice("local_llm", name), Settings.model_construct())
            request = ChatRequest(**fields, on_text=lambda piece: send_early({"piece": piece}))
            (reply,) = model.chat_all([request], partial(send_early, {"piece": ""}))
        return {"text": reply.text, "truncated": reply.truncated}

    def _embed_uncached(self, space: str, model: str, text: str) -> list[float]:
        vector: list[float] = self._embedder(space, model).embed_query(text).tolist()
        return vector

    def _embedder(self, space: str, model: str) -> Any:
        return self._models.embedder(space, ModelName(model), Settings.model_construct())


def run_keeper(library: Path, idle_seconds: float, device: str) -> None:
    """Run as the library's keeper and end this process, or return if another keeper was first."""
    with suppress(Timeout), KeeperFiles(library).keeper_lock():
        keeper = Keeper(library, device)
        signal.signal(signal.SIGTERM, lambda *_: Thread(target=keeper.stopping.set).start())
        keeper.run(idle_seconds)
        os._exit(0)  # a thread inside PyTorch would hold up, or crash, an orderly exit
