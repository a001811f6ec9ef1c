import shutil
import time
from contextlib import contextmanager
from threading import Thread
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import sync_playwright

from run import CHROMIUM
from vtgraph.web.server import Server


@pytest.fixture
def serve():
    servers = []

    def serve(library):
        (thread := Thread(target=(server := Server(library, 0)).serve_forever)).start()
        servers.append((server, thread))
        while not server.started and thread.is_alive():
            time.sleep(0.01)
        return server

    yield serve
    for server, thread in servers:
        server.should_exit = True
        thread.join()


@pytest.fixture
def site(library, serve):
    return serve(library)


@pytest.fixture
def client(site):
    headers = {"authorization": f"Bearer {site.token}"}
    with httpx.Client(
        base_url=f"{site.origin}/api", headers=headers, trust_env=False, timeout=60
    ) as client:
        yield client


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, CHROMIUM)), None),
            # Whatever a page may try, nothing leaves the machine.
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
        )


@pytest.fixture
def visit(chromium):
    """Fails on a script's error, and on any request beyond loopback that the page was allowed."""

    @contextmanager
    def visit(link, *, is_ours=True, **options):
        page, errors, outside = chromium.new_page(**options), [], []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: outside.append(request))
        page.on("websocket", lambda socket: outside.append(socket))
        page.goto(link)
        try:
            yield page
            assert [
                each.url
                for each in outside
                if urlsplit(each.url).hostname not in ("127.0.0.1", None)
                and (is_ours or getattr(each, "failure", None) != "csp")
            ] == []
            assert not (errors and is_ours)
        finally:
            page.close()

    return visit
