"""A model hub on loopback that fails halfway, then works, then is gone."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

COMMIT = "a" * 40
SHARDS = {"a": "model-1-of-2.safetensors", "b": "model-2-of-2.safetensors"}
FILES = {
    "config.json": b"{}",
    "modules.json": b'[{"path": "", "type": "Transformer"}, {"path": "1", "type": "Normalize"}]',
    "tokenizer.json": b"[1]",
    "tokenizer_config.json": b"[2]",
    "model.safetensors.index.json": json.dumps({"weight_map": SHARDS}).encode(),
    **{name: name.encode() * 100 for name in SHARDS.values()},
}
WHOLE = " ".join(sorted(FILES))
FETCH = """
from vtgraph.errors import ModelError
from vtgraph.models.local import hub
from vtgraph.progress import Reporter
print("cached:" if hub.cached("our/model") else "absent:", end=" ")
try:
    print(*sorted(file.name for file in hub.fetch("our/model", Reporter()).iterdir()))
except ModelError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        path = self.path.partition("?")[0]
        name = path.rpartition("/")[2]
        listed = [
            {"type": "file", "path": each, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for each, data in self.server.files.items()
        ]
        about = listed if "/tree/" in path else {"id": "our/model", "sha": COMMIT}
        body = self.server.files.get(name) or json.dumps(about).encode()
        self.send_response(403 if self.server.refused in (name, "everything") else 200)
        self.send_header("content-length", str(len(body)))
        self.send_header("etag", hashlib.sha1(body).hexdigest())
        self.send_header("x-repo-commit", COMMIT)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.refused, server.requests = FILES, None, 0
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(hub, tmp_path):
    def run():
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_HOME": str(tmp_path),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_ETAG_TIMEOUT": "1500000000",  # as some mirrors advise
            "NO_PROXY": "127.0.0.1",
        }
        hub.requests = 0
        done = subprocess.run([sys.executable, "-c", FETCH], env=environment, capture_output=True)
        assert done.stderr == b""
        return done.stdout.decode().strip()

    return run


@pytest.mark.parametrize("file", [SHARDS["b"], "tokenizer.json"])
def test_half_a_model_is_never_taken_for_the_whole(hub, fetch, file):
    hub.refused = file
    assert fetch().startswith("absent: Could not download the model our/model")
    hub.refused = None
    assert fetch() == f"absent: {WHOLE}"
    assert (fetch(), hub.requests) == (f"cached: {WHOLE}", 0)


@pytest.mark.parametrize("files", ["*.safetensors", SHARDS["b"], "tokenizer.json", "modules.json"])
def test_a_download_that_another_program_began_is_finished(hub, fetch, tmp_path, files):
    """Such a download has no list of the model's files."""
    fetch()
    (model,) = tmp_path.glob("hub/models--*")
    shutil.rmtree(model / "trees")
    assert (fetch(), hub.requests) == (f"cached: {WHOLE}", 0)
    for file in (model / "snapshots" / COMMIT).glob(files):
        file.unlink()
    hub.refused = "everything"
    assert fetch().startswith("absent: Could not download the model our/model")
    hub.refused = None
    assert fetch() == f"absent: {WHOLE}"


def test_a_model_with_no_safetensors_is_refused_for_that(hub, fetch):
    hub.files = {"config.json": b"{}", "pytorch_model.bin": b"pickle"}
    for _ in range(2):
        assert fetch().startswith("absent: The model our/model has no weights in safetensors")
