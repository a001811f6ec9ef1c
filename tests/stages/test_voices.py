from dataclasses import replace

import numpy as np
import pytest

from scripts.scripted_server import completion
from tests import footage
from tests.standins import ToneTranscriber
from vtgraph import Library, NotFoundError, UsageError, WouldLoseError, sample
from vtgraph.errors import ModelError
from vtgraph.models.local import hub

MEETING = [
    "Ann Lee: We need a battery. The case should be yellow",
    "Marketing: Customers love a solar battery.",
    "Ann Lee: Rubber is soft. I will send the drawings on Friday.",
    "Bob Hill: We decided to use titanium buttons.",
]


class Alternating:
    """Hears another of two people in each ten seconds."""

    name, work = "alternating", 0

    def voices(self, samples):
        self.work += 1
        starts = range(0, len(samples) // 16000 - 6, 10)
        return [(at + i, at + i + 4, np.eye(2)[at // 10 % 2]) for at in starts for i in (0, 4)]


@pytest.fixture
def models(models, monkeypatch):
    monkeypatch.delenv("VTGRAPH_SPEAKER_MODEL")
    return replace(models, voices=Alternating())


@pytest.fixture
def call(tmp_path):
    footage.write_audio(path := tmp_path / "call.mp3", 40, "mp3")
    return path


@pytest.fixture
def meeting(library, transcript):
    library.add(transcript("meeting.srt", *MEETING))
    return library


def names(library, video):
    return [each.speaker for each in library.transcript(video)]


def test_labels_give_speakers_sentences_and_people(meeting, transcript):
    found = [(each.name, each.seconds) for each in meeting.speakers("meeting.srt")]
    assert found == [("Ann Lee", 104), ("Bob Hill", 52), ("Marketing", 52)]
    assert meeting.turns("meeting.srt")[1] == (65, 117, "Marketing")
    assert meeting.transcript("meeting.srt")[1][2:] == ("The case should be yellow", "Ann Lee")
    meeting.add(transcript("news.srt", "Yesterday we met Ann Lee in town."))
    assert (meeting.entity("Ann Lee").videos, meeting.entity("Ann Lee").type) == (2, "person")
    assert not meeting.entities("Marketing") and not meeting.issues()
    assert "Ann Lee" in meeting.tools.speakers() and 'said by "Bob Hill"' in meeting.tools.at_time(
        "meeting.srt", 200
    )


def test_search_and_ask_by_speaker(meeting):
    (hit, *_) = hits = meeting.search("battery", speaker="marketing")
    assert (hit.text, {h.speakers for h in hits}) == (MEETING[1][11:], {("Marketing",)})
    for asked, name in [("Ann", "Ann Lee"), ("marketing", "Marketing")]:
        assert meeting.search(f"what did {asked} say about the battery")[0].speakers == (name,)
    with pytest.raises(NotFoundError, match="They are Ann Lee, Bob Hill"):
        meeting.search("battery", speaker="Zoe")
    assert meeting.ask("Who talked most?").text.startswith("Ann Lee talks most: 1:44 (50%).")
    said = meeting.ask("Who said that the case should be yellow?")
    assert said.text.startswith("Ann Lee, at") and said.citations[0].speaker == "Ann Lee"
    assert "titanium" in meeting.ask("What is Bob's presentation about?").text
    assert not meeting.ask("Who said anything on cricket?").found
    assert "Marketing" not in meeting.ask("What about a battery?", speaker="Ann").text


def test_a_claim_must_be_the_named_speaker_s(meeting, api, hosted):
    reply = "Bob Hill says customers love a solar battery. Marketing says customers love it."
    api.script = lambda call: completion(call, reply)
    answer = meeting.ask("Do customers love a solar battery?", video="meeting.srt", **hosted)
    assert answer.text == "Marketing says customers love it [1]."


def test_a_list_reads_the_whole_video_within_the_budget(library, transcript, api, hosted):
    library.add(transcript("meeting.srt", *MEETING * 2), scene_seconds=240)
    quoted = library.ask("What was decided?")
    assert quoted.text.startswith("- Bob Hill: “We decided to use titanium buttons.” [1]\nThese")
    items = "- Ann Lee: send the drawings on Friday\n- Bob Hill: book a flight to Paris"
    api.script, steps = lambda call: completion(call, items), []
    answer = library.ask("List the action items", on_step=steps.append, **hosted)
    assert (answer.text, answer.usage.calls) == ("- Ann Lee: send the drawings on Friday [1]", 2)
    assert [step.action for step in steps] == ["read", "read"] and len(answer.unsupported) == 2
    cut = library.ask("List the action items", budget="1 calls", concurrency=1, **hosted)
    assert cut.truncated and "nothing was read from meeting.srt 4:0" in cut.text
    assert library.ask("What was decided about the buttons?", **hosted).usage.calls == 1


def test_names_are_kept_through_everything(library, models, call, folder, tmp_path):
    library.add(call)
    assert names(library, "call.mp3") == ["Speaker 1", "Speaker 2"] * 2
    assert library.add(call)[0].state == "unchanged" and models.voices.work == 1
    assert library.name_speaker("call.mp3", "speaker 2", "Bob Hill").labels == ("Speaker 2",)
    expected = ["Speaker 1", "Bob Hill"] * 2
    assert names(library, "call.mp3") == expected and library.entity("Bob Hill").mentions == 1

    with Library.open(folder, models=replace(models, transcriber=ToneTranscriber("new"))) as other:
        other.add(call, replan=True, event_seconds=20)
    assert names(library, "call.mp3") == expected and not library.repair().issues
    assert library.entity("Bob Hill").mentions == 2
    library.add(call, speakers="off")
    assert not library.speakers() and not library.entities("Bob")
    library.add(call, speakers=2)
    library.backup(tmp_path / "all.zip")
    Library.restore(tmp_path / "all.zip", folder, overwrite=True)
    assert names(library, "call.mp3") == expected
    for suffix, label in [("vtt", "<v Bob Hill>"), ("srt", "Bob Hill: "), ("json", "Bob Hill: ")]:
        (exported,) = library.export("call.mp3", tmp_path / f"out.{suffix}")
        assert f"{label}A tone" in exported.path.read_text()

    both = library.name_speaker("call.mp3", "Speaker 1", "bob hill")
    assert library.speakers() == [both] and both.name == "Bob Hill"
    library.name_speaker("call.mp3", "Speaker 1", "Speaker 1")
    assert names(library, "call.mp3") == expected
    with pytest.raises(UsageError):
        library.name_speaker("call.mp3", "Speaker 1", " ")
    with pytest.raises(WouldLoseError):
        library.remove("call.mp3")
    library.remove("call.mp3", yes=True)
    assert not library.cypher("MATCH (n:Speaker|Entity) RETURN n")


def test_without_the_model_the_rest_is_done_and_a_repair_adds_voices(
    library, folder, models, call, monkeypatch
):
    def unreachable(name, *_):
        raise ModelError(f"Could not download the model {name}.")

    monkeypatch.setattr(hub, "fetch_file", unreachable)
    with Library.open(folder, models=replace(models, voices=None)) as default:
        (result,) = default.add(call)
        assert default.add(call)[0].state == "unchanged" and not default.issues()
        assert "not told apart" in default.repair().notes[0]
    assert (result.state, result.video.state) == ("added", "complete")
    assert "voices were not told apart. Could not download" in result.notes[0]
    assert not library.repair().remaining and len(library.speakers("call.mp3")) == 2


def test_the_migration_finds_speakers_and_keeps_cards_and_vectors(
    library, folder, models, transcript, hosted, monkeypatch
):
    with monkeypatch.context() as before:
        before.setattr("vtgraph.store.transcripts.labelled", list)
        library.add(file := transcript("meeting.srt", *MEETING), **hosted)
    library.cypher("MATCH (l:VtgraphLibrary) SET l.format = 2")
    with Library.open(folder, models=models) as new:
        assert new.transcript("meeting.srt")[0][2:] == ("We need a battery.", "Ann Lee")
        assert len(new.speakers()) == 3 and new.video("meeting.srt").state == "complete"
        assert new.search("titanium", speaker="Bob")[0].text == MEETING[3][10:]
        (result,) = new.add(file, replan=True)
        assert (result.video.state, result.video.card_models) == ("complete", ("big",))


def test_the_real_segmenter_finds_the_speech_for_a_model_in_a_folder(folder, models, tmp_path):
    from onnx import TensorProto, helper, save

    from vtgraph.models.local.voices import VoiceFinder
    from vtgraph.progress import Reporter

    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    node = helper.make_node("ReduceL2", ["x"], ["y"], axes=[1], keepdims=0)
    graph, versions = helper.make_graph([node], "g", [x], [y]), [helper.make_opsetid("", 13)]
    save(helper.make_model(graph, opset_imports=versions, ir_version=8), tmp_path / "own.onnx")
    with Library.open(folder, models=replace(models, voices=None)) as library:
        library.add(sample.VIDEO, until="speech", speaker_model=str(tmp_path))
        (narrator,) = library.speakers("harbour.mp4")
    assert narrator.name == "Speaker 1" and 10 < narrator.seconds < 40
    assert not VoiceFinder(str(tmp_path), Reporter()).voices(np.zeros(16000 * 12, np.float32))
