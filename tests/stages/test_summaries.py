from dataclasses import replace
from threading import Event

import pytest

from tests.standins import snapshot
from vtgraph import Library
from vtgraph.cards.excerpts import excerpt, fluent, term_weights
from vtgraph.cards.summaries import read_scene
from vtgraph.entities.concepts import grounded
from vtgraph.errors import ModelError
from vtgraph.models.local import hub, language_files
from vtgraph.text import language_of
from vtgraph.tree.entities import Findings, Mention

MORE = "We will now go through all of it, step by step, so that you can all see how it is done."
PLANTS = [f"Photosynthesis needs chlorophyll. {MORE}", f"A leaf is green. {MORE}"]
STARS = [f"A supernova gives off neutrinos. {MORE}", f"No chlorophyll is out there. {MORE}"]
GRID = {"scene_seconds": 120}


@pytest.fixture
def models(models, small):
    return replace(models, local_llm=small)


@pytest.fixture
def lesson(transcript):
    return transcript("lesson.srt", *PLANTS, *STARS)


def titles(library):
    return [scene.card.title for scene in library.tree("lesson.srt").scenes]


def test_it_comes_last_and_gives_titles_an_overview_and_concepts(library, lesson, small):
    library.add(lesson, until="captions", **GRID)
    assert not small.work and library.search("neutrinos") and not library.issues()
    assert list(library.forecast(lesson).stages) == ["summaries"]
    (result,) = library.add(lesson, budget="1 calls")
    assert (result.state, result.video.state, result.video.usage.calls) == (
        "updated",
        "complete",
        0,
    )
    assert (small.work, result.video.overview) == (3, "small sums up 2 topics.")
    scene = library.tree("lesson.srt").scenes[0]
    assert titles(library) == ["On photosynthesis", "On chlorophyll"]
    assert scene.card.summary == "small tells of photosynthesis. It needs chlorophyll."
    assert scene.card.key_entities == ("Photosynthesis", "chlorophyll")

    found = library.entity("chlorophyll")
    assert [(each.start, each.description) for each in found.timeline] == [
        (pytest.approx(5), "the next"),
        (pytest.approx(185), "the longest"),
    ]
    assert [(r.source, r.type) for r in found.relations] == [("Photosynthesis", "depends_on")]
    assert not library.entities("unicorn") and not library.issues()
    assert not library.verify(dry_run=True).unsupported

    before = snapshot(library)
    assert library.add(lesson)[0].state == "unchanged"
    assert (small.work, snapshot(library)) == (3, before)


def test_it_resumes_and_follows_corrections(library, lesson, small):
    cancel, chat = Event(), small.chat
    small.chat = lambda request: (small.work == 1 and cancel.set()) or chat(request)
    assert library.add(lesson, cancel=cancel, **GRID)[0].state == "cancelled"
    assert (small.work, titles(library)[0]) == (2, "On photosynthesis")
    assert library.add(lesson)[0].video.state == "complete" and small.work == 3
    assert library.entity("neutrinos").mentions == 1

    event = library.tree("lesson.srt")[0, 1]
    library.correct(event, summary="It shows electroluminescence.")
    assert titles(library) == ["On electroluminescence", "On chlorophyll"] and small.work == 5
    library.correct(library.tree("lesson.srt")[0], title="Plants")
    small.name = "other"
    library.add(lesson)
    assert titles(library)[0] == "Plants" and "other" in library.video("lesson.srt").overview


def test_it_never_replaces_a_named_model_which_replaces_it(library, lesson, small, hosted):
    library.add(lesson, **GRID)
    library.add(lesson, **hosted)
    assert small.work == 3 and library.video("lesson.srt").card_models == ("big",)
    assert library.add(lesson)[0].state == "unchanged" and small.work == 3


def test_talk_is_not_about_the_picture_and_a_bad_reply_changes_nothing(library, talk, small):
    library.add(talk, until="captions")
    summary = library.tree("talk.mp4").scenes[0].card.summary
    chat, small.chat = small.chat, lambda request: chat(request) and "I cannot help with that."
    assert [library.add(talk)[0].state for _ in range(2)] == ["updated", "unchanged"]
    assert "Seen in part 1: " in small.requests[0].text  # little is said in it
    assert library.tree("talk.mp4").scenes[0].card.summary == summary and small.work == 1


def test_without_the_model_the_rest_completes(folder, models, lesson, monkeypatch):
    def unreachable(name, *_):
        raise ModelError(f"Could not download the model {name}.")

    monkeypatch.setattr(language_files, "for_processor", unreachable)
    with Library.open(folder, models=replace(models, local_llm=None), device="cpu") as library:
        assert library.forecast(lesson, local_llm="maker/absent").downloads == {
            "maker/absent": None
        }
        (result,) = library.add(lesson)
        assert (result.state, result.video.state) == ("added", "complete")
        assert "no summaries" in result.notes[0] and hub.LANGUAGE_MODEL in result.notes[0]
        assert library.add(lesson, llm="off")[0].notes == ()
        answer = library.ask("What does photosynthesis need?", local_llm="maker/absent")
        assert (answer.mode, answer.trace[-1].action) == ("quotations", "fallback")


def test_a_real_small_model_summarises_and_answers_through_the_keeper(folder, models, lesson):
    name, pieces = "HuggingFaceTB/SmolLM2-135M-Instruct", []
    with Library.open(folder, models=replace(models, local_llm=None), local_llm=name) as library:
        (result,) = library.add(lesson, **GRID)
        assert name in result.video.card_models and result.video.state == "complete"
        assert "chlorophyll" in library.tree("lesson.srt").scenes[0].card.text.lower()
        with pytest.raises(ZeroDivisionError):  # the keeper must stop writing, and go on serving
            library.ask("What does photosynthesis need?", on_text=lambda _: 1 / 0)
        answer = library.ask("What does photosynthesis need?", on_text=pieces.append)
        assert (answer.mode, answer.text, answer.usage.calls) == ("fast", "".join(pieces), 0)
        assert answer.citations or answer.unsupported or answer.unsure


def test_an_excerpt_has_the_opening_and_the_telling_sentences_of_every_part():
    said = [f"Plain words number{n} follow here today." for n in range(200)]
    said[60] = said[190] = "Photosynthesis converts sunlight."
    places = excerpt(
        said, term_weights(said, said + ["Plain words follow here today."] * 5000), 200
    )
    assert {0, 60, 190} <= set(places) and len(places) < 40 and places == sorted(places)
    assert fluent("Ann: Um , the the cost {vocalsound} is , uh , low .") == "Ann: the cost is low."


def test_a_reply_is_read_however_it_is_decorated():
    summary = read_scene(
        '**Title:** "Stars"\nMain points:\n1. They burn\n2. They burn\nKey terms:\n'
        "* **Sun (Sol)**: a star: ours\nLinks between those terms:\n- Sun | heats | Earth\n- a | b"
    )
    assert summary[:2] == ("Stars", "They burn.")
    assert [each[:3] for each in summary.concepts.mentions] == [("Sun", "concept", "a star: ours")]
    assert [each[:3] for each in summary.concepts.statements] == [("Sun", "heats", "Earth")]


def test_a_concept_is_a_noun_phrase_that_the_scene_has():
    names = ["automatic", "after making mistakes", "things", "unicorn", "Short-Term Memory"]
    found = Findings([Mention(name, "concept", "described") for name in names], [])
    said = ["It is automatic: after making mistakes, things leave our short-term memory."]
    assert [each.name for each in grounded(found, said).mentions] == ["short-term memory"]


def test_a_few_foreign_words_do_not_decide_the_language():
    assert language_of(f"{MORE} {MORE} 机器学习改变了天气预报。 Привет мир") == "en"
