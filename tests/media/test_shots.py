import pytest
from PIL import Image, ImageOps

from tests.footage import moving, screen, write_video
from vtgraph.media.changes import analyse
from vtgraph.media.decoders import decoder
from vtgraph.media.frames import Sampling
from vtgraph.media.shots import with_shots
from vtgraph.media.spans import SpanReader
from vtgraph.tree.plan import PRESETS, plan_tree

FIXED_GROUPS = {"g": "50", "sc_threshold": "0"}


def scanned(path):
    sampling = Sampling(2, max_side=960)
    frames = with_shots(path, decoder("pyav")(path, sampling), sampling, adds_frames=True)
    return list(analyse(frames, PRESETS["standard"]))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mp4", "libx264", {}), ("b.mp4", "libx264", FIXED_GROUPS), ("c.mkv", "mpeg4", {"g": "1"})],
)
def test_cuts_are_found_to_the_frame_and_a_flash_is_none(tmp_path, name, codec, options):
    cuts = [1.24, 4.36, 5.12, 8.84]

    def draw(time):
        if 6.99 < time < 7.05:
            return Image.new("RGB", (160, 96), "white")
        is_odd = sum(time > cut - 0.01 for cut in cuts) % 2
        return ImageOps.invert(moving(time)).rotate(45) if is_odd else moving(time)

    samples = scanned(write_video(tmp_path / name, draw, 9.6, fps=25, codec=codec, options=options))
    assert [cut for sample in samples for cut in sample.cuts] == cuts
    nodes = plan_tree("v", 9.6, samples, [], PRESETS["standard"])
    assert set(cuts) <= {node.start for node in nodes if node.level == 3}


@pytest.mark.parametrize("span", [(4.4, 5.4), (18.8, 20)])
def test_a_brief_line_is_kept_and_little_else_is_decoded(tmp_path, monkeypatch, span):
    def draw(time):
        lines = [
            "Please stand by",
            *["The code is juniper"] * (span[0] <= round(time, 2) < span[1]),
        ]
        return screen(lines, (480, 270))

    looked, read = [], SpanReader.frames
    monkeypatch.setattr(SpanReader, "frames", lambda *a: looked.append(a[1]) or read(*a))
    path = write_video(tmp_path / "a.mp4", draw, 20, fps=10, options=FIXED_GROUPS)
    nodes = plan_tree("v", 20, scanned(path), [], PRESETS["standard"])
    (frame,) = (node for node in nodes if node.level == 3 and node.start == span[0])
    assert frame.end == pytest.approx(span[1], abs=0.3) and len(looked) <= 4
    again = decoder("pyav")(path, Sampling(2, {frame.timestamp}))
    assert [each.time for each in again] == [frame.timestamp]
