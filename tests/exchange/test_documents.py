import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests import footage
from vtgraph.errors import NotFoundError, UsageError
from vtgraph.exchange import exporting
from vtgraph.exchange.formats.srt import srt
from vtgraph.exchange.formats.vtt import vtt
from vtgraph.media.subtitles import parse_subtitles, read_subtitles
from vtgraph.tree.speech import Cue

WORDS = st.sampled_from("<i> </b> &amp; & < --> 00:01,000 {\\an8} 你好 word 7 NOTE <v".split())


@given(
    st.lists(st.tuples(st.integers(0, 10**8), st.lists(WORDS, max_size=5)), min_size=1, max_size=4)
)
@example([(0, ["00:01,000", "-->", "00:01,000"])])
def test_a_transcript_reads_back_as_it_was(drawn):
    cues = sorted(
        {
            ms: Cue(ms / 1000, (ms + 5) / 1000, " ".join([*words, "end"])) for ms, words in drawn
        }.values()
    )
    for write in (srt, vtt):
        assert parse_subtitles(write(cues)).cues == cues


def test_transcripts_and_outlines(library, talk, transcript, tmp_path):
    odd = transcript("[x](y) #1.srt", "See <script>alert(1)</script> and ![a](b).")
    library.add([talk, odd], scene_seconds=60, event_seconds=30)
    for suffix in ("srt", "VTT"):
        (exported,) = library.export("talk.mp4", tmp_path / f"out.{suffix}")
        assert read_subtitles(exported.path).cues == [Cue(*each) for each in footage.TALK_CUES]
    first, second = library.export(to=tmp_path / "outlines", format="markdown")
    page = MarkdownIt().render(first.path.read_text(encoding="utf-8"))
    assert "&lt;script&gt;" in page and not any(tag in page for tag in ("<script", "<img", "<a "))
    outline = second.path.read_text(encoding="utf-8")
    title = library.tree("talk.mp4")[0].card.title
    assert title and outline.startswith("# talk.mp4")
    assert f"## Chapters\n\n- 0:00 {title}\n" in outline

    with pytest.raises(UsageError, match="one of the library's videos"):
        library.export("talk.mp4", odd, overwrite=True)
    with pytest.raises(UsageError, match="One file holds one video"):
        library.export(to=tmp_path / "all.srt")
    library.add(footage.write_video(tmp_path / "mute.mp4", footage.moving, 2), until="speech")
    with pytest.raises(NotFoundError, match="no speech"):
        library.export("mute.mp4", tmp_path / "mute.srt")


def test_a_format_needs_only_its_entry_in_the_list(library, transcript, tmp_path, monkeypatch):
    plain = exporting.ExportFormat("plain", ".txt", lambda c: c.cues()[0].text, is_transcript=True)
    monkeypatch.setattr(exporting, "FORMATS", (*exporting.FORMATS, plain))
    library.add(transcript("a.srt", "Otters."), until="speech")
    by_suffix = library.export("a.srt", tmp_path / "out.txt")
    by_name = library.export(to=tmp_path / "all", format="plain")
    assert [each.path.read_text() for each in by_suffix + by_name] == ["Otters.", "Otters."]


def test_an_unknown_suffix_is_no_folder(library, transcript, tmp_path):
    library.add(transcript("a.srt", "Otters."))
    with pytest.raises(UsageError, match=r"\.json .*\.srt .*\.vtt .*\.md"):
        library.export("a.srt", tmp_path / "x.edl")
    assert not (tmp_path / "x.edl").exists()
    for name in ("x.edl/", "v1.2"):
        assert library.export("a.srt", f"{tmp_path}/{name}")[0].path.is_relative_to(tmp_path / name)
