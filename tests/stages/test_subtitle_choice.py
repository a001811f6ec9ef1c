import pytest

from vtgraph.stages.subtitle_choice import Option, certain, choose
from vtgraph.tree.speech import Cue

ENGLISH = "We are going to walk along the river and look at the old houses on the other side."
GERMAN = (
    "Wir gehen heute am Fluss entlang und schauen uns die alten Häuser auf der anderen Seite an."
)
CHINESE = "今天我们沿着河边散步，看看对岸的老房子，然后一起去吃午饭。"


def option(name, text="Mm.", seconds=100, source="file"):
    cues = [Cue(start, start + 5, text) for start in range(0, seconds, 5)]
    return Option(name, source, name, cues, name.split("."))


@pytest.mark.parametrize(
    ("options", "spoken", "is_speech"),
    [
        ([option("en"), option("ger"), option("en.forced")], None, True),
        ([option("zh-cn"), option("en")], "zh", True),
        ([option("zh-tw"), option("zh-cn")], "zh-tw", True),
        ([option("ger"), option("")], "de", True),
        ([option("de-orig"), option("en"), option("de")], "de", True),
        ([option("", GERMAN), option("en", ENGLISH)], "de", True),
        ([option("eng", ENGLISH), option("eng.default", ENGLISH, 10)], "en", True),
        ([option("eng", ENGLISH, source="embedded"), option("de", GERMAN)], "en", True),
        ([option("zh", f"{CHINESE} {ENGLISH}")], "en", True),
        ([option("ur")], "hi", True),
        ([option("eng", GERMAN, source="embedded")], "en", False),
        ([option("de", GERMAN), option("en.signs", ENGLISH)], "en", False),
        ([option("en.forced", ENGLISH)], "en", False),
    ],
)
def test_the_first_of_these_is_chosen_in_any_order(options, spoken, is_speech):
    for given in (options, options[::-1]):
        assert choose(given, certain(spoken, given), 100, spoken) == (options[0], is_speech)


@pytest.mark.parametrize("chances", [{"cy": 0.7, "en": 0.2}, {"cy": 0.3, "en": 0.05}, {"cy": 0.9}])
def test_a_doubtful_hearing_makes_no_translation(chances):
    assert choose([option("en", ENGLISH)], chances, 100, None).is_speech
