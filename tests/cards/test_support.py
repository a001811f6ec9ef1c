import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph.cards.support import Sources
from vtgraph.text import is_degenerate
from vtgraph.tree.cards import L3Card


@pytest.mark.parametrize(
    ("claim", "source", "is_supported"),
    [
        ("cat", "A talk on education.", False),
        ("cat", "Two CATS, asleep.", True),
        ("cat", "a cart", False),
        ("Ｗｉ－Ｆｉ", "the wifi is down", True),
        ("BigBlueButton", "we use big blue button", True),
        ("Café Müller", "CAFE MULLER", True),
        ("red car", "a car, which is red", True),
        ("Professor Li", "Prof. Li's slides", True),
        ("Johnson", "Mr Jonson", True),
        ("Austria", "Australia", False),
        ("Barack Obama", "Obama", False),
        ("Anna (the host)", "Anna waves", True),
        ("Room 101", "room 1012", False),
        ("1.5 metres", "15 metres", False),
        ("1,000 people", "1000 people", True),
        ("C++", "the letter C", False),
        ("红色汽车", "一辆红色的汽车驶过。", True),
        ("机器 学习", "我们讲“机器学习”", True),
        ("猫", "一只小猫在睡觉", True),
        ("上海", "马上海关就要检查", False),
        ("大象", "一只小猫在睡觉", False),
        ("!!!", "anything", False),
    ],
)
def test_a_name_needs_its_words(claim, source, is_supported):
    assert Sources([[source]]).name(claim) is is_supported


@pytest.mark.parametrize(
    ("claim", "lines", "is_supported"),
    [
        ("Exit 42", ["EXIT42"], True),
        ("Exit 43", ["EXIT 42"], False),
        ("Welcome to the harbour", ["WeIcome to", "the harbour!"], True),
        ("Total due: 120 euros", ["Total due: 720 euros"], False),
        ("national", ["international"], False),
        ("to welcome", ["welcome to"], False),
        ("欢迎，光临！", ["欢迎光临"], True),
    ],
)
def test_on_screen_text_needs_its_order_and_its_numbers(claim, lines, is_supported):
    assert Sources([lines]).quote(claim) is is_supported


def test_a_claims_words_have_to_be_together():
    assert not Sources([["a red shirt"], ["a blue car"]]).name("red car")
    assert not Sources([], "The shirt is red. The car is blue.").name("red car")


@given(st.lists(st.from_regex("[a-zé]{2,8}|[一-龥]{2}", fullmatch=True), min_size=1, max_size=4))
def test_case_width_punctuation_and_spacing_never_matter(words):
    wide = "".join(chr(ord(c) + 0xFEE0) if c.isascii() else c for c in "-".join(words).upper())
    sources = Sources([[f"“{' '.join(words)}”."]])
    assert sources.name(wide) and sources.quote(wide) and sources.quote("".join(words))


@pytest.mark.parametrize(
    "text",
    [
        "the the the the the the",
        "A man stands near " + "a door and " * 12,
        "一个人站在" + "门口的" * 10,
        "aaaaaaaaaaaaaaaaaaaaaaaa",
        '{"frame_summary": "A man."}',
        "I'm sorry, but I can't help with that.",
        "...",
        "���� a ����",
    ],
)
def test_degenerate_text(text):
    assert is_degenerate(text)


@pytest.mark.parametrize(
    "text",
    [
        "Cat.",
        "A red car, a blue car, a green car and a white car.",
        "None of the players moves.",
        "[Music] plays over a title.",
        "The counter reads 1000000.",
        "一辆红色的汽车驶过港口，一辆蓝色的汽车停在灯塔旁。",
    ],
)
def test_sound_text(text):
    assert not is_degenerate(text)


def test_a_word_inside_another_is_still_indexed():
    card = L3Card(frame_summary="On education.", visible_entities=["cat", "education"])
    assert card.text == "On education.\ncat"
