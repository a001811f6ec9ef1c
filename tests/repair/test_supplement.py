import json

import pytest

from scripts.scripted_server import completion
from tests.standins import snapshot
from vtgraph.errors import UsageError

TRAIN, SIGN = "When does the train leave?", "What is on the blue wall?"


@pytest.fixture
def questions(library, talk, api, hosted, models, tmp_path):
    library.add(talk, **hosted)
    models.reader.read = lambda image: ["Gate B7"]  # as if it showed between two samples

    def script(call):
        if call.kind not in ("needs", "facts"):
            return None
        text = str(call.body["messages"][1]["content"])
        if call.kind == "needs":
            wanted = ["number", "opinion"] if "train" in text else ["on-screen text", "objects"]
            needs = [{"category": each, "look_for": "train leaves"} for each in wanted]
            return completion(call, json.dumps({"needs": needs}))
        parts = [json.loads(p["text"]) for p in call.body["messages"][1]["content"] if "text" in p]
        said = next((p["source"] for p in parts if "12:30" in p.get("said", "")), 0)
        seen = next(p["source"] for p in parts if "on_screen" in p)
        facts = {
            "number": [("12:30", said), ("12:30 ", said), ("14:45", said), ("12:30", 999)],
            "on_screen_text": [("gate b7", seen), ("Gate C9", seen)],
            "object": [("a lantern", seen), ("x", seen)],
        }[parts[0]["category"]]
        return completion(
            call, json.dumps({"facts": [{"value": v, "source": s} for v, s in facts]})
        )

    api.script, api.calls = script, []
    options = {"options": ["A. 12:30", "B. Keyword"], "answer": "B"}
    asked = [{"question": text, "question_id": text[:4], **options} for text in (TRAIN, SIGN)]
    (path := tmp_path / "talk.json").write_text(json.dumps(asked))
    return path


def test_only_facts_that_are_there_are_added_once_and_can_be_withdrawn(
    library, questions, api, hosted
):
    with pytest.raises(UsageError, match="needs a language model"):
        library.supplement(questions)
    before = snapshot(library)
    trial = library.supplement(questions, dry_run=True, **hosted)
    assert snapshot(library) == before
    result = library.supplement(questions, **hosted)
    assert set(result.added) == set(trial.added) == set(library.notes())
    added = {note.value: note for note in result.added}
    assert {value: (note.field, note.questions) for value, note in added.items()} == {
        "12:30": ("entities", (TRAIN,)),
        "gate b7": ("visible_text", (SIGN,)),
        "a lantern": ("visible_entities", (SIGN,)),
    }
    assert sorted(result.rejected) == ["12:30", "14:45", "Gate C9"] and result.duplicates == 2
    assert library.node(added["12:30"].node_id).card.entities == ("12:30",)
    assert library.search("lantern")[0].node_ids[0] == added["a lantern"].id
    assert not any("Keyword" in str(call.body) for call in api.calls if call.kind == "facts")
    assert not any('"answer' in str(call.body["messages"][1]) for call in api.calls)
    assert library.supplement(questions, **hosted).usage.calls == 0
    assert library.verify().unsupported == () and library.issues() == []

    library.add(questions.parent / "videos", replan=True, event_seconds=20, **hosted)
    assert any("12:30" in event.card.entities for event in library.tree("talk.mp4")[0].children)
    assert len(library.withdraw(question=SIGN.upper())) == 2
    assert [note.value for note in library.notes()] == ["12:30"]
    assert library.search("lantern", channels="keywords") == []
    assert library.supplement(questions, **hosted).questions == 1


def test_eval_hides_from_each_question_what_was_added_for_it(library, questions, api, hosted):
    library.supplement(questions, **hosted)
    asked = [{"question": text, "videoID": "talk"} for text in (SIGN, SIGN + " A lantern?")]
    questions.write_text(json.dumps(asked))
    api.calls = []
    library.evaluate_answers(questions, questions.with_name("out.jsonl"), concurrency=1, **hosted)
    own, other = (str(call.body) for call in api.calls)
    assert "a lantern" not in own and "gate b7" not in own and '"a lantern' in other

    (note,) = (note for note in library.notes() if note.value == "a lantern")
    label = {"query": "lantern", "video": "talk.mp4", "spans": [[note.start, note.end]]}
    questions.write_text(json.dumps(label))
    assert library.evaluate(questions).channels["keywords"].alone.hit_at_1 == 1
    library.cypher("MATCH (n:Note {id: $id}) SET n.questions = ['Lantern?']", id=note.id)
    assert library.evaluate(questions).channels["keywords"].alone.hit_at_1 == 0
