import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph.exchange.formats.srt import srt
from vtgraph.exchange.formats.vtt import vtt
from vtgraph.media.subtitles import parse_subtitles
from vtgraph.tree.labels import labelled
from vtgraph.tree.speakers import Speakers, Turn, talk_time
from vtgraph.tree.speech import Cue, sentences
from vtgraph.tree.voices import Voice, voice_turns

PLAIN = ["We go on."] * 9


def cues(*texts):
    return [Cue(10 * i, 10 * i + 9, text) for i, text in enumerate(texts)]


def said(found):
    return [(cue.speaker, cue.text) for cue in labelled(found)]


@pytest.mark.parametrize(
    "name",
    [
        "Ann Lee",
        "Lee, Ann (she/her)",
        "ann's iPhone",
        "Dr. José de la Cruz",
        "The Chair (Hon. Ann Lee (North, Ind.))",
        "Speaker 2",
        "PhD A",
        "张伟",
    ],
)
def test_a_label_becomes_the_speaker(name):
    found = cues(f"{name}: Hello.", "Bob: Note: it is 10:30.", f"{name}: Good.", "Bob: Bye.")
    assert said(found)[:2] == [(name, "Hello."), ("Bob", "Note: it is 10:30.")]


@pytest.mark.parametrize(
    "texts",
    [
        ["Note: save first.", "Step 1: open it.", "Step 2: close it.", "Note: that is all."],
        ["Warning: hot.", "Warning: sharp.", "Pro tip: wait.", "Example A: this."],
        ["Mitosis: one split.", "Meiosis: two splits.", "Osmosis: water.", "Lysis: bursting."],
        ["Here is the thing: it works.", "And he said: no.", "Here is the thing: it failed."],
        [*PLAIN, "Python: a language.", *PLAIN, "Java: another."],
        ["注意：先保存。", "第一步：打开。", "注意：再关闭。", "他说：好。"],
        ["See https://example.org now.", "At 10:30 we start.", "A ratio of 3: 1."],
    ],
)
def test_other_words_before_a_colon_stay_text(texts):
    assert labelled(cues(*texts)) == cues(*texts)


def test_a_speaker_goes_on_until_the_next_label_even_within_a_cue():
    found = cues("PROFESSOR: We begin", *PLAIN, "- AUDIENCE: Why? - PROFESSOR: Because.")
    assert {speaker for speaker, _ in said(found)[:10]} == {"PROFESSOR"}
    assert said(found)[10:] == [("AUDIENCE", "Why?"), ("PROFESSOR", "Because.")]
    broken = cues("Professor Ann Lee: Hi.", *PLAIN, "Yes. Student: Why? Professor Ann", "Lee: So.")
    assert said(broken)[-2:] == [("Student", "Why?"), ("Professor Ann Lee", "So.")]
    two = labelled(cues("Ann: so we", "Bob: yes", "Ann: go"))
    assert [each.speaker for each in sentences(two)] == ["Ann", "Bob", "Ann"]


@pytest.mark.parametrize(
    "text",
    [
        "WEBVTT\n\n0:01.000 --> 0:09.000\n<v.loud ann b>Note: hi</v>\n<v Bob &amp; Co>Yo</v>",
        "Dialogue: 0,0:00:01.00,0:00:05.00,Default,ann b,0,0,0,,Note: hi\n"
        "Dialogue: 0,0:00:05.00,0:00:09.00,Default,Bob & Co,0,0,0,,Yo",
    ],
)
def test_a_format_s_own_names_need_no_guessing(text):
    assert said(parse_subtitles(text).cues) == [("ann b", "Note: hi"), ("Bob & Co", "Yo")]


@pytest.mark.parametrize("write", [srt, vtt])
def test_exported_names_are_read_back(write):
    found = [Cue(i, i + 1, "Is a < b?", ["Ann <b>", "Bob"][i % 2]) for i in range(4)]
    assert labelled(parse_subtitles(write(found)).cues) == found


def test_a_name_follows_its_person_and_waits_while_they_are_absent():
    turns = [Turn(0, 9, "Speaker 1"), Turn(10, 19, "Speaker 2")]
    named = Speakers("voices", turns, {"Speaker 2": "Bob"})
    again = [Turn(0, 4, "Speaker 1"), Turn(5, 9, "Speaker 2"), Turn(11, 20, "Speaker 3")]
    assert named.replaced_by("voices", again).names == {"Speaker 3": "Bob"}
    absent = named.replaced_by("voices", [])
    assert (absent.names, absent.replaced_by("voices", turns)) == ({}, named._replace(unmatched=[]))


@given(st.integers(1, 7), st.integers(0, 99))
def test_distinct_voices_are_counted_unless_the_count_is_given(count, seed):
    random = np.random.default_rng(seed)
    people = random.normal(size=(count, 192))
    vectors = [people[i // 3 % count] + 0.7 * random.normal(size=192) for i in range(60)]
    voices = [Voice(3 * i, 3 * i + 3, vector) for i, vector in enumerate(vectors)]
    noise = Voice(200, 201.5, random.normal(size=192))
    turns = voice_turns([*voices, noise])
    assert len(talk_time(turns)) == count
    assert [t.speaker for t in turns[:count]] == [f"Speaker {n + 1}" for n in range(count)]
    assert len(talk_time(voice_turns(voices, 3))) == 3
