from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from tests.footage import moving, write_audio, write_video
from vtgraph.media.container import probe

PAGE = """<html><title>Knots / Part 1</title><video src="a.mp4">
<track kind="captions" srclang="en" src="a.vtt"></video></html>"""
FEED = """<?xml version="1.0"?><rss version="2.0"><channel><title>All</title>{}</channel></rss>"""
SPLIT = """<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT4S"><Period>
<AdaptationSet mimeType="video/mp4" codecs="avc1.64000a">
<Representation id="big" height="2160" bandwidth="9"><BaseURL>absent.mp4</BaseURL></Representation>
<Representation id="small" height="360" bandwidth="2"><BaseURL>b.mp4</BaseURL></Representation>
</AdaptationSet><AdaptationSet mimeType="audio/mp4" codecs="mp4a.40.2">
<Representation id="sound" bandwidth="1"><BaseURL>b.m4a</BaseURL></Representation>
</AdaptationSet></Period></MPD>"""


class Handler(SimpleHTTPRequestHandler):
    """Serves ranges, and while the server `breaks`, only 2,000 bytes of a video at a time."""

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        self.server.asked.append((self.path, start))
        if not (
            self.path.endswith(".mp4") and (file := Path(self.directory, self.path[1:])).exists()
        ):
            return super().do_GET()
        data = file.read_bytes()
        self.send_response(206 if start else 200)
        self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        return self.wfile.write(data[start : start + 2000 if self.server.breaks else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    (root := tmp_path / "site").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        server.url, server.asked, server.breaks = (
            f"http://127.0.0.1:{server.server_port}",
            [],
            False,
        )
        write_video(root / "a.mp4", moving, 20)
        write_video(root / "b.mp4", moving, 4)
        write_audio(root / "b.m4a", 4, "aac")
        (root / "a.vtt").write_text("WEBVTT\n\n00:07.000 --> 00:19.000\nNow tie the bowline.\n")
        (root / "a.html").write_text(PAGE)
        (root / "b.mpd").write_text(SPLIT)
        links = (f"{server.url}/{name}" for name in ("a.html", "gone.html", "b.mpd"))
        items = "".join(f"<item><link>{link}</link></item>" for link in links)
        (root / "all.xml").write_text(FEED.format(items))
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_link_is_resumed_indexed_fetched_once_and_removed(library, site):
    link, site.breaks, stages = f"{site.url}/a.html", True, set()
    (failed,) = library.add(link, until="speech")
    assert (failed.state, failed.name, library.videos()) == ("failed", link, [])

    site.asked[:], site.breaks = [], False
    (result,) = library.add(link, until="speech", progress=lambda step: stages.add(step.stage))
    assert [start > 0 for path, start in site.asked if path == "/a.mp4"] == [True]
    assert (result.state, result.link, "download" in stages) == ("added", link, True)
    assert result.video.title.startswith("Knots / Part 1")
    assert library.search("bowline")[0].url == f"{link}#t=7"

    site.asked.clear()
    states = [each.state for each in library.add(f"{site.url}/all.xml", until="speech")]
    assert states == ["unchanged", "added", "failed"]
    assert not {"/a.mp4", "/a.vtt", "/absent.mp4"} & {path for path, _ in site.asked}
    joined = probe(library.file("b.mp4"))
    assert joined.has_picture and joined.has_audio

    library.remove(result.id, yes=True)
    assert not result.path.parent.exists()


def test_only_a_link_that_the_user_gives_is_fetched(library, site, tmp_path):
    (playlist := tmp_path / "list.mp4").write_text(f"#EXTM3U\n#EXTINF:4,\n{site.url}/a.mp4\n")
    results = library.add([playlist, Path(f"{site.url}/a.mp4")])
    assert ([each.state for each in results], site.asked) == (["failed"] * 2, [])
