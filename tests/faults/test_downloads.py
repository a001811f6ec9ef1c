"""A model hub on loopback that fails halfway, then works, then is gone."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

COMMIT = "a" * 40
FILES = {"config.json": b"{}", "model.safetensors": b"weights" * 100}
FETCH = """
from vtgraph.errors import ModelError
from vtgraph.models import hub
from vtgraph.progress import Reporter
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
            for each, data in FILES.items()
        ]
        about = listed if "/tree/" in path else {"id": "our/model", "sha": COMMIT}
        body = FILES.get(name) or json.dumps(about).encode()
        self.send_response(403 if self.server.fails and name == "model.safetensors" else 200)
        self.send_header("content-length", str(len(body)))
        self.send_header("etag", hashlib.sha1(body).hexdigest())
        self.send_header("x-repo-commit", COMMIT)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_half_a_model_is_never_taken_for_the_whole(tmp_path):
    def fetch():
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_HOME": str(tmp_path),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "NO_PROXY": "127.0.0.1",
        }
        done = subprocess.run([sys.executable, "-c", FETCH], env=environment, capture_output=True)
        assert done.stderr == b""
        return done.stdout.decode().strip()

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.fails, hub.requests = True, 0
        Thread(target=hub.serve_forever, daemon=True).start()
        assert fetch().startswith("Could not download the model our/model")
        hub.fails = False
        assert fetch() == "config.json model.safetensors"
        hub.requests = 0
        assert (fetch(), hub.requests) == ("config.json model.safetensors", 0)
        hub.shutdown()
