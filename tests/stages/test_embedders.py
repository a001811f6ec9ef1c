from dataclasses import replace

import pytest

from tests import footage
from tests.standins import WordVectors, snapshot
from vtgraph import Library
from vtgraph.errors import ModelError
from vtgraph.store.graph import Graph


@pytest.fixture
def hosted_library(folder, models, api):
    with Library.open(folder, models=replace(models, text=None), base_url=api.url) as library:
        yield library


def sizes(library, name="embedding"):
    return {
        row["n"]
        for row in library.cypher("MATCH (n:Passage|L1|L2|L3) RETURN size(n[$p]) AS n", p=name)
    }


def test_a_hosted_embedder_is_remembered_for_later_adds_and_searches(hosted_library, talk):
    hosted_library.add(talk, embedding_model="narrow", until="speech")
    (result,) = hosted_library.add(talk)
    assert (sizes(hosted_library), result.video.usage.calls > 1) == ({64}, True)
    assert "speech" in hosted_library.search("penguins huddle")[0].channels


def test_old_vectors_serve_until_all_new_ones_are_made(hosted_library, api, talk, tmp_path):
    library = hosted_library
    (lone := tmp_path / "a.srt").write_text(footage.srt([(0, 9, "Otters hold hands.")]))
    library.add([talk, lone], embedding_model="narrow")

    (paused,) = library.add(talk, embedding_model="wide", budget="3 calls")
    assert (paused.state, sizes(library)) == ("paused", {64})
    assert sizes(library, "next_embedding") == {96, None}
    assert "speech" in library.search("otters hold hands")[0].channels

    api.calls.clear()
    assert library.add(talk, embedding_model="wide")[0].state == "updated"
    assert (sizes(library), sizes(library, "next_embedding"), len(api.calls)) == ({96}, {None}, 4)
    assert "speech" in library.search("otters hold hands")[0].channels


@pytest.mark.parametrize("crash_at", ["schema.drop_cards", "schema.index_cards"])
def test_a_change_cut_short_ends_as_if_the_new_model_had_built_it_all(
    folder, models, talk, wipe, monkeypatch, crash_at
):
    new = replace(models, text=WordVectors("new", 32), image=WordVectors("new pictures", 48))
    with Library.open(folder, models=new) as library:
        library.add(talk)
        expected = snapshot(library)
    wipe()
    with Library.open(folder, models=models) as library:
        library.add(talk)

    def crash(graph, name, run=Graph.run, **parameters):
        if name == crash_at:
            raise KeyboardInterrupt
        return run(graph, name, **parameters)

    with Library.open(folder, models=new) as library:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Graph, "run", crash)
            library.add(talk)
        library.add(talk)
        assert snapshot(library) == expected
        assert library.search("yellow")[0].channels[0] == "image"


def test_a_builder_with_the_old_model_cannot_write_after_the_change(
    library, models, talk, tmp_path
):
    (lone := tmp_path / "a.srt").write_text(footage.srt([(0, 9, "Otters hold hands.")]))
    new = replace(models, text=WordVectors("new", 32))

    def change_the_model(progress):
        if progress.stage == "captions":
            with Library.open(library.folder, models=new) as other:
                other.add(lone)

    with pytest.raises(ModelError, match="Another process"):
        library.add(talk, progress=change_the_model)
    assert sizes(library) <= {32, None}


def test_vectors_too_long_for_neo4j_are_refused_before_anything_is_dropped(library, models, talk):
    library.add(talk)
    before = snapshot(library)
    huge = Library.open(library.folder, models=replace(models, text=WordVectors("huge", 5120)))
    with huge, pytest.raises(ModelError, match="at most 4,096"):
        huge.add(talk)
    assert snapshot(library) == before
