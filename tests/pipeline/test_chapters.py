import json

import pytest

from scripts.scripted_server import cards_for, completion
from tests import footage
from tests.standins import snapshot
from tests.topics import lecture
from vtgraph.media.subtitles import read_subtitles
from vtgraph.tree.speech import Cue

EVENTS = """MATCH (e:L2)
RETURN e, COLLECT { MATCH (e)-[:MENTIONS]->(m) RETURN m.id ORDER BY m.id } AS m ORDER BY e.id"""


@pytest.fixture
def lesson(tmp_path):
    (path := tmp_path / "lesson.srt").write_text(footage.srt(lecture(170, 250, 180)))
    return path


def titles(library):
    return [each.title for each in library.outline("lesson.srt") if each.level == 1]


def test_chapters_are_titled_shown_corrected_and_exported(
    library, vtgraph, lesson, tmp_path, monkeypatch
):
    (added,) = library.add(lesson)
    found, scenes = titles(library), library.tree(lesson).scenes
    assert (len(set(found)), added.notes) == (3, ())
    for text in (
        added.video.overview,
        str(library.tools.outline("lesson.srt")),
        library.tree(lesson)._repr_html_(),
    ):
        assert all(title in text for title in found)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    shown = vtgraph("show", "lesson.srt").out
    assert f"\n2:50  {found[1]}\n" in shown and shown.count("\n") < 24 and "_L2_" not in shown

    before = snapshot(library)
    odd = "A --> <b>B</b> & C"
    notes = library.correct(scenes[1].id, title=odd.replace(" &", "\n\n&"))
    assert titles(library)[1] == odd and odd in library.video(lesson).overview
    vtgraph("export", "lesson.srt", "-o", tmp_path / "a.chapters.vtt")
    library.export(lesson, tmp_path / "b.vtt", format="chapters")
    expected = [
        Cue(s.start, s.end, title) for s, title in zip(scenes, titles(library), strict=True)
    ]
    for name in ("a.chapters.vtt", "b.vtt"):
        assert read_subtitles(tmp_path / name).cues == expected
    (exported,) = library.export(lesson, tmp_path / "out", format="description")
    assert exported.path.read_text("utf-8").splitlines() == [
        f"0:00 {found[0]}",
        "2:50 A --› ‹b›B‹/b› & C",
        f"7:00 {found[2]}",
    ]
    (exported,) = library.export(lesson, tmp_path / "tree.json")
    assert "title" not in json.loads(exported.path.read_text("utf-8"))["roots"][1]["card"]
    library.withdraw(*notes)
    assert snapshot(library) == before


def test_a_grid_moves_to_chapters_and_keeps_what_was_paid_for(library, api, lesson):
    hosted = {"llm": "small", "base_url": api.url, "event_seconds": 50}
    library.add(lesson, scene_seconds=600, **hosted)
    assert all(titles(library))  # the replies had none

    # As an earlier release left it.
    before, api.calls[:] = snapshot(library), []
    for fill in (library.repair, lambda: library.add(lesson, **hosted)):
        library.cypher("MATCH (scene:L1) REMOVE scene.title, scene.key_phrases")
        assert library.issues() == []
        fill()
        assert (snapshot(library), api.calls) == (before, [])
    assert "`add --replan --event-seconds 50" in library.add(lesson)[0].notes[0]

    library.correct(library.tree(lesson)[0, 3].id, summary="Mine.")
    events = library.cypher(EVENTS)
    assert all(row["m"] for row in events) and "Mine." in str(events)
    api.script = lambda call: completion(call, json.dumps(cards_for(call) | {"title": "Written"}))
    (estimate,) = library.estimate(lesson, replan=True, **hosted)
    (result,) = library.add(lesson, replan=True, **hosted)
    assert (titles(library), result.notes) == (["Written"] * 3, ())
    assert library.cypher(EVENTS) == events and library.issues() == []
    assert estimate.usage.calls == len(api.calls) == 4  # three scenes and the overview
