import os
import shutil
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests import footage
from tests.standins import ColourCaptioner, snapshot, work
from vtgraph import L1Card, L2Card, L3Card, Library
from vtgraph.errors import AmbiguousNameError, NotFoundError, UsageError
from vtgraph.pipeline import intake


def frames_of(tree):
    return [node for node in tree if node.level == 3]


def test_a_video_becomes_a_tree_of_cards(library, talk, capfd):
    (result,) = library.add(talk.parent)
    assert (result.state, result.error, result.video.state) == ("added", None, "complete")
    assert capfd.readouterr() == ("", "")

    tree = library.tree("talk.mp4")
    (scene,) = tree.scenes
    first, second = scene.children
    assert [type(node.card) for node in (scene, first, tree[0, 0, 0])] == [L1Card, L2Card, L3Card]
    assert first.end == second.start == pytest.approx(52, abs=2)
    assert [f.card.visual_attributes.dominant_colors[0] for f in frames_of(tree)] == [
        colour for _, colour in footage.TALK_SHOTS
    ]
    assert "green wall" in first.card.event_description
    assert "Penguins" in first.card.event_description
    assert second.card.visible_text == scene.card.visible_text == ("EXIT 42",)
    assert scene.card.main_setting == ""
    assert Image.open(tree[0, 0, 0].frame).size == (160, 96)
    assert tree[second.id] == library.node(second.id) == tree[0, -1]

    chain = library.cypher("MATCH (a:L3)-[:NEXT]->(b) RETURN a.id, b.id ORDER BY a.start")
    assert [tuple(row.values()) for row in chain] == list(pairwise(f.id for f in frames_of(tree)))
    during = library.cypher("MATCH (p:Passage)-[:DURING]->(e) RETURN e.id AS e ORDER BY p.start")
    assert [row["e"] for row in during] == [first.id, first.id, second.id, second.id]


def test_matrices_hold_a_unit_row_for_each_child(library, models, talk):
    library.add(talk)
    tree = library.tree(talk)
    assert tree.matrix().shape == (1, 256)
    assert tree.matrix((0, 0, 0)).shape == (0, 256)
    matrix = tree.matrix(event := tree[0, 1])
    assert matrix.dtype == np.float32
    expected = models.text.embed_texts([frame.card.text for frame in event.children])
    assert np.allclose(matrix, expected, atol=1e-6)
    with pytest.raises(NotFoundError):
        tree[0, 9]


def test_adding_again_reads_nothing_and_changes_nothing(library, models, talk, monkeypatch):
    library.add(talk.parent, tags="talks")
    before = snapshot(library), work(models)
    monkeypatch.delattr(intake, "digest")
    assert library.forecast(talk.parent).files == 0
    assert [result.state for result in library.add(talk.parent, tags="Talks")] == ["unchanged"]
    assert (snapshot(library), work(models)) == before


def test_a_moved_copied_or_touched_video_is_not_built_again(library, models, talk):
    (first,) = library.add(talk)
    done = work(models)
    moved = talk.rename(talk.parent.parent / "renamed.mp4")
    (result,) = library.add(moved)
    assert (result.id, result.video.name, result.video.path) == (first.id, moved.name, str(moved))
    assert result.video.passages == first.video.passages

    os.utime(moved, (1, 1))
    copy = shutil.copy(moved, talk.parent / "copy.mp4")
    assert [r.state for r in library.add([moved, copy])] == ["unchanged", "unchanged"]
    assert [video.name for video in library.videos()] == ["renamed.mp4"]
    assert work(models) == done


def test_two_files_with_one_name_are_two_videos(library, talk, tmp_path):
    other = footage.write_video(tmp_path / "talk.mp4", footage.moving, 3)
    ids = [result.id for result in library.add([talk, other])]
    with pytest.raises(AmbiguousNameError) as raised:
        library.search("x", video="talk.mp4")
    assert all(str(part) in str(raised.value) for part in (*ids, talk, other))
    assert library.video(other).id == library.video(ids[1]).id == ids[1]
    with pytest.raises(NotFoundError, match=r"Did you mean talk\.mp4"):
        library.tree("tlak.mp4")


def test_a_file_replaced_in_place_keeps_an_old_version_that_has_more(library, tmp_path):
    (old,) = library.add(path := footage.write_video(tmp_path / "a.mp4", footage.moving, 5))
    (new,) = library.add(footage.write_video(path, footage.moving, 2))
    assert f"vtgraph remove {old.id}" in new.notes[0]
    assert {video.id: video.path for video in library.videos()} == {old.id: None, new.id: str(path)}


def test_a_file_that_is_still_being_written_is_refused(library, talk):
    def grow(progress):
        if progress.stage == "scan":
            with talk.open("ab") as file:
                file.write(b"\0")

    (result,) = library.add(talk, progress=grow)
    assert "changed while it was read" in result.error
    assert library.videos() == []
    assert library.add(talk)[0].notes == ()


def test_bad_files_do_not_stop_the_rest(library, talk):
    (talk.parent / "empty.mp4").touch()
    (talk.parent / "noise.mkv").write_bytes(b"not a video" * 99)
    (talk.parent / "prose.srt").write_text("Once upon a time")
    results = library.add([talk.parent, talk.parent / "absent.mp4"])
    assert [r.path.name for r in results if r.state == "added"] == ["talk.mp4"]
    assert [r.path.name in r.error for r in results if r.state == "failed"] == [True] * 4
    assert len(library.videos()) == 1


def test_sound_and_subtitles_alone_get_events_that_are_leaves(library, tmp_path):
    (lone := tmp_path / "lone.srt").write_text(footage.srt(footage.TALK_CUES), encoding="utf-8")
    results = library.add([footage.write_audio(tmp_path / "radio.wav", 130), lone])
    assert [(r.video.kind, r.video.state, r.video.frames) for r in results] == [
        ("audio", "complete", 0),
        ("subtitles", "complete", 0),
    ]
    assert "tone hums" in library.tree("radio.wav")[0, 0].card.summary
    assert "volcanoes" in library.tree("lone.srt")[0].card.summary


def test_passes_run_across_all_files_and_each_is_searchable(library, talk):
    footage.write_video(talk.with_name("other.mp4"), footage.moving, 20, sound=True)
    stages = []
    library.add(talk.parent, progress=lambda progress: stages.append(progress.stage))
    order = [stage for stage in stages if stage in ("speech", "frames", "captions")]
    assert order == sorted(order, key=["speech", "frames", "captions"].index)

    library.remove(talk)
    (result,) = library.add(talk, until="speech")
    assert (result.video.state, result.video.events) == ("speech", 0)
    assert "Penguins" in library.search("penguins")[0].text
    (result,) = library.add(talk, until="frames")
    assert (result.state, result.video.state) == ("updated", "frames")
    assert library.search("exit 42")[0].text == "On screen: EXIT 42"
    assert library.search("yellow")[0].channels[0] == "image"
    with pytest.raises(NotFoundError, match="no Card yet"):
        library.tree(talk).matrix()


def test_a_plan_changes_only_when_asked_and_surviving_frames_keep_their_cards(
    library, models, talk
):
    (standard,) = library.add(talk)
    before = snapshot(library)
    (result,) = library.add(talk, detail="full")
    assert (result.state, snapshot(library)) == ("unchanged", before)
    assert "--replan" in result.notes[0]

    (full,) = library.add(talk, detail="full", replan=True)
    assert (full.video.frames, models.captioner.work, full.video.state) == (65, 65, "complete")
    assert [event.start for event in library.tree(talk)[0].children] == [0, 60, 120]
    library.add(talk, replan=True)
    assert (snapshot(library), models.captioner.work) == (before, 65)
    assert len(list(library.folder.glob("frames/*/*"))) == standard.video.frames


def test_a_stale_frame_is_written_again_with_only_its_ancestors(library, models, talk):
    library.add(talk)
    before, done = snapshot(library), work(models)
    frame = library.tree(talk)[0, 1, 0]
    library.cypher("MATCH (f:L3 {id: $id}) SET f.stale = true", id=frame.id)
    Path(frame.frame).unlink()
    library.add(talk)
    assert work(models) == done | {"captioner": done["captioner"] + 1, "text": done["text"] + 3}
    assert snapshot(library) == before
    assert Path(frame.frame).exists()


def test_a_picture_that_comes_back_is_not_captioned_again(library, models, tmp_path):
    def draw(time):
        return footage.card("blue" if time % 8 < 4 else "red")

    library.add(video := footage.write_video(tmp_path / "a.mp4", draw, 24, fps=1))
    frames = frames_of(library.tree(video))
    assert [frame.card.visible_entities[0] for frame in frames] == ["blue wall", "red wall"] * 3
    assert (models.captioner.work, frames[4].card_inputs) == (2, frames[0].card_inputs)


def test_a_named_captioner_replaces_cards_and_the_default_does_not(library, models, talk):
    library.add(talk)
    with Library.open(
        library.folder, models=replace(models, captioner=ColourCaptioner("b", "door"))
    ) as other:
        other.add(talk)
    assert "door" in library.tree(talk)[0].card.summary
    with Library.open(library.folder, models=replace(models, captioner=None)) as plain:
        assert plain.add(talk)[0].state == "unchanged"


def test_decord_builds_the_same_story(library, talk):
    (result,) = library.add(talk, decoder="decord")
    assert (result.video.plan.decoder, result.video.frames) == ("decord", 5)


def test_tags_and_dates_filter_listing_and_search(library, talk, tmp_path):
    (lone := tmp_path / "lone.srt").write_text(footage.srt([(0, 5, "Penguins swim.")]))
    library.add(talk, tags=["Physics", "2026"], recorded="2026-03-31", until="speech")
    library.add(lone, tags="physics", until="speech")

    def found(**filters):
        listed = {video.name for video in library.videos(**filters)}
        assert {hit.video for hit in library.search("penguins", **filters)} == listed
        return listed

    assert found(tags="physics") == {"talk.mp4", "lone.srt"}
    assert found(tags=["physics", "2026"]) == {"talk.mp4"}
    assert found(recorded_from="2026-03-31", recorded_to=date(2026, 3, 31)) == {"talk.mp4"}
    assert found(recorded_to="2026-03-30") == found(tags="art") == set()
    assert library.label(talk, tags="art", untag="physics").tags == ("2026", "art")
    with pytest.raises(UsageError, match="not a date"):
        library.videos(recorded_from="01/02/2026")


def test_remove_leaves_the_other_videos_and_the_file(library, talk, tmp_path):
    library.add(footage.write_video(tmp_path / "a.mp4", footage.moving, 3))
    before = snapshot(library), sorted(library.folder.glob("frames/**/*"))
    library.add(talk)
    library.remove("talk.mp4")
    assert (snapshot(library), sorted(library.folder.glob("frames/**/*"))) == before
    assert talk.exists()


def test_frames_can_live_in_any_fsspec_store(library, models, talk):
    import fsspec

    with Library.open(library.folder, models=models, frames_url="memory://frames") as other:
        other.add(talk)
        with fsspec.open(other.search("red")[0].frame) as file:
            assert Image.open(file).size == (160, 96)
