import socket
import subprocess
import sys
from fractions import Fraction
from functools import partial
from itertools import pairwise

import av
import numpy as np
import pytest
from PIL import Image

from tests.footage import moving, write_audio, write_video
from vtgraph.errors import MediaError
from vtgraph.media import audio
from vtgraph.media.container import probe
from vtgraph.media.decoders import decoder
from vtgraph.media.decoders import pyav as pyav_scan
from vtgraph.media.frames import Sampling


def x264(parameters):
    return {"options": {"x264-params": parameters}}


CHEAP = {
    "plain.mp4": x264("keyint=70"),
    "open-gop.mp4": x264("keyint=33:open-gop=1:bframes=3:b-adapt=0:scenecut=0"),
    "one-keyframe.mkv": x264("keyint=infinite:scenecut=0"),
    "late-start.ts": {**x264("keyint=45"), "start": 100},
    "one-frame-a-second.mp4": {**x264("bframes=3:b-adapt=0"), "fps": 1},
    "ten-bit.mp4": {**x264("keyint=45"), "pix_fmt": "yuv420p10le"},
    "interlaced.mp4": x264("keyint=45:interlaced=1"),
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=45:log-level=none"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "45", "deadline": "realtime"}},
    "av1.mp4": {"codec": "libsvtav1", "options": {"g": "45", "preset": "12"}},
}
AWKWARD = {
    "intra-refresh.mkv": x264("keyint=30:intra-refresh=1:bframes=0"),
    "b-frames.avi": {"codec": "mpeg4", "options": {"bf": "2", "g": "45"}},
    "h264.avi": x264("keyint=45"),
    "program-stream.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}, "fps": 25},
}


def footage(folder, name):
    return write_video(folder / name, moving, 41, **{"fps": 10, **(CHEAP | AWKWARD)[name]})


def check_samples(path):
    frames = list(pyav_scan.scan(path, Sampling()))
    assert [int(frame.time // 2) for frame in frames] == list(range(21))
    assert max(b.time - a.time for a, b in pairwise(frames)) < 3.5
    return frames


@pytest.mark.parametrize("name", CHEAP)
def test_each_cell_gets_the_frame_that_a_full_decode_has_there(tmp_path, name, monkeypatch):
    path = footage(tmp_path, name)
    with av.open(path) as file:
        origin = file.start_time / av.time_base
        expected = {
            round(frame.time - origin, 3): frame.to_ndarray(format="rgb24")
            for frame in file.decode(video=0)
        }
    monkeypatch.delattr(pyav_scan, "decode_all")  # the cheap path must do it all
    assert all(np.array_equal(pixels, expected[time]) for time, pixels, *_ in check_samples(path))


@pytest.mark.parametrize("name", AWKWARD)
def test_files_that_defeat_the_cheap_path_still_give_the_right_frames(tmp_path, name):
    path = footage(tmp_path, name)
    with av.open(path) as file:
        all_frames = [f.to_ndarray(format="rgb24") for f in file.decode(video=0)]
    for time, pixels, *_ in check_samples(path):
        index = next(i for i, other in enumerate(all_frames) if np.array_equal(pixels, other))
        assert index / len(all_frames) * 41 == pytest.approx(time, abs=0.25)


@pytest.mark.parametrize("name", ["open-gop.mp4", "one-keyframe.mkv", *AWKWARD])
def test_frames_can_be_made_again_from_their_times(tmp_path, name):
    path = footage(tmp_path, name)
    wanted = {x.time: x.pixels for x in list(pyav_scan.scan(path, Sampling()))[3::8]}
    again = {x.time: x.pixels for x in pyav_scan.scan(path, Sampling(times=set(wanted)))}
    assert again.keys() == wanted.keys()
    assert all(np.array_equal(again[time], wanted[time]) for time in wanted)


def test_any_frame_can_be_asked_for(tmp_path):
    times = {7.1, 7.2, 7.3, 7.4}
    frames = pyav_scan.scan(footage(tmp_path, "plain.mp4"), Sampling(times=times))
    assert {frame.time for frame in frames} == times


@pytest.mark.parametrize("name", ["pyav", "decord"])
def test_both_decoders_sample_upright_frames_of_the_size_asked(tmp_path, name):
    draw = partial(moving, size=(320, 192))  # with AVX-512, decord turns only multiples of 64
    path = write_video(tmp_path / "phone.mp4", draw, 9, rotation=90)
    frames = list(decoder(name)(path, Sampling(max_side=80)))
    assert [int(frame.time // 2) for frame in frames] == [0, 1, 2, 3, 4]
    upright = np.asarray(draw(0).rotate(90, expand=True).resize((48, 80)), float)
    assert np.abs(frames[0].pixels - upright).mean() < 6


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_are_turned_and_mirrored_as_the_file_says(tmp_path, rotation, mirrored):
    path = write_video(tmp_path / "a.mp4", moving, 1, rotation=rotation, mirrored=mirrored)
    shown = np.asarray(moving(0).rotate(rotation, expand=True), float)[:, :: -1 if mirrored else 1]
    assert np.abs(next(pyav_scan.scan(path, Sampling())).pixels - shown).mean() < 3


def test_a_rare_colour_space_is_read(tmp_path):
    path = write_video(tmp_path / "a.mp4", moving, 1, options={"colorspace": "ycgco"})
    assert (
        np.abs(next(pyav_scan.scan(path, Sampling())).pixels - np.asarray(moving(0), float)).mean()
        < 4
    )


def test_hdr_is_not_dull_and_keeps_its_highlights(tmp_path):
    tags = {"colorspace": "bt2020nc", "color_primaries": "bt2020", "color_trc": "smpte2084"}
    colours = np.uint8([[(140, 90, 70), (170, 170, 170), (190, 190, 190)]])
    image = Image.fromarray(colours).resize((96, 32), Image.Resampling.NEAREST)
    path = write_video(tmp_path / "a.mp4", lambda _: image, 3, options=tags)
    _, frame = pyav_scan.scan(path, Sampling())
    (red, _, blue), bright, brighter = frame.pixels[16, 16::32].tolist()
    assert red - blue > 100 and bright[1] < brighter[1]


def test_pixels_come_out_square(tmp_path):
    path = write_video(tmp_path / "wide.mp4", moving, 1, pixel_shape=Fraction(3, 2))
    assert next(pyav_scan.scan(path, Sampling())).pixels.shape == (96, 240, 3)


def test_a_file_cut_short_gives_what_plays(tmp_path):
    path = footage(tmp_path, "one-keyframe.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 6 < len(list(pyav_scan.scan(path, Sampling()))) < 15


def test_damage_gives_frames_or_a_clear_error(tmp_path):
    whole = np.frombuffer(write_video(tmp_path / "a.mp4", moving, 9, sound=True).read_bytes(), "u1")
    random, outcomes = np.random.default_rng(1), set()
    for _ in range(60):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=40)] = random.integers(256, size=40)
        (path := tmp_path / "damaged.mp4").write_bytes(damaged.tobytes())
        try:
            if probe(path).has_audio:
                next(audio.windows(path), None)
            outcomes.add(bool(list(pyav_scan.scan(path, Sampling()))))
        except MediaError as error:
            outcomes.add("damaged.mp4" in str(error) or error)
    assert True in outcomes and outcomes <= {True, False}


def test_a_video_without_a_stated_length_is_measured(tmp_path):
    path = write_video(tmp_path / "live.mkv", moving, 7, container_options={"live": "1"})
    assert probe(path).duration == pytest.approx(7, abs=0.5)


def test_a_playlist_posing_as_a_video_opens_nothing(tmp_path):
    write_video(tmp_path / "private.mp4", moving, 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        for text in (
            "ffconcat version 1.0\nfile private.mp4\nduration 1\n",
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
        ):
            (tmp_path / "trap.mp4").write_text(text)
            with pytest.raises(MediaError):
                probe(tmp_path / "trap.mp4")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_sound_comes_in_windows_that_tile_it(tmp_path):
    windows = list(audio.windows(write_audio(tmp_path / "long.wav", 700)))
    assert len(windows) == 3
    assert all(a.end == pytest.approx(b.start) for a, b in pairwise(windows))
    assert (windows[0].start, windows[-1].end) == (0, pytest.approx(700, abs=0.01))


def test_pytorch_still_works_after_decord_is_loaded():
    code = (
        "import vtgraph.media.decoders.decord, torch; torch.ones(400, 400) @ torch.ones(400, 400)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
