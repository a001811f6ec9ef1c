import av
import numpy as np
import pytest

from tests import footage
from tests.standins import colour_of
from vtgraph.errors import MediaError, UsageError
from vtgraph.media.clip import cut
from vtgraph.media.container import probe


def frames(path):
    with av.open(path) as file:
        return [(frame.time, frame.to_image()) for frame in file.decode(video=0)]


def test_a_hit_a_node_and_a_span_become_files(library, talk, tmp_path, transcript):
    library.add(talk)
    hit = library.search("penguins")[0]
    path = library.clip(hit, to=tmp_path)
    assert path.name == "talk_26.0-50.0s.mp4"
    assert (round(probe(path).duration), probe(path).has_audio) == (24, True)
    assert library.clip(hit.node_ids[0], to=tmp_path, margin=30).name == "talk_0.0-80.0s.mp4"

    shown = frames(library.clip("talk.mp4", "0:50", 54, to=tmp_path / "a: b.mp4"))
    assert all(colour_of(image) == ("green" if t < 2 else "blue") for t, image in shown)

    original = talk.read_bytes()
    for mistake in ({"to": path}, {"to": talk, "overwrite": True}, {"to": tmp_path / "x.gif"}):
        with pytest.raises(UsageError):
            library.clip(hit, **mistake)
    for span in ((), (9, 3), (500, 600)):
        with pytest.raises(UsageError):
            library.clip("talk.mp4", *span, to=tmp_path)
    assert talk.read_bytes() == original
    talk.write_bytes(original + b"x")
    with pytest.raises(MediaError, match="moved or changed"):
        library.clip(hit, to=path, overwrite=True)
    assert not list(tmp_path.glob(".*.part"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("turned.mp4", {"rotation": 90}),
        ("late.ts", {"start": 7}),
        ("still.mkv", {"fps": 1}),
        ("odd.webm", {"codec": "libvpx-vp9", "options": {"deadline": "realtime"}}),
    ],
)
def test_a_clip_starts_on_time_whatever_the_file(tmp_path, name, options):
    def draw(time):
        return footage.card("red" if time < 25 else "blue").resize((64, 48 + ("odd" in name)))

    source = footage.write_video(tmp_path / name, draw, 30, **options)
    cut(source, 23.5, 26.5, tmp_path / "clip.mp4")
    shown = frames(tmp_path / "clip.mp4")
    assert shown[0][0] == 0
    assert probe(tmp_path / "clip.mp4").duration == pytest.approx(3, abs=0.15)
    assert all(colour_of(image) == ("red" if t < 1.49 else "blue") for t, image in shown)
    assert (shown[0][1].width < shown[0][1].height) == ("turned" in name)


def test_sound_alone_is_cut_too(tmp_path):
    cut(footage.write_audio(tmp_path / "tone.wav", 40), 31, 33.5, tmp_path / "clip.m4a")
    with av.open(tmp_path / "clip.m4a") as file:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    assert len(samples) / 48_000 == pytest.approx(2.5, abs=0.05)
    assert np.abs(samples[:4800]).max() > 0.1
