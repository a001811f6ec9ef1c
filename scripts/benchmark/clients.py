"""A library behind each of its interfaces, as other programs reach it."""

import json
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters

from scripts.benchmark.bench import command
from vtgraph import Library


@dataclass(frozen=True)
class Clients:
    api: Library
    http: httpx.Client
    portal: BlockingPortal
    session: Client

    def cli(self, *words: str) -> None:
        done = subprocess.run([*command(self.api), *words], capture_output=True)
        assert not done.returncode, done.stderr

    def web(self, path: str, **parameters: Any) -> None:
        self.http.get(path, params=parameters).raise_for_status()

    def web_answer(self, **asked: str) -> None:
        assert json.loads(self.http.post("ask", json=asked).text.splitlines()[-1])["answer"]

    def web_add(self, file: Path) -> None:
        lot = f"uploads/{secrets.token_hex(8)}"
        self.http.put(lot, params={"name": file.name}, content=file.read_bytes()).raise_for_status()
        self.http.post(lot).raise_for_status()
        while (state := self.http.get("additions").json()[-1]["state"]) != "done":
            assert state != "failed"
            time.sleep(0.1)

    def mcp(self, tool: str, **arguments: Any) -> None:
        result = self.portal.call(partial(self.session.call_tool, tool, arguments))
        assert not result.is_error, result


@contextmanager
def clients(library: Library, *models: str) -> Iterator[Clients]:
    program, *arguments = command(library)
    serve = [program, *arguments, "serve", "--no-open", "--json", "--port", "0", *models]
    over_stdio = Client(StdioServerParameters(command=program, args=[*arguments, "mcp", *models]))
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            page = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            headers = {"authorization": f"Bearer {page['token']}"}
            with (
                httpx.Client(base_url=page["api"], headers=headers, timeout=600) as http,
                start_blocking_portal() as portal,
                portal.wrap_async_context_manager(over_stdio) as session,
            ):
                yield Clients(library, http, portal, session)
        finally:
            server.terminate()
