"""Files as people have them, each through the whole of `add`."""

import shutil
import struct
import subprocess
import sys
import zlib
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image

from tests.footage import card, moving, srt, write_video
from vtgraph.errors import MediaError
from vtgraph.media.audio import windows
from vtgraph.media.container import probe


def added(library, path):
    (result,) = library.add(path)
    assert (result.state, result.error) == ("added", None)
    assert library.issues() == []
    return result, [node for node in library.tree(result.id) if node.level == 3]


def test_a_size_that_changes_midway(library, tmp_path):
    small = write_video(tmp_path / "a.ts", lambda _: card("red"), 6)
    large = write_video(tmp_path / "b.ts", lambda _: card("blue").resize((320, 240)), 5, start=7)
    (path := tmp_path / "joined.ts").write_bytes(small.read_bytes() + large.read_bytes())
    result, frames = added(library, path)
    assert result.video.duration == pytest.approx(12, abs=0.5)
    assert [Image.open(frame.frame).size for frame in frames] == [(160, 96), (320, 240)]


def test_recordings_joined_with_their_own_clocks_are_not_half_read(tmp_path):
    one, other = (write_video(tmp_path / f"{n}.ts", moving, n).read_bytes() for n in (8, 6))
    (path := tmp_path / "joined.ts").write_bytes(one + other)
    with pytest.raises(MediaError, match=r"goes back after 0:0[78].*ffmpeg"):
        probe(path)


def test_a_broadcast_that_lost_a_packet_is_heard_and_not_too_loud(tmp_path):
    with av.open(path := tmp_path / "news.ts", "w") as file:
        stream = file.add_stream("ac3", 48000, layout="5.1")
        tone = np.tile(0.9 * np.sin(np.arange(2 * 48000, dtype=np.float32) / 20), (6, 1))
        frame = av.AudioFrame.from_ndarray(tone, "fltp", "5.1")
        frame.sample_rate, frame.pts = 48000, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    whole = path.read_bytes()
    assert 0.8 < np.abs(next(windows(path)).samples).max() < 1
    for lost in range(200 * 188, 220 * 188, 188):
        path.write_bytes(whole[:lost] + whole[lost + 188 :])
        assert next(windows(path)).end == pytest.approx(2, abs=0.2)


def test_4k_is_kept_at_full_hd_and_one_frame_is_a_video(library, tmp_path):
    options = {"fps": 25, "options": {"preset": "ultrafast"}}
    path = write_video(
        tmp_path / "a.mp4", lambda _: card("red").resize((3840, 2160)), 0.04, **options
    )
    (frame,) = added(library, path)[1]
    assert Image.open(frame.frame).size == (1920, 1080)
    assert library.search("red")[0].frame == frame.frame


def test_cover_art_is_no_picture(library, tmp_path):
    with av.open(path := tmp_path / "song.mp3", "w") as file:
        sound, cover = file.add_stream("mp3", 44100, layout="mono"), file.add_stream("mjpeg")
        cover.width, cover.height, cover.pix_fmt = 160, 96, "yuvj420p"
        cover.disposition = av.stream.Disposition.attached_pic
        file.mux(cover.encode(av.VideoFrame.from_image(card("red"))))
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 3 * 44100), np.float32), "fltp", "mono")
        frame.sample_rate = 44100
        file.mux([*sound.encode(frame), *sound.encode()])
    result, frames = added(library, path)
    assert (result.video.kind, frames, result.notes) == ("audio", [], ())
    assert result.video.duration == pytest.approx(3, abs=0.1)


def test_sound_whose_length_has_to_be_measured(tmp_path):
    """Write sound that is quiet and then loud, with a bit rate to match and no header."""
    with av.open(path := tmp_path / "talk.aac", "w") as file:
        stream = file.add_stream("aac", 16000, layout="mono")
        noise = np.random.default_rng(0).uniform(-1, 1, (1, 60 * 16000)).astype(np.float32)
        noise[:, : 30 * 16000] = 0
        frame = av.AudioFrame.from_ndarray(noise, "fltp", "mono")
        frame.sample_rate = 16000
        file.mux([*stream.encode(frame), *stream.encode()])
    assert (probe(path).duration, probe(path).stated_duration) == (pytest.approx(60, abs=0.3), None)


@pytest.mark.parametrize(
    ("name", "is_padded"),
    [("a.mp4", False), ("a.mp4", True), ("a.mkv", False), ("a.mkv", True), ("a.avi", False)],
)
def test_a_download_cut_short_is_indexed_as_far_as_it_plays(library, tmp_path, name, is_padded):
    header_first = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, moving, 60, container_options=header_first)
    assert probe(path).stated_duration is None
    half = path.read_bytes()[: path.stat().st_size // 2]
    path.write_bytes(half + bytes(len(half) * is_padded))
    result, frames = added(library, path)
    assert 20 < result.video.duration == frames[-1].end < 35
    assert "should last 1:00 but ends at 0:" in result.notes[0]


def test_an_avi_written_to_a_pipe_is_not_taken_for_cut(tmp_path):
    with (path := tmp_path / "a.avi").open("wb") as file:
        write_video(SimpleNamespace(write=file.write, name=path.name), moving, 10, codec="mpeg4")
    assert (probe(path).duration, probe(path).stated_duration) == (10, None)


def test_a_cut_that_takes_the_header_is_named(tmp_path):
    path = write_video(tmp_path / "a.mp4", moving, 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match="cut short"):
        probe(path)


def test_paths_as_they_come(library, tmp_path):
    (folder := tmp_path / "我的 视频 [100%]").mkdir()
    write_video(folder / "a.mp4", lambda _: card("red"), 4).rename(folder / "第 1 课.MP4")
    (folder / "第 1 课.SRT").write_text(srt([(1, 3, "Otters hold hands.")]))
    (folder / "loop").symlink_to(folder)
    folder.chmod(0o555)
    before = {path: path.lstat().st_mtime_ns for path in (folder, *folder.iterdir())}
    result, _ = added(library, folder)
    assert before == {path: path.lstat().st_mtime_ns for path in (folder, *folder.iterdir())}

    folder.chmod(0o755)
    moved = shutil.move(folder, tmp_path / "moved")
    assert library.search("otters")[0].video == "第 1 课.MP4"
    with pytest.raises(MediaError, match="has been moved"):
        library.clip(result.id, 0, 2, to=tmp_path)
    assert library.add(moved)[0].state == "updated"
    assert library.clip(result.id, 0, 2, to=tmp_path).exists()


def huge_picture(path):
    """Write a movie of one PNG that is 15,000 pixels each way and takes a megabyte."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", 15_000, 15_000, 8, 0, 0, 0, 0)
    packer = zlib.compressobj(1)
    pixels = b"".join(packer.compress(bytes(15_001)) for _ in range(15_000)) + packer.flush()
    png = (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )
    with av.open(path, "w") as file:
        stream = file.add_stream("png", 1)
        stream.width, stream.height, stream.pix_fmt = 15_000, 15_000, "gray"
        packet = av.Packet(png)
        packet.stream, packet.pts, packet.dts, packet.duration = stream, 0, 0, 1000
        file.mux(packet)


REFUSE = """
import resource, sys
from pathlib import Path
from vtgraph.pipeline.intake import describe
from vtgraph.errors import VtgraphError
from vtgraph.exchange.importing.files import open_files
from vtgraph.exchange.importing.reader import TreeReader
from vtgraph.exchange.records import read_records
from vtgraph.sources.files import Source

def peak():
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit

before = peak()
for path in map(Path, sys.argv[1:]):
    try:
        if path.suffix == ".json":
            with open_files(path) as files:
                TreeReader(files, None, None).read(path.name)
        else:
            read_records(path) if path.suffix == ".jsonl" else describe(Source(path), None)
    except VtgraphError as error:
        print(error)
print(peak() - before)
"""


def test_what_is_past_a_limit_is_refused_without_being_read(tmp_path):
    huge_picture(tmp_path / "huge.mov")
    write_video(tmp_path / "long.mkv", moving, 0.4)
    with av.open(tmp_path / "long.mkv") as short, av.open(tmp_path / "days.mkv", "w") as file:
        stream = file.add_stream_from_template(short.streams.video[0])
        for day, packet in enumerate(p for p in short.demux() if p.size):
            packet.stream, packet.pts, packet.dts = stream, day * 10**9, day * 10**9
            file.mux(packet)
    (tmp_path / "late.srt").write_text(srt([(0, 101 * 3600, "At last.")]))
    for name in ("big.srt", "big.json", "big.jsonl"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(10**9)
    names = ["huge.mov", "days.mkv", "late.srt", "big.srt", "big.json", "big.jsonl"]
    command = [sys.executable, "-c", REFUSE, *(tmp_path / name for name in names)]
    *messages, megabytes = subprocess.check_output(command, text=True).splitlines()
    assert [m.split()[0] for m in messages if "limit" in m] == names, messages
    assert float(megabytes) < 100


def noise(path, codec, **container_options):
    with av.open(path, "w", container_options=container_options) as file:
        stream = file.add_stream(codec, 22050, layout="mono", bit_rate=64000)
        samples = np.random.default_rng(0).uniform(-0.5, 0.5, (1, 30 * 22050)).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        frame.sample_rate, frame.pts = 22050, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize("name", ["a.mp3", "a.wav", "a.w64", "a.caf", "a.wma"])
def test_sound_that_is_shorter_than_its_header_says_is_known_to_be_cut(tmp_path, name):
    path = noise(tmp_path / name, {"a.mp3": "mp3", "a.wma": "wmav2"}.get(name, "pcm_s16le"))
    assert (probe(path).duration, probe(path).stated_duration) == (pytest.approx(30, abs=0.2), None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert probe(path).duration == pytest.approx(15, abs=1.5)
    assert probe(path).stated_duration == pytest.approx(30, abs=2.5)


def test_whole_sound_with_no_length_or_too_short_a_one_is_not_taken_for_cut(tmp_path):
    bare = noise(tmp_path / "bare.mp3", "mp3", write_xing="0")
    (joined := tmp_path / "joined.mp3").write_bytes(noise(joined, "mp3").read_bytes() * 2)
    piped = noise(tmp_path / "piped.wav", "pcm_s16le")
    piped.write_bytes(b"RIFF\x24\xf0\xff\x7f" + piped.read_bytes()[8:])
    found = [(round(probe(p).duration), probe(p).stated_duration) for p in (bare, joined, piped)]
    assert found == [(30, None), (60, None), (30, None)]
