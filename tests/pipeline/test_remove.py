import random
import shutil

import pytest

from scripts.make_store import write_store
from tests.standins import snapshot
from vtgraph import Library
from vtgraph.errors import NotFoundError, StoreError, WouldLoseError
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Transaction

NAMES = ["Ada Lovelace", "Harvard University", "the Analytical Engine", "Prof. Li", "机器学习"]


def test_add_a_add_b_remove_b_equals_add_a(library, talk, transcript, hosted, tmp_path):
    chance = random.Random(7)

    def said():
        return [" met ".join(chance.sample(NAMES, 3)) + "." for _ in range(chance.randint(1, 3))]

    library.add(transcript("a.srt", *said()))
    library.add(talk, until="frames")
    only_a, frames = snapshot(library), set((library.folder / "frames").rglob("*"))
    write_store(tmp_path / "store", 1, (1, 2, 2))
    ways = [
        lambda: library.add(transcript("b.srt", *said()))[0].id,
        lambda: library.add(transcript("c.srt", *said()), **hosted)[0].id,
        lambda: library.import_trees(tmp_path / "store").videos[0].id,
    ]
    for add_b in ways:
        b = add_b()
        library.correct(library.tree(b)[0, 0], entities=chance.sample(NAMES, 2))
        library.verify(b)
        assert library.remove(b, yes=True, dry_run=True).id == b and snapshot(library) != only_a
        library.remove(b, yes=True)
        assert snapshot(library) == only_a
        assert set((library.folder / "frames").rglob("*")) == frames
    assert (tmp_path / "b.srt").exists()


def test_no_id_in_the_graph_leads_out_of_the_frame_store(library, transcript):
    library.add(transcript("a.srt", "Otters."))
    library.cypher("MATCH (v:Video) SET v.id = '..'")
    with pytest.raises(StoreError, match="outside its store"):
        library.remove("a.srt")
    assert (library.folder / "vtgraph.toml").exists()


def test_a_failed_removal_loses_nothing_and_a_cut_one_is_finished(library, talk, monkeypatch):
    library.add(talk)
    before = snapshot(library), set(library.folder.glob("frames/*/*"))

    def fail(*_, **__):
        raise StoreError("It failed.")

    def failing(transaction, name, run=Transaction.run, /, **parameters):
        return (fail if name == "mentions.drop" else run)(transaction, name, **parameters)

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Transaction, "run", failing)
        library.remove(talk)
    assert (snapshot(library), set(library.folder.glob("frames/*/*"))) == before
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(FrameStore, "discard", fail)
        library.remove(talk)
    with pytest.raises(NotFoundError):
        library.remove(talk)
    assert list(library.folder.glob("frames/*")) == []


def test_libraries_that_share_a_frame_store_keep_each_other_s_frames(
    folder, managed_folder, models, talk, tmp_path
):
    shared = {"models": models, "frames_url": str(store := tmp_path / "shared")}
    with Library.open(folder, **shared) as one, Library.open(managed_folder, **shared) as other:
        other.add(talk, until="frames")
        frames = set(store.rglob("*.jpg"))
        shutil.rmtree(store / ".owners")  # as a library from before there were owners has it
        Library.open(managed_folder, **shared).close()
        one.add(talk)
        one.add(talk, replan=True, detail="quick", min_frame_gap=100)
        one.remove(talk)
        assert len(frames) == 5 and all(frame.exists() for frame in frames)
        other.remove(talk)
    assert list(store.rglob("*.jpg")) == []


def test_an_upload_goes_with_its_video_after_asking_if_it_may_be_the_only_copy(library, talk):
    upload = shutil.copytree(talk.parent, library.folder / "uploads" / "00c0ffee")
    library.add(upload, until="speech")
    with pytest.raises(WouldLoseError, match="only copy"):
        library.remove("talk.mp4")
    library.remove("talk.mp4", yes=True, dry_run=True)
    assert len(list(upload.iterdir())) == 2
    library.add(talk, until="speech")
    library.remove("talk.mp4")
    assert not upload.exists() and len(list(talk.parent.iterdir())) == 2


@pytest.mark.parametrize("seed", range(3))
def test_videos_can_be_removed_after_names_were_deleted_by_hand(library, transcript, seed):
    chance = random.Random(seed)
    for name in "abc":
        said = [" met ".join(chance.sample(NAMES, 3)) + "." for _ in range(3)]
        library.add(transcript(f"{name}.srt", *said))
    library.merge_entities("Ada Lovelace", "Prof. Li")
    names = [row["id"] for row in library.cypher("MATCH (n:Name) RETURN n.id AS id ORDER BY id")]
    library.cypher("MATCH (n:Name) WHERE n.id IN $ids DETACH DELETE n", ids=chance.sample(names, 3))
    for video in library.videos():
        library.remove(video.id, yes=True)
    assert library.cypher("MATCH (n:Video|Mention|Entity) RETURN n") == []
