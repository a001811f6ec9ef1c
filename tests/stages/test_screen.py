from dataclasses import replace

import pytest

from vtgraph import Library
from vtgraph.errors import ModelError
from vtgraph.models.local.ocr import Line, Reading, legible

READ = [Line("Quarterly report", 0.98, 6.3), Line("-:bash", 0.8, 2.5), Line("S T A R", 0.99, 9)]


@pytest.mark.parametrize(
    ("lines", "kept", "has_unread_text"),
    [
        ([*READ, Line("", 0, 3.5)], READ, False),
        ([Line("  ", 0.99, 10), Line("MOCKBA", 0.99, 4), Line("th  Dkr", 0.86, 11)], [], True),
        ([Line("", 0, 6), Line("", 0, 6), Line("叫 15%", 0.88, 5.6), READ[0]], READ[:1], True),
        ([Line("POPAMMA KYPCA", 0.82, 10)], [], False),
        ([Line("Kαλημρα κσμε", 0.87, 6.8)], [], True),
    ],
)
def test_what_a_model_makes_of_letters_that_it_lacks_is_dropped(lines, kept, has_unread_text):
    reading = legible(lines)
    assert (reading, reading.has_unread_text) == ([line.text for line in kept], has_unread_text)


def test_another_script_is_read_once_its_language_is_known(folder, models, talk, monkeypatch):
    class Reader:
        def __init__(self, script):
            if script == "th":
                raise ModelError("It cannot be fetched.")
            self.script, self.report_to = script, lambda _: None

        def read(self, _):
            reading = Reading(["주차장 안내"] * (self.script == "korean"))
            reading.has_unread_text = not reading
            return reading

    monkeypatch.setattr("vtgraph.models.registry.ScreenReader", Reader)
    with Library.open(folder, models=replace(models, reader=None)) as library:
        assert "--screen-language" in library.add(talk)[0].notes[0]
        assert "cannot be fetched" in library.add(talk, screen_language="th")[0].notes[0]
        assert library.add(talk, screen_language="ko")[0].state == "updated"
        assert "주차장 안내" in library.search("주차장")[0].text
        assert library.tree(talk)[0].card.visible_text == ("주차장 안내",)
        assert (library.add(talk)[0].state, library.issues()) == ("unchanged", [])
