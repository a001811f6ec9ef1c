import json
import shutil

import pytest

from scripts.make_store import write_store
from tests.standins import snapshot
from vtgraph.errors import UsageError


@pytest.fixture
def store(tmp_path):
    write_store(store := tmp_path / "given" / "Video-Tree-TRM4", 3, (2, 2, 3))
    return store


def edit(store, name, change):
    tree = json.loads((path := store / "store/videos" / name / "tree.json").read_text())
    change(tree["nodes"])
    path.write_text(json.dumps(tree))


def test_a_store_and_its_zip_are_one_repeatable_import(library, store, tmp_path, api, hosted):
    def unnest(nodes):
        nodes["odd-one"] = nodes.pop("v_0000-x_L1_000_L2_001") | {"parent_id": "v_0000-x_L1_000"}
        nodes["v_0000-x_L1_000"]["children_ids"].pop()

    edit(store, "v_0000-x", unnest)
    empty = snapshot(library)
    assert library.import_trees(store, dry_run=True, expect_videos=3).accepted
    assert snapshot(library) == empty
    report = library.import_trees(store, expect_videos=3, **hosted)
    assert report.accepted and api.calls == []
    assert [(v.state, v.nodes, v.frames, v.questions) for v in report.videos] == [
        ("added", 18, 12, 1)
    ] * 3
    assert library.issues() == [] and len(library.videos(tags="long")) == 3

    event = library.node("odd-one")
    assert event == library.tree("v_0000-x")[0, 1] and event.speech
    hit = library.search(event.card.named_entities[0], channels="keywords", level=2)[0]
    assert hit.node_ids == (event.id,)
    assert library.evaluate_answers(None, tmp_path / "out.jsonl", **hosted).accuracy.of == 3

    imported = snapshot(library)
    archive = shutil.make_archive(tmp_path / "store", "zip", store.parent)
    assert {video.state for video in library.import_trees(archive).videos} == {"unchanged"}
    for video in library.videos():
        library.remove(video.id)
    assert library.import_trees(archive).accepted and snapshot(library) == imported


def test_what_is_missing_is_reported_and_can_be_brought_later(library, store, tmp_path):
    whole = shutil.copytree(store, tmp_path / "whole")
    (store / "data/subtitles/v_0000-x.srt").unlink()
    report = library.import_trees(store, vectors=False)
    assert report.problems == ("Videos without subtitles: 1. Allowed: 0.",)
    assert library.import_trees(store, vectors=False, allow_missing_subtitles=1).accepted

    library.remove("v_0001-x")
    (store / "store/videos/v_0001-x/frames/L1_000_L2_000_L3_000.jpg").unlink()
    (store / "store/videos/v_0001-x/frames/L1_000_L2_000_L3_001.jpg").write_bytes(b"\xff\xd8 cut")
    (store / "store/questions/benchmarks/Video-MME/v_0001-x.json").write_text("[{")
    (store / "store/videos/v_0002-x/tree.json").unlink()
    report = library.import_trees(store, vectors=False, expect_videos=3)
    assert (report.trees_loaded, report.frames_missing, len(report.problems)) == (2, 2, 5)
    assert (report.subtitles_missing, report.questions_missing) == (("v_0000-x",), ("v_0001-x",))

    states = [video.state for video in library.import_trees(whole, vectors=False).videos]
    assert states == ["updated", "updated", "unchanged"]
    assert {issue.type for issue in library.issues()} == {"missing_vector", "pending_card"}
    assert library.repair().remaining == () and library.video("v_0000-x").passages


def test_a_damaged_tree_is_repaired_and_a_changed_one_loses_nothing_unasked(
    library, store, api, hosted
):
    def damage(nodes):
        nodes["v_0000-x_L1_000_L2_000_L3_001"]["card"]["spatial_layout"] = ""
        nodes["v_0000-x_L1_001_L2_000_L3_000"]["time_range"][0] += 1.5

    edit(store, "v_0000-x", damage)
    library.import_trees(store)
    result = library.repair(**hosted)
    assert [issue.type for issue in result.issues] == ["empty_field", "time_gap"]
    assert result.remaining == () and result.cards == {"L3": 1, "L2": 1, "L1": 1, "overview": 1}
    assert library.node("v_0000-x_L1_000_L2_000").card.named_entities
    library.correct("v_0000-x_L1_001", summary="My own words.")

    edit(
        store,
        "v_0000-x",
        lambda nodes: nodes["v_0000-x_L1_000"]["card"].update(scene_summary="New."),
    )
    assert "--replace" in library.import_trees(store).videos[0].error
    assert library.import_trees(store, replace=True).videos[0].state == "updated"
    assert [scene.card.summary for scene in library.tree("v_0000-x").scenes] == [
        "New.",
        "My own words.",
    ]


def test_broken_links_and_other_files_are_explained(library, store, tmp_path):
    edit(store, "v_0000-x", lambda nodes: nodes["v_0000-x_L1_000"]["children_ids"].append("ghost"))
    edit(store, "v_0001-x", lambda nodes: nodes["v_0001-x_L1_000"]["children_ids"].pop())
    edit(
        store, "v_0002-x", lambda n: n["v_0002-x_L1_000"]["children_ids"].append("v_0002-x_L1_000")
    )
    errors = [video.error for video in library.import_trees(store).videos]
    assert (
        "ghost, which is not" in errors[0] and "no parent" in errors[1] and "one level" in errors[2]
    )
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(UsageError, match="not a whole zip"):
        library.import_trees(tmp_path / "cut.zip")
    with pytest.raises(UsageError, match="holds no TreeIndex"):
        library.import_trees(store / "data")
    assert library.videos() == []
