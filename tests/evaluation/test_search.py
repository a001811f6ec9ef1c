import json

import pytest

from vtgraph.errors import NotFoundError, UsageError
from vtgraph.evaluation.labels import read_labels

LINE = {"query": "企鹅 penguins", "video": "talk.mp4", "spans": [[26, 38]]}


def test_scores_follow_their_definitions(library, talk, tmp_path):
    library.add(talk)
    lines = [LINE, LINE | {"query": "yellow", "spans": [[0, 1], [90, 110]]}]
    lines.append(LINE | {"query": "volcanoes", "spans": [[129, 130]]})
    (file := tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result = library.evaluate(file)
    assert (result.queries, result.missed) == (3, ("volcanoes",))
    assert result.hit_at_1 == result.hit_at_5 == pytest.approx(2 / 3, abs=0.001)
    assert result.miou == pytest.approx((0.5 + 1 + 0) / 3, abs=0.04)
    assert list(result.channels) == ["speech", "cards", "image", "keywords", "graph"]
    assert result.channels["keywords"].alone.hit_at_1 == pytest.approx(2 / 3, abs=0.001)

    file.write_text(json.dumps(LINE | {"video": "talks.mp4"}))
    with pytest.raises(NotFoundError, match=r"talk\.mp4"):
        library.evaluate(file)


@pytest.mark.parametrize(
    "data",
    [
        (json.dumps(LINE, ensure_ascii=False) + "\r\n\r\n").encode("utf-16"),
        json.dumps([LINE], indent=2).encode("utf-8-sig"),
        json.dumps(LINE | {"spans": [["0:26", "38"]], "kind": "said"}).encode(),
    ],
)
def test_labels_as_people_save_them(tmp_path, data):
    (tmp_path / "q").write_bytes(data)
    assert [label.model_dump(mode="json") for label in read_labels(tmp_path / "q")] == [LINE]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("query,video", "line 2: it is not JSON"),
        ('{"query": "x", "video": "y"}', "line 2: `spans`"),
        (json.dumps(LINE | {"spans": [[9, 3]]}), "ends before it starts"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, reason):
    (tmp_path / "q").write_text(f"{json.dumps(LINE)}\n{line}")
    with pytest.raises(UsageError, match=reason):
        read_labels(tmp_path / "q")
