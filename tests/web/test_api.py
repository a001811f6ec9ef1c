import json
import os
import shutil
import time
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import httpx
import pytest

from tests import footage
from vtgraph import Library
from vtgraph.errors import UsageError
from vtgraph.search.request import MAX_QUERY_CHARACTERS
from vtgraph.search.words import marked
from vtgraph.web.server import Server


def test_only_our_own_page_with_the_token_is_answered(library, site, client):
    assert client.get("/library").json()["videos"] == []
    assert "default-src 'self'" in httpx.get(site.origin).headers["content-security-policy"]
    assert httpx.get(f"{site.origin}/api/library", params={"token": site.token}).is_success
    paths = client.get("/openapi.json").json()["paths"]
    for path, methods in paths.items():
        for method in methods:
            assert httpx.request(method, site.origin + path).status_code == 401
    for headers, status in [
        ({"authorization": "Bearer wrong"}, 401),
        ({"host": "rebound.example"}, 403),
        ({"host": "127.0.0.1.rebound.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": site.origin}, 200),
    ]:
        assert client.get("/library", headers=headers).status_code == status
    assert client.post("/ask", content=b" " * 2_000_001).status_code == 413
    assert client.post("/ask", content=iter([b"{}"])).status_code == 411
    with pytest.raises(UsageError, match="is taken"):
        Server(library, httpx.URL(site.origin).port)


def test_only_the_librarys_own_media_is_served_in_ranges(library, client, talk, site):
    (added,) = library.add(talk)
    video = f"/videos/{added.id}"
    part = client.get(f"{video}/file", headers={"range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, talk.read_bytes()[10:20])
    assert client.get(f"{video}/picture", params={"t": 60, "side": 32}).content[:2] == b"\xff\xd8"
    assert client.get(f"{video}/preview/1").headers["content-type"] == "video/mp4"
    assert client.get(f"{video}/preview/13").status_code == 404
    for path in ("/videos/talk.mp4/file", "/videos/..%2F..%2Fvtgraph.toml/file", "/nodes/x"):
        assert client.get(path).is_client_error
    assert httpx.get(f"{site.origin}/..%2Fserver.py").status_code == 404

    os.utime(talk, (1, 1))
    assert client.get(video).json()["source"] == "file"
    talk.write_bytes(bytes(talk.stat().st_size))
    assert client.get(video).json()["source"] == "stills"
    assert "moved or changed" in client.get(f"{video}/file").json()["detail"]


def test_bad_requests_are_explained(client):
    assert "k must be" in client.get("/search", params={"q": "a", "k": 0}).json()["detail"]
    assert client.get("/search").json()["detail"] == "q: Field required."
    assert "cannot be read as an image" in client.post("/search", content=b"x").json()["detail"]
    (line,) = client.post("/ask", json={"question": "Who?", "mode": "agent"}).text.splitlines()
    assert "needs a larger language model" in json.loads(line)["error"]


def test_an_upload_stays_in_the_library_and_a_bad_one_is_not_kept(library, client, tmp_path):
    def send(name, content):
        return client.put("/uploads/00c0ffee", params={"name": name}, content=content)

    assert send("../../otters.srt", footage.srt([(1, 5, "Otters.")])).status_code == 204
    assert send("broken.mp4", b"no video").status_code == 204
    assert "not a video" in send("page.html", b"<p>").json()["detail"]
    assert client.post("/uploads/00c0ffee").status_code == 202
    while (contents := client.get("/library").json())["additions"][0]["state"] in (
        "waiting",
        "working",
    ):
        time.sleep(0.05)
    assert "broken.mp4 is cut short, damaged" in contents["additions"][0]["messages"][-1]
    kept = [str(path) for path in (library.folder / "uploads").glob("*/*")]
    assert kept == [video["path"] for video in contents["videos"]] and len(kept) == 1

    moved = shutil.copytree(library.folder, tmp_path / "moved")
    with Library.open(moved) as there:
        assert there.file("_.._otters.srt").is_relative_to(moved)


def test_the_longest_query_fits_in_an_address(site):
    address = f"{site.origin}/api/search?token={site.token}&q={quote('猫' * MAX_QUERY_CHARACTERS)}"
    assert build_opener(ProxyHandler({})).open(address).read() == b"[]"


def test_the_matched_words_are_marked():
    pieces = marked("Two Cats, a catalogue, 机器学习和猫", "the cat 学习")
    assert [text for text, is_match in pieces if is_match] == ["Cats", "学习"]
    assert "".join(text for text, _ in pieces) == "Two Cats, a catalogue, 机器学习和猫"
