import random

import pytest

from scripts.make_store import write_store
from tests.standins import snapshot
from vtgraph.errors import StoreError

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
