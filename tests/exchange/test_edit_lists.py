import csv
import io
from fractions import Fraction
from xml.etree import ElementTree

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import footage
from vtgraph.media.container import probe
from vtgraph.media.timecodes import Clock

NTSC = Fraction(30000, 1001)


@pytest.mark.parametrize(
    ("clock", "seconds", "timecode"),
    [
        (Clock(Fraction(25)), 3661.4, "01:01:01:10"),
        (Clock(Fraction(24000, 1001)), 3600, "00:59:56:10"),
        (Clock(NTSC), 3600, "00:59:56:12"),
        (Clock(NTSC, drops=True), 3600, "01:00:00;00"),
        (Clock(NTSC, drops=True), 60.06, "00:01:00;02"),
    ],
)
def test_timecodes(clock, seconds, timecode):
    assert clock.timecode(clock.frames(seconds)) == timecode


@given(st.integers(0, 2_000_000), st.sampled_from([NTSC, 2 * NTSC]), st.booleans())
def test_a_timecode_gives_back_its_frame(frame, rate, drops):
    clock = Clock(rate, drops)
    parts = clock.timecode(frame).replace(";", ":").split(":")
    assert clock.frames_at(*map(int, parts)) == frame


def test_hits_as_lists_and_as_a_reel(library, vtgraph, tmp_path):
    red = footage.write_video(tmp_path / "a & b.mp4", lambda _: footage.card("red"), 5, fps=25)
    tall = footage.card("blue").resize((48, 80))
    blue = footage.write_video(tmp_path / "c.mp4", lambda _: tall, 4, sound=True)
    red.with_suffix(".srt").write_text(footage.srt([(1, 3.2, "=SUM(A1) wombat <one>")]))
    blue.with_suffix(".srt").write_text(footage.srt([(2, 3, "Another wombat.")]))
    library.add([red, blue], until="speech", whisper="off")

    def listed(format):
        return vtgraph("search", "wombat", "--all", "--format", format).out

    rows = list(csv.DictReader(io.StringIO(listed("csv").removeprefix("\ufeff"))))
    assert (rows[0]["text"], rows[0]["end"]) == ("'=SUM(A1) wombat <one>", "3.2")
    events = [line.split()[2:] for line in listed("edl").splitlines() if line.startswith("00")]
    assert events == [
        ["V", "C", "00:00:01:00", "00:00:03:05", "00:00:00:00", "00:00:02:05"],
        ["AA/V", "C", "00:00:02:00", "00:00:03:00", "00:00:02:05", "00:00:03:05"],
    ]
    clips = ElementTree.fromstring(listed("xml")).findall(".//clipitem")
    times = [[int(clip.findtext(tag)) for tag in ("in", "out", "start")] for clip in clips]
    assert times == [[25, 80, 0], [50, 75, 55], [50, 75, 55]]
    assert clips[0].findtext("file/pathurl").endswith("/a%20%26%20b.mp4")

    vtgraph("clip", "--search", '"wombat"', "-k", 8, "-o", reel := tmp_path / "reel.mp4")
    assert probe(reel).duration == pytest.approx(3.2, abs=0.1)
    with av.open(reel) as file:
        pictures = [frame.to_image() for frame in file.decode(video=0)]
    assert {picture.size for picture in pictures} == {(160, 96)}
    middles = (picture.getpixel((80, 10)) for picture in (pictures[0], pictures[-1]))
    assert {pixel.index(max(pixel)) for pixel in middles} == {0, 2}
