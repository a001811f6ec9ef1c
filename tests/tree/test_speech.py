from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph.tree.speech import (
    Cue,
    coverage,
    ends_sentence,
    passage_sentences,
    passages,
    sentence_times,
    sentences,
    split_speech,
)

times = st.integers(0, 3000).map(lambda tenths: tenths / 10)
cue_lists = st.lists(
    st.tuples(times, times, st.sampled_from(["", ".", "?", "。"])), max_size=60
).map(
    lambda rows: [
        Cue(start, start + length / 30, f"w{number}x and more words{mark}")
        for number, (start, length, mark) in enumerate(rows)
    ]
)


def test_coverage_is_the_union_of_the_cues():
    cues = [Cue(0, 10, "a"), Cue(5, 20, "b"), Cue(6, 7, "c"), Cue(90, 130, "past the end")]
    assert coverage(cues, 100) == (0.3, 70)
    assert coverage([], 100) == (0, 100)


@given(cue_lists)
def test_passages_lose_no_cue_and_have_distinct_spans(cues):
    found = passages(sentences(cues), 200)
    said = " ".join(passage.text for passage in found)
    assert all(cue.text.split()[0] in said for cue in cues)
    assert len({passage[:2] for passage in found}) == len(found)
    assert all(passage.start <= passage.end for passage in found)


@given(cue_lists, st.lists(times, max_size=8).map(sorted))
def test_each_cue_is_shared_out_exactly_once(cues, borders):
    said = " ".join(split_speech(cues, borders))
    assert all(said.count(cue.text.split()[0]) == 1 for cue in cues)


def test_a_passage_keeps_the_times_of_its_sentences():
    cues = [Cue(0, 2, "One here. Two"), Cue(2, 4, "there."), Cue(9, 11, "三。四。")]
    (passage,) = passages(sentences(cues), 60)
    stored = passage._asdict() | sentence_times(passage, sentences(cues))
    assert [(round(s.start), s.text) for s in passage_sentences(stored)] == [
        (0, "One here."),
        (1, "Two there."),
        (9, "三。"),
        (10, "四。"),
    ]


def test_passages_end_at_sentence_ends_and_overlap_a_little():
    words = " ".join(f"Sentence number {n} has exactly seven words." for n in range(60)).split()
    cues = [Cue(i, i + 5, " ".join(words[i : i + 5])) for i in range(0, len(words), 5)]
    found = passages(sentences(cues), 1000)
    assert len(found) > 5
    assert all(p.text.startswith("Sentence") and p.text.endswith("words.") for p in found)
    assert all(0 < a.end - b.start < (a.end - a.start) / 4 for a, b in pairwise(found))


def test_speech_without_punctuation_is_still_cut():
    cues = [Cue(3 * i, 3 * i + 3, "and then we went on and on") for i in range(200)]
    assert max(passage.end - passage.start for passage in passages(sentences(cues), 600)) < 50


def test_a_long_silence_ends_a_passage():
    assert len(passages(sentences([Cue(0, 2, "Before"), Cue(60, 62, "after")]), 100)) == 2


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Dr. Li paid 3.50 at example.com, e.g. by card. Fine!", 2),
        ("你好。今天下雨吗？不下", 3),
        ('He said "stop." Then J. Smith left.', 2),
    ],
)
def test_sentence_ends(text, count):
    assert len(sentences([Cue(0, 9, text)])) == count
    assert not ends_sentence("ask Prof.")
