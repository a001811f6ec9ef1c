import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import srt, tone, write_tracks
from vtgraph.errors import MediaError
from vtgraph.media.subtitles import parse_subtitles, read_subtitles
from vtgraph.media.subtitles.embedded import text_tracks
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
    "karaoke": "[Events]\nComment: 0,0:00:01.00,0:00:02.50,A,,0,0,0,karaoke,{\\k9}Tom & "
    "Jer{\\k5}ry, at last\nDialogue: 0,0:00:01.00,0:00:01.50,A,,0,0,0,fx,{\\pos(1,1)}Jer\n"
    "Dialogue: 0,1:01:01.25,1:01:02.90,A,,0,0,0,,{\\p1}m 0 0{\\c&H0&} l 9 9{\\p0}1984\n"
    "Dialogue: 1,1:01:01.30,1:01:03.00,A,,0,0,0,,{\\blur2}1984\n",
    "highlighted": srt(
        [
            (1, 1.5, "<u>Tom</u> & Jerry, at last"),
            (1.5, 1.7, "Tom & Jerry, at last"),
            (1.8, 2.5, 'Tom & <font color="#0f0">Jerry,</font> at last'),
            CUES[1],
        ]
    ),
    "growing": srt(
        [(1, 1.2, "Tom"), (1.2, 1.4, "Tom &"), (1.4, 2, "Tom & Jerry,"), (2, *CUES[0][1:]), CUES[1]]
    ),
    "ruby": SRT.replace("Tom", "<ruby>T<rp>(</rp><rt>tee</rt><rp>)</rp>om<rt>oh em</ruby>"),
    "ttml": '<?xml version="1.0" encoding="utf-16"?>\n<tt xmlns="http://www.w3.org/ns/ttml" '
    'xmlns:p="http://www.w3.org/ns/ttml#parameter" p:tickRate="100" p:frameRate="24" xmlns:s='
    '"http://www.w3.org/ns/ttml#styling"><body><div begin="1s"><p begin="0t" dur="150t"><span '
    's:ruby="container"><span s:ruby="base">Tom</span><span s:ruby="text">tomu</span></span> &amp;'
    '\n Jerry,<br/>at last</p></div><div><p begin="01:01:01:06" end="3663s">1984</p>'
    "</div></body></tt>",
    "dfxp": '<TT xmlns="http://www.w3.org/2006/10/ttaf1"><BODY><DIV><P BEGIN="00:00:01,000" END='
    '"00:00:02,500">Tom & Jerry, at last</P><P><SPAN BEGIN="01:01:01.25" END="01:01:03">1984</SPAN>'
    "</P></DIV></BODY></TT>",
    "whisper": json.dumps({"text": "", "Segments": [cue._asdict() for cue in CUES]}),
    "transformers": json.dumps({"chunks": [{"timestamp": c[:2], "text": c.text} for c in CUES]}),
    "whisper.cpp": json.dumps(
        {
            "transcription": [
                {"offsets": {"from": cue.start * 1000, "to": cue.end * 1000}, "text": cue.text}
                for cue in CUES
            ]
        }
    ),
    "json3": '{"events": [{"tStartMs": 0, "id": 1}, {"tStartMs": 1000, "dDurationMs": 1500, "segs":'
    ' [{"utf8": "Tom &"}, {"utf8": " Jerry,\\nat last"}]}, {"tStartMs": 2000, "segs": [{"utf8": '
    '"\\n"}]}, {"tStartMs": 3661250, "dDurationMs": 1750, "segs": [{"utf8": "1984"}]}]}',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cues(form):
    assert parse_subtitles(FORMS[form]) == (CUES, [])
    if "\r" not in FORMS[form]:
        assert parse_subtitles("\ufeff" + FORMS[form].replace("\n", "\r\n")).cues == CUES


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


@given(
    st.lists(st.sampled_from("".join(list(FORMS.values())[:-6]).splitlines()) | st.text(max_size=9))
)
def test_any_mix_of_lines_gives_ordered_cues(lines):
    cues = parse_subtitles("\n".join(["0", *lines])).cues
    assert all(0 <= cue.start <= cue.end and cue.text for cue in cues)
    assert [cue.start for cue in cues] == sorted(cue.start for cue in cues)


def test_one_cue_in_a_legacy_encoding_spoils_no_other(tmp_path):
    cues = [Cue(0, 1, "Déjà vu à l’école"), Cue(1, 2, "Un café très sucré"), Cue(2, 3, "Ça va")]
    data = srt(cues).encode().replace(cues[1].text.encode(), cues[1].text.encode("cp1252"))
    (file := tmp_path / "a.srt").write_bytes(data)
    assert read_subtitles(file).cues == cues
    subtitles = [(data, {"language": "fre", "title": "Full"}), (SRT.encode(), {})]
    first, second = text_tracks(
        write_tracks(tmp_path / "a.mkv", [([tone(3)], {})], subtitles=subtitles)
    )
    assert (first[:3], second.cues) == ((cues, "fre", "Full"), CUES)


@pytest.mark.parametrize(
    "reading",
    [
        "FrameCnt: {0}, DiffTime: 33ms\n[iso: 100] [shutter: 1/640.0] [latitude: 1.{0}] [alt: {0}]",
        "F/2.8, SS 120.5, ISO 100, EV -0.3, GPS (8.{0}, 47.1, 19), D {0}.5m, H 12m",
        "2026-03-01 10:15:{0} N47.{0} E8.2 {0}km/h",
    ],
)
def test_a_cameras_readings_are_not_speech(tmp_path, reading):
    (path := tmp_path / "a.srt").write_text(srt([(i, i + 1, reading.format(i)) for i in range(9)]))
    with pytest.raises(MediaError, match="camera's readings"):
        read_subtitles(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"segments": [{"start": "soon", "end": 2, "text": "Hi"}]}', "entry 1 of its `segments`"),
        ('{"segments": [{"start": 1', "JSON is damaged"),
        ("<tt><body><p begin='1s'>Hi</body></tt>", "XML is damaged"),
    ],
)
def test_damaged_json_and_xml_are_named(tmp_path, text, cause):
    (path := tmp_path / "a.json").write_text(text)
    with pytest.raises(MediaError, match=cause):
        read_subtitles(path)
