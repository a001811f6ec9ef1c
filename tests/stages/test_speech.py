from dataclasses import replace

import pytest

from tests import footage
from tests.standins import ToneTranscriber, snapshot
from vtgraph import Library
from vtgraph.errors import UsageError


def said(library):
    rows = library.cypher("MATCH (p:Passage) RETURN p.text AS text ORDER BY p.start")
    return " ".join(row["text"] for row in rows)


def subtitle(path, text, span=(0, 130), encoding="utf-8"):
    path.write_bytes(footage.srt([(*span, text)]).encode(encoding))
    return path


def test_full_subtitles_are_measured_and_need_no_recogniser(library, models, talk):
    (result,) = library.add(talk)
    video = result.video
    assert (video.subtitle_coverage, video.longest_subtitle_gap) == (
        pytest.approx(106 / 130, 1e-3),
        7,
    )
    assert (video.speech_sources, models.transcriber.calls) == (("file",), [])


def test_each_frame_gets_the_speech_nearest_to_it(library, talk):
    talk.with_suffix(".srt").write_text(
        footage.srt(
            [(0, 16, "near red"), (12, 14, "near green"), (14, 125, "mid"), (140, 141, "late")]
        )
    )
    (result,) = library.add(talk)
    frames = [node for node in library.tree(talk) if node.level == 3]
    assert [frame.speech for frame in frames] == ["near red", "near green", "mid", "", "late"]
    assert "past its end" in result.notes[0]


def test_changed_subtitles_replace_the_speech_and_keep_the_frames(library, models, talk):
    library.add(talk)
    captions, vectors = models.captioner.work, models.text.work
    cues = [*footage.TALK_CUES[:3], (95, 128, "The ferry sails at dawn.")]
    talk.with_suffix(".srt").write_text(footage.srt(cues), encoding="utf-8")
    assert library.add(talk.parent)[0].state == "updated"
    assert "train" not in repr(snapshot(library))
    assert "ferry" in library.tree(talk)[0, 1].card.summary
    # One passage, its event, the scene and a new name.
    assert (models.captioner.work, models.text.work) == (captions, vectors + 4)


def test_broken_or_deleted_subtitles_lose_no_speech(library, talk):
    library.add(talk)
    before = snapshot(library)
    talk.with_suffix(".srt").write_text("<html>Not found</html>")
    assert "talk.srt" in library.add(talk)[0].error
    talk.with_suffix(".srt").unlink()
    assert library.add(talk)[0].state == "unchanged"
    assert snapshot(library) == before


def test_given_subtitles_stand_until_those_beside_the_video_change(library, talk, tmp_path):
    library.add(talk, subtitles=subtitle(tmp_path / "other.srt", "Given."), until="speech")
    library.add(talk, until="speech")
    assert said(library) == "Given."
    subtitle(talk.with_suffix(".srt"), "Edited.")
    library.add(talk, until="speech")
    assert said(library) == "Edited."
    with pytest.raises(UsageError, match="exactly one"):
        library.add([talk, tmp_path / "other.srt"], subtitles=tmp_path / "other.srt")


def test_the_language_and_the_encoding_are_remembered(library, talk):
    russian = subtitle(talk.with_suffix(".ru.srt"), "да", encoding="koi8-r")
    library.add(talk, language="ru", encoding="koi8-r", until="speech")
    assert (library.add(talk, until="speech")[0].state, said(library)) == ("unchanged", "да")
    subtitle(russian, "нет")  # saved again, as UTF-8
    library.add(talk, until="speech")
    assert said(library) == "нет"


def test_sparse_subtitles_are_kept_and_their_gaps_transcribed(library, talk):
    subtitle(talk.with_suffix(".srt"), "Only this.", (0, 40))
    (result,) = library.add(talk, until="speech", min_coverage=0.2)
    assert said(library) == "Only this."
    (result,) = library.add(talk, until="speech")
    assert result.video.speech_sources == ("file", "recognised")
    assert said(library).startswith("Only this.")
    assert said(library).count("hums") == 9


def test_recognition_follows_what_the_user_names(library, models, talk):
    talk.with_suffix(".srt").unlink()
    assert library.add(talk, whisper="off")[0].video.passages == 0
    (result,) = library.add(talk, language="de", vocabulary="Neo4j")
    assert (result.video.language, models.transcriber.calls) == ("de", [("de", "Neo4j")])
    assert "hums" in library.tree(talk)[0].card.summary
    assert [library.add(talk, whisper=size)[0].state for size in (None, "off")] == ["unchanged"] * 2

    better = ToneTranscriber("better")
    with Library.open(library.folder, models=replace(models, transcriber=better)) as other:
        other.add(talk)
    assert better.calls == [("de", "Neo4j")]
    assert "for tones" not in said(library)
