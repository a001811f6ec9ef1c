import pytest

from tests.topics import TOPICS, lecture
from vtgraph.cards import extractive
from vtgraph.cards.prompts import TITLE_GUIDE
from vtgraph.cards.replies import card_from
from vtgraph.cards.titles import Material, key_phrase_titles
from vtgraph.text import terms
from vtgraph.tree.cards import L1Card, L2Card, L3Card
from vtgraph.tree.nodes import L1Node, L2Node, L3Node
from vtgraph.tree.speech import split_speech

SHIRT = "A man in a checkered shirt."


@pytest.mark.parametrize("language", TOPICS)
def test_a_title_has_only_words_of_its_own_chapter(language):
    speech = split_speech(lecture(200, 200, 200, language=language), [200, 400])
    titles = key_phrase_titles([Material(said, [], [SHIRT]) for said in speech], language)
    for title, topic in zip(titles, TOPICS[language][1:], strict=True):
        assert set() < set(terms(title)) - {"and"} <= set(topic.split())


def test_what_every_chapter_says_and_who_says_it_make_no_title():
    said = "Ann Lee: The course covers {0}. Ann Lee: We like {0} in the course. " * 3
    chapters = [Material(said.format(topic)) for topic in ("neural networks", "black holes")]
    first, second = key_phrase_titles(chapters, "en")
    assert first.startswith("Neural networks") and second.startswith("Black holes")
    assert "Ann" not in first + second


def test_where_nothing_is_said_the_screen_or_the_picture_gives_the_title():
    chapters = [
        Material("", ["Quarterly budget"], [SHIRT]),
        Material("", [], ["A ferry."]),
        Material(""),
    ]
    first, *others = key_phrase_titles(chapters, None)
    assert "budget" in first and others == ["Ferry", "Part 3"]


@pytest.mark.parametrize(
    ("written", "kept"),
    [("Black\nholes.", "Black holes"), (None, ""), ("word " * 40, ""), (TITLE_GUIDE, "")],
)
def test_an_unusable_title_leaves_the_rest_of_a_reply(written, kept):
    card = card_from({"scene_summary": "Stars collapse.", "title": written}, L1Card)
    assert (card.summary, card.title) == ("Stars collapse.", kept)


def summary(speech):
    place = {"id": "", "video_id": "", "start": 0, "end": 60}
    frame = L3Node(**place, card=L3Card(frame_summary=SHIRT), timestamp=0, frame="")
    event = L2Node(**place, card=L2Card(), speech=speech, children=[frame])
    return extractive.scene_card(L1Node(**place, card=L1Card(), children=[event])).summary


def test_a_summary_is_whole_sentences_of_the_speech_or_else_the_picture():
    said = [cue.text for cue in lecture(60)]
    endless = f"The glacier {'and the valley and the snow ' * 20}go on."
    quoted = summary(" ".join([*said, endless])).removeprefix("Said: “").removesuffix("”")
    assert len(set(quoted.split(" … ")) & set(said)) == 3
    assert summary("") == SHIRT


def test_an_overview_lists_the_topics():
    scenes = [
        {"title": "Glaciers", "summary": f"{SHIRT} Said: “Ice carves deep valleys. … It moves.”"},
        {"title": "Part 2", "summary": extractive.NOTHING},
        {"title": "Bread", "summary": "Said: “Dough rises.”"},
    ]
    assert (
        extractive.overview(scenes)
        == "Topics: Glaciers; Bread. Said: “Ice carves deep valleys. … Dough rises.”"
    )
