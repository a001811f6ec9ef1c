import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import moving, srt, write_video
from vtgraph.errors import MediaError
from vtgraph.media.subtitles import embedded_cues, parse_subtitles, read_subtitles
from vtgraph.tree.speech import Cue

CUES = [Cue(1, 2.5, "Tom & Jerry, at last"), Cue(3661.25, 3663, "1984")]
SRT = srt([(1, 2.5, "Tom & Jerry,\nat last"), CUES[1]])
FORMS = {
    "srt": SRT,
    "crlf": SRT.replace("\n", "\r\n"),
    "cr": SRT.replace("\n", "\r"),
    "twice converted": SRT.replace("\n", "\r\r\n"),
    "double spaced": SRT.replace("\n", "\n\n").replace("2\n\n01", "2\n01"),
    "no blank lines": SRT.replace("\n\n", "\n"),
    "tags": SRT.replace("Tom &", '{\\an8}<font color="#fff"><i>Tom</i></font> &amp;'),
    "loose": "0:01.0->0:02.5\nTom & Jerry, at last\n\n1:01:01,250.000009 --> 1:01:03\n1984",
    "out of order": srt(CUES[::-1]),
    "vtt": "WEBVTT - title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nfirst\n"
    "00:01.000 --> 00:02.500 line:80%\nTom<00:01.200><c.loud> &amp; Jerry,</c> at last\n\n"
    "NOTE not said\nby anyone\n\nsecond cue\n01:01:01.250 --> 01:01:03.000\n1984\n",
    "sbv": "0:00:01.000,0:00:02.500\nTom & Jerry,\nat last\n\n1:01:01.250,1:01:03.000\n1984\n",
    "ass": "[Script Info]\n[V4+ Styles]\nFormat: Name, Fontname\n[Events]\n"
    "Format: Layer, Start, End, Style, Text\nComment: 0,0:00:00.00,0:00:01.00,A,no\n"
    "Dialogue: 0,0:00:01.00,0:00:02.50,A,{\\b1}Tom & Jerry,\\Nat\\hlast\n"
    "Dialogue: 1,0:00:01.00,0:00:02.50,A,Tom & Jerry, at last\n"
    "Dialogue: 0,0:00:05.00,0:00:06.00,A,{\\p1}m 0 0 l 9 9{\\p0}\n"
    "Dialogue: 0,1:01:01.25,1:01:03.00,A,1984\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cues(form):
    assert parse_subtitles(FORMS[form]) == (CUES, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Café déjà vu, naïve “quote”", "cp1252"),
        ("It’s fine", "cp1252"),
        ("大家好，这是一条用于测试的视频。", "gbk"),
        ("é", "utf-8"),
        ("é 你好", "utf-8-sig"),
        ("é 你好", "utf-16"),
        ("é 你好", "utf-16-le"),
    ],
)
def test_encodings_are_detected(tmp_path, text, encoding):
    (path := tmp_path / "a.srt").write_bytes(srt([(1, 2, text)]).encode(encoding))
    cues, warnings = read_subtitles(path)
    assert cues == [Cue(1, 2, text)]
    assert ["--encoding" in warning for warning in warnings] == (
        [] if "utf" in encoding else [True]
    )


def test_a_named_encoding_is_used_or_refused(tmp_path):
    (path := tmp_path / "a.srt").write_bytes(srt([(1, 2, "да")]).encode("koi8-r"))
    assert read_subtitles(path, "koi8-r").cues[0].text == "да"
    with pytest.raises(MediaError, match="--encoding"):
        read_subtitles(path, "utf-8")


def test_the_words_of_a_damaged_block_are_kept_apart_and_reported():
    text = srt([(1, 2, "one"), (3, 4, "two"), (5, 6, "three")]).replace("00:00:03", "00:xx:03")
    cues, (warning,) = parse_subtitles(text)
    assert cues == [Cue(1, 2, "one"), Cue(2, 5, "two"), Cue(5, 6, "three")]
    assert "line 6" in warning


def test_rolling_captions_give_each_line_once():
    rolled = ["one", "one", "one\ntwo", "two", "two\nthree", "three", "three\none"]
    cues = parse_subtitles(srt([(i, i + 1, text) for i, text in enumerate(rolled)])).cues
    assert [cue.text for cue in cues] == ["one", "two", "three", "one"]


def test_people_may_repeat_themselves():
    said = [Cue(0, 1, "No."), Cue(1, 2, "No."), Cue(2, 3, "No."), Cue(3, 4, "if a < b and c > d")]
    assert parse_subtitles(srt(said)).cues == said


def test_text_without_cues_is_an_error_and_an_empty_file_is_not(tmp_path):
    (path := tmp_path / "a.srt").write_text("<html>404</html>")
    with pytest.raises(MediaError, match=r"a\.srt has no timed words"):
        read_subtitles(path)
    path.write_text("WEBVTT\n\n")
    assert read_subtitles(path).cues == []


@given(st.lists(st.sampled_from("".join(FORMS.values()).splitlines()) | st.text(max_size=9)))
def test_any_mix_of_lines_gives_ordered_cues(lines):
    cues = parse_subtitles("\n".join(lines)).cues
    assert all(0 <= cue.start <= cue.end and cue.text for cue in cues)
    assert [cue.start for cue in cues] == sorted(cue.start for cue in cues)


def test_the_embedded_track_in_the_language_asked_for(tmp_path):
    inputs = [write_video(tmp_path / "picture.mp4", moving, 4)]
    for language, text in (("eng", "Hello, <i>you</i>"), ("chi", "你好")):
        inputs.append(tmp_path / f"{language}.srt")
        inputs[-1].write_text(srt([(1, 2.5, text)]), encoding="utf-8")
    with av.open(path := tmp_path / "both.mkv", "w") as output:
        files = [av.open(each) for each in inputs]
        streams = [output.add_stream_from_template(file.streams[0]) for file in files]
        for stream, name in zip(streams[1:], inputs[1:], strict=True):
            stream.metadata["language"] = name.stem
        for file, stream in zip(files, streams, strict=True):
            for packet in filter(lambda packet: packet.size, file.demux()):
                packet.stream = stream
                output.mux(packet)
    assert embedded_cues(path, None) == [Cue(1, 2.5, "Hello, you")]
    assert embedded_cues(path, "zh") == [Cue(1, 2.5, "你好")]
    assert embedded_cues(inputs[0], None) == []
