import json

import pyarrow
import pyarrow.parquet
import pytest

from scripts.scripted_server import error
from vtgraph.errors import UsageError
from vtgraph.exchange.questions import read_questions

ASKED = {"question": "Who?", "options": ["A. Cats", "B. Dogs"], "answer": "B", "task_type": "Who"}
FILES = {
    "clip.json": [ASKED | {"question_id": "1"}],
    "mme.parquet": [ASKED | {"question_id": "1", "videoID": "clip", "video_id": "001"}],
    "mme.json": [{"video_id": "clip", "questions": [ASKED | {"question_id": "1"}]}],
    "lv.jsonl": {
        "key": "clip",
        "qa": [
            {
                "uid": 1,
                "question": "Who?\n(A) Cats\n(B) Dogs",
                "answer": "B",
                "question_type": ["Who"],
            }
        ],
    },
    "lvb.json": [
        {"id": "1", "video_id": "clip", "question": "Who?", "candidates": ["Cats", "Dogs"]}
        | {"correct_choice": 1, "question_category": "Who"}
    ],
}


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_the_same_question(tmp_path, name):
    if name.endswith("parquet"):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(FILES[name]), tmp_path / name)
    else:
        (tmp_path / name).write_text(json.dumps(FILES[name]), encoding="utf-16")
    (item,) = read_questions(tmp_path)
    assert (item.id, item.videos[0], item.question, item.key) == ("1", "clip", "Who?", "B")
    assert (item.options, item.task_types) == (("Cats", "Dogs"), ("Who",))


@pytest.mark.parametrize(
    ("content", "reason"),
    [([ASKED | {"answer": "E"}], "none of its options"), ([{"q": 1}], "no `question`"), ([], "no")],
)
def test_a_mistake_is_named(tmp_path, content, reason):
    (tmp_path / "q.json").write_text(json.dumps(content))
    with pytest.raises(UsageError, match=reason):
        read_questions(tmp_path / "q.json")


def test_answers_are_scored_by_type_and_a_run_resumes(library, transcript, tmp_path, api, hosted):
    library.add([transcript("clip.srt", "Cats purr."), transcript("secret.srt", "Dogs bark.")])
    rows = [
        ASKED
        | {"question_id": n, "videoID": "clip", "question": f"Who is {n}?", "answer": "AB"[n % 2]}
        | {"task_type": ["even", "odd"][n % 2]}
        for n in range(6)
    ]
    (file := tmp_path / "q.json").write_text(json.dumps([*rows, ASKED | {"videoID": "gone"}]))
    output = tmp_path / "answers.jsonl"

    result = library.evaluate_answers(file, output, budget="2 calls", **hosted)
    assert (result.answered, result.paused, result.missing_videos) == (2, True, ("gone",))
    output.write_text(output.read_text()[:-9])  # as a crash might leave it
    api.script = lambda call: "Who is 4" in str(call.body) and error(400, "No.")
    output.write_text("".join(x for x in output.read_text().splitlines(True) if "is 4" not in x))
    assert list(library.evaluate_answers(file, output, **hosted).failed) == ["4"]
    api.script = lambda call: None
    api.calls.clear()
    result = library.evaluate_answers(file, output, **hosted)
    assert (len(api.calls), result.answered, result.accuracy.share, result.calls_each) == (
        1,
        6,
        0.5,
        1,
    )
    assert {kind: each.right for kind, each in result.by_task_type.items()} == {"even": 3, "odd": 0}
    assert "bark" not in str(api.calls[0].body) and result.tokens_each > 100

    collection = {
        "video_url": [],
        "type": "pets",
        "questions": [{"id": 0, "question": "Who barks?"}],
    }
    file.write_text(json.dumps({"0": [collection]}))
    assert library.evaluate_answers(file, output, **hosted).accuracy is None
    assert json.loads(output.read_text().splitlines()[-1])["id"] == "0-0"
    with pytest.raises(UsageError, match="not a file of answers"):
        library.evaluate_answers(file, file, **hosted)


def test_answers_are_reused_only_while_their_videos_and_the_settings_stand(
    library, transcript, tmp_path
):
    library.add(transcript("clip.srt", "Cats purr."))
    (file := tmp_path / "clip.json").write_text(json.dumps([ASKED | {"question": "Who purrs?"}]))

    def score(**settings):
        result = library.evaluate_answers(file, tmp_path / "answers.jsonl", **settings)
        return result.accuracy.right, result.reused

    assert [score(), score()] == [(0, 0), (0, 1)]
    library.add(transcript("other.srt", "Walruses dive."))
    assert score() == (0, 1)
    library.correct(library.tree("clip.srt")[0, 0], summary="A pet shop.")
    assert [score(), score(answer_tokens=2000)] == [(0, 0), (0, 0)]
    (tmp_path / "new").mkdir()
    library.remove("clip.srt", yes=True)
    library.add(transcript("new/clip.srt", "Dogs purr."))
    assert score() == (1, 0)
