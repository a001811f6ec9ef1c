"""Each scene goes through a real encoder, so that compression noise is part of the test."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.footage import screen, write_video
from vtgraph.media.changes import ANALYSIS_SIDE, analyse
from vtgraph.media.decoders.pyav import scan
from vtgraph.media.frames import Sampling
from vtgraph.tree.plan import PRESETS

OUTPUT = [f"drwxr-xr-x {n} user staff 4096 report-{n * 37}.txt" for n in range(20)]


@pytest.fixture
def kept(tmp_path):
    def kept(draw, seconds, detail="standard"):
        path = write_video(
            tmp_path / "a.mp4",
            draw,
            seconds,
            fps=1,
            options={"g": "2", "sc_threshold": "0", "preset": "veryfast"},
        )
        samples = analyse(scan(path, Sampling(max_side=ANALYSIS_SIDE)), PRESETS[detail])
        return [sample.time for sample in samples if sample.differs]

    return kept


def filmed(image, time):
    grain = np.random.default_rng(int(time)).normal(0, 4, (image.height, image.width, 1))
    return Image.fromarray(np.clip(np.asarray(image) + grain, 0, 255).astype(np.uint8))


def lecturer(image, x, y=110):
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((x - 50, y + 50, x + 50, y + 260), 30, "#2b3440")
    pen.ellipse((x - 24, y, x + 24, y + 56), "#d9a57e")
    return image


def room():
    image = Image.new("RGB", (640, 360), "#b99a6b")
    ImageDraw.Draw(image).rectangle((20, 30, 250, 220), "#1f2f28")
    ImageDraw.Draw(image).rectangle((0, 300, 640, 360), "#6d4c2f")
    return image


def test_a_new_line_in_a_terminal_is_kept_and_a_blinking_cursor_is_not(kept):
    def draw(time):
        image = screen(OUTPUT + ["$ make clean"] * (time >= 6))
        if time % 4 < 2:
            ImageDraw.Draw(image).rectangle((12, 600, 22, 620), "white")
        return image

    assert kept(draw, 12) == [0, 6]


def test_a_changed_line_in_a_terminal_is_kept(kept):
    def draw(time):
        return screen([*OUTPUT, "tests: 14 passed" if time < 4 else "error: disk is full"])

    assert kept(draw, 8) == [0, 4]


def test_a_new_slide_is_kept_beside_a_presenter_who_is_not(kept):
    def draw(time):
        words = ["Results", "- faster", "- smaller"] if time < 8 else ["Methods", "- survey"]
        slide = screen(words, (960, 540), 40, "black", "white")
        slide.paste(
            filmed(lecturer(room(), 400 + time * 17 % 40), time).resize((240, 135)), (710, 395)
        )
        return slide

    assert kept(draw, 16) == [0, 8]


def test_a_lecturer_shifting_his_weight_is_not_kept(kept):
    assert kept(lambda t: filmed(lecturer(room(), 400 + t * 37 % 60, 105 + t % 7), t), 30) == [0]


def test_a_small_car_that_passes_in_three_seconds_is_kept(kept):
    def draw(time):
        image = room()
        if 7 <= time < 10:
            x = (time - 7) * 200 + 50
            ImageDraw.Draw(image).rectangle((x, 250, x + 60, 280), "#2255dd")
        return filmed(image, time)

    assert kept(draw, 16) == [0, 8, 10]


def test_blank_frames_are_kept_only_in_full(kept):
    def draw(time):
        return (
            room() if 4 <= time < 8 else Image.new("RGB", (640, 360), "white" if time else "black")
        )

    assert kept(draw, 12) == [4]
    assert kept(draw, 12, "full") == [0, 2, 4, 6, 8, 10]


def test_quick_spaces_its_frames_out(kept):
    def draw(time):
        return screen(OUTPUT[: 2 + int(time) // 2], (640, 360))

    assert len(kept(draw, 22)) == 11
    assert kept(draw, 22, "quick") == [0, 10, 20]
