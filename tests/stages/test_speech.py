from dataclasses import replace

import pytest

from tests import footage
from tests.standins import ToneTranscriber, snapshot
from vtgraph import Library, sample
from vtgraph.errors import CallError, UsageError, VtgraphError

FRENCH = "Le vieux phare se trouve au bout du port, et les bateaux passent devant lui le matin."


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
    before = library.transcript(talk)
    talk.with_suffix(".srt").write_text("<html>Not found</html>")
    assert "talk.srt" in library.add(talk)[0].notes[0]
    talk.with_suffix(".srt").unlink()
    assert library.add(talk)[0].state == "unchanged"
    assert library.transcript(talk) == before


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


def test_whisper_hears_past_a_translation_and_a_typo_changes_nothing(folder, models, tmp_path):
    (voice := tmp_path / "voice.mp4").write_bytes(sample.VIDEO.read_bytes())
    subtitle(voice.with_suffix(".srt"), FRENCH, (0, 30))
    with Library.open(folder, models=replace(models, transcriber=None)) as library:
        library.add(voice, whisper="tiny", until="speech")
        before = snapshot(library)
        assert "lighthouse" in said(library) and "phare" not in said(library)
        assert library.search("phare")[0].text == FRENCH
        for typo in ("smal", "no/such model"):
            with pytest.raises(VtgraphError, match=typo):
                library.add(voice, whisper=typo, until="speech")
        assert library.add(voice, until="speech")[0].state == "unchanged"
        assert snapshot(library) == before


def test_a_transcript_stays_until_its_replacement_is_whole(library, models, tmp_path):
    radio = footage.write_audio(tmp_path / "radio.wav", 1500)
    library.add(radio, until="speech")
    before, windows = said(library), models.transcriber.work

    class Failing(ToneTranscriber):
        def transcribe(self, *arguments):
            if self.work == 1:
                raise CallError("It went away.")
            return super().transcribe(*arguments)

    class Deaf(ToneTranscriber):
        def transcribe(self, *arguments):
            return [], None

    for transcriber, error in [(Deaf("deaf"), "heard no words"), (Failing("better"), "went away")]:
        with Library.open(library.folder, models=replace(models, transcriber=transcriber)) as other:
            assert error in other.add(radio, until="speech")[0].error
        assert said(library) == before
        assert "for tones" in library.search("tone hums")[0].text

    better = ToneTranscriber("better")
    with Library.open(library.folder, models=replace(models, transcriber=better)) as other:
        assert other.add(radio, until="speech")[0].state == "updated"
    assert (said(library), better.work) == (before.replace("tones", "better"), windows - 1)
    assert library.cypher("MATCH (t:Transcript {source: 'draft'}) RETURN t") == []


@pytest.mark.parametrize("emptied", ["", "WEBVTT\n\n", "\ufeff \r\n"])
def test_emptied_subtitles_lose_no_speech(library, models, talk, emptied):
    talk.with_suffix(".srt").rename(beside := talk.with_suffix(".vtt"))
    library.add(talk, until="speech")
    before = said(library)
    beside.write_text(emptied, "utf-8")
    (result,) = library.add(talk, until="speech")
    assert "talk.vtt" in (result.error or result.notes[0])
    assert "talk.vtt" in library.add(talk, subtitles=beside, until="speech")[0].error
    assert (said(library), models.transcriber.calls) == (before, [])


def test_a_translation_does_not_take_the_place_of_deleted_subtitles(library, talk):
    subtitle(talk.with_suffix(".de.srt"), "Guten Tag.")
    library.add(talk, until="speech")
    before = said(library)
    talk.with_suffix(".srt").unlink()
    library.add(talk, until="speech")
    assert said(library) == before != "Guten Tag."
    library.add(talk, language="de", until="speech")
    assert said(library) == "Guten Tag."


def test_a_translation_is_the_speech_only_until_something_can_hear(library, tmp_path):
    french = (footage.srt([(0, 30, FRENCH)]).encode(), {"language": "fre"})
    sound = ([footage.tone(30)], {"language": "eng"})
    film = footage.write_tracks(tmp_path / "film.mkv", [sound], subtitles=[french])
    library.add(film, whisper="off", until="speech")
    assert said(library) == FRENCH
    (result,) = library.add(film, until="speech")
    assert "not the full English dialogue" in result.notes[0]
    assert "hums" in said(library) and "phare" not in said(library)
    assert (library.search("phare")[0].text, library.notes()) == (FRENCH, [])
    subtitle(film.with_suffix(".en.srt"), "The old lighthouse.", (3600, 3630))
    assert "whole hour" in library.add(film, until="speech")[0].notes[-1]
    assert library.transcript(film) == [(0, 30, "The old lighthouse.", "")]
    assert library.search("phare", channels="keywords") == []


def test_subtitles_that_cannot_be_read_leave_the_video_to_be_heard(library, talk):
    talk.with_suffix(".srt").write_text("<html>Not found</html>")
    (result,) = library.add(talk, until="speech")
    assert (result.state, result.video.speech_sources) == ("added", ("recognised",))
    assert "talk.srt" in result.notes[0]
