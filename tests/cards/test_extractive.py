import numpy as np
import pytest

from tests.footage import card
from vtgraph import L3Card
from vtgraph.cards.extractive import frame_card, key_sentences
from vtgraph.media.colors import dominant_colors


def test_a_frames_lists_come_from_its_caption():
    seen = L3Card(visible_text=["SALE"])
    made = frame_card(seen, "The image shows a man in a black suit who is riding a bicycle.")
    assert made.frame_summary == "A man in a black suit who is riding a bicycle."
    assert made.visible_entities == ("man", "black suit", "bicycle")
    assert made.ongoing_actions == ("riding a bicycle",)
    assert (made.visible_text, made.spatial_layout) == (("SALE",), "")


def test_writing_that_ocr_did_not_see_is_not_quoted():
    caption = 'A shop called "Sale!" has a sign that reads "No Smoking."'
    made = frame_card(L3Card(visible_text=["BIG SALE"]), caption)
    assert made.frame_summary == 'A shop called "Sale!" has a sign.'


def test_a_blank_frame_claims_nothing():
    made = frame_card(L3Card(visual_attributes={"dominant_colors": ["black"]}), None)
    assert (made.frame_summary, made.visible_entities) == ("A blank black picture.", ())


def test_key_sentences_are_those_on_the_topic():
    speech = (
        "Okay, so. Glaciers carve valleys as the ice moves. Um, right. The ice in glaciers melts."
    )
    assert key_sentences(speech, 1) == ["Glaciers carve valleys as the ice moves."]
    assert key_sentences("", 2) == []


@pytest.mark.parametrize("name", "red orange yellow green blue purple gray white black".split())
def test_colours_get_their_everyday_names(name):
    assert dominant_colors(np.asarray(card(name))) == (name,)
