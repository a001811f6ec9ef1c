import hashlib
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from vtgraph.errors import StoreError
from vtgraph.progress import Reporter
from vtgraph.store import jars

CONTENT = b"a whole jar" * 1000
JAR = jars.Jar("org.example:thing:1.0:linux", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A Maven repository on loopback, which gives the bodies in `replies` one after another."""
    monkeypatch.setenv("VTGRAPH_CACHE", str(tmp_path))
    monkeypatch.setattr(jars, "locked", lambda: [JAR])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/org/example/thing/1.0/thing-1.0-linux.jar" or not server.replies:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            return self.wfile.write(server.replies.pop(0))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_lock_holds_coordinates_and_hashes_only():
    lines = jars.LOCK.read_text().splitlines()
    assert all(re.fullmatch(r"[\w.:-]+ \d+ [0-9a-f]{64}", line) for line in lines)
    assert f"org.neo4j:neo4j:{jars.NEO4J_VERSION}" in [jar.coordinate for jar in jars.locked()]


def test_a_cut_or_corrupt_download_is_tried_again_and_a_good_one_fetched_once(mirror):
    mirror.replies = [CONTENT[:500], CONTENT[::-1], CONTENT, b"never asked for"]
    progress = []
    for _ in range(2):
        jars.fetch(mirror.url, Reporter(progress.append))
    assert (JAR.path.read_bytes(), len(mirror.replies)) == (CONTENT, 1)
    assert [step.done for step in progress] == [0, len(CONTENT)]


def test_a_download_that_stays_wrong_is_never_used(mirror):
    mirror.replies = [CONTENT[::-1]] * 3
    with pytest.raises(StoreError, match=r"SHA-256.*VTGRAPH_MAVEN_MIRROR"):
        jars.fetch(mirror.url, Reporter())
    assert list(JAR.path.parent.rglob("*.jar")) == []


def test_a_jar_damaged_on_disk_is_fetched_again(mirror):
    mirror.replies = [CONTENT, CONTENT]
    jars.fetch(mirror.url, Reporter())
    JAR.path.write_bytes(CONTENT[:-1])
    jars.fetch(mirror.url, Reporter())
    assert JAR.path.read_bytes() == CONTENT
