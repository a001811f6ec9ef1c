import pytest
from pydantic import ValidationError

from vtgraph import L1Card, L2Card, L3Card

CARDS = [
    L1Card(scene_summary="A kitchen.", topic_keywords=["soup"], temporal_flow="first, then"),
    L2Card(event_description="Cooking.", actions=["stirring"], state_changes=None),
    L3Card(
        frame_summary="A pot.", visual_attributes={"dominant_colors": ["red"], "lighting": "dim"}
    ),
]


@pytest.mark.parametrize("card", CARDS)
def test_a_card_survives_being_flattened(card):
    properties = card.properties()
    assert not any(isinstance(value, dict) for value in properties.values())
    assert type(card).from_properties(properties) == card


@pytest.mark.parametrize("card", CARDS)
def test_cards_are_frozen(card):
    with pytest.raises(ValidationError):
        card.visible_text = ("changed",)


def test_text_holds_the_whole_card_without_repeats():
    card = L3Card(frame_summary="A red pot.", visible_entities=["pot", "lid"], visible_text=["HOT"])
    assert (card.summary, card.text) == ("A red pot.", "A red pot.\nlid\nHOT")
