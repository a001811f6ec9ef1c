from pathlib import Path

import pytest

from tests.standins import snapshot
from vtgraph import Library
from vtgraph.errors import NotFoundError, UsageError, WouldLoseError


def test_a_correction_cascades_and_can_be_withdrawn(library, talk):
    library.add(talk)
    frame, before = library.tree("talk.mp4")[0, 0, 1], snapshot(library)
    fields = {"summary": 'A "lime" submarine.', "visible_entities": ["Nautilus"]}
    assert len(library.correct(frame, dry_run=True, **fields)) == 2
    assert snapshot(library) == before

    library.correct(frame, summary="Wrong at first.")
    notes = library.correct(frame.id, **fields)
    tree = library.tree("talk.mp4")
    assert tree[frame.id].card.summary == fields["summary"]
    assert all("submarine" in text for text in (tree[0].card.summary, tree.video.overview))
    assert library.search("submarine")[0].node_ids[0] == frame.id
    assert library.entity("Nautilus").mentions == 1
    assert library.issues() == [] and set(library.notes()) == set(notes)

    with pytest.raises(WouldLoseError, match="your corrections"):
        library.remove("talk.mp4")
    library.withdraw(*notes)
    assert snapshot(library) == before


def test_a_correction_outlives_a_better_model_a_repair_and_a_new_plan(library, talk, api, hosted):
    library.add(talk)
    event = library.tree("talk.mp4")[0, 0]
    library.correct(event, entities=["Nautilus"])
    library.correct(event.children[1], summary="A submarine.")

    def stands():
        tree = library.tree("talk.mp4")
        assert tree[event.children[1].id].card.summary == "A submarine."
        assert [n.card.entities for n in tree[0].children].count(("Nautilus",)) == 1
        assert library.entity("Nautilus").mentions == 1 and library.issues() == []

    library.add(talk, **hosted)
    assert any("A submarine." in str(call.body) for call in api.calls if call.kind == "event")
    stands()
    library.cypher("MATCH (n {id: $id}) SET n.frame_summary = ''", id=event.children[1].id)
    library.repair(**hosted)
    stands()
    library.add(talk, replan=True, event_seconds=20, **hosted)
    stands()

    with Library.open(library.folder, models=library._models.own, **hosted) as with_model:
        with_model.withdraw(*with_model.notes())
    assert library.node(event.children[1].id).card.summary == "big on frame 0:20."
    assert library.entities("Nautilus") == [] and library.issues() == []


def test_a_bad_correction_is_explained(library, transcript):
    library.add(transcript("a.srt", "Otters hold hands."))
    event, before = library.tree("a.srt")[0, 0], snapshot(library)
    for fields, message in [
        ({}, "which field"),
        ({"entitys": ["x"]}, "Did you mean entities"),
        ({"summary": " "}, "cannot be empty"),
        ({"summary": ["a", "b"]}, "one text"),
        ({"entities": 3}, "list of texts"),
        ({"summary": "x" * 30_000}, "at most"),
    ]:
        with pytest.raises(UsageError, match=message):
            library.correct(event, **fields)
    with pytest.raises(UsageError, match="has no Card"):
        library.correct(library.search("otters", channels="speech")[0].node_ids[0], summary="x")
    with pytest.raises(NotFoundError, match="no Note"):
        library.withdraw(event.id)
    assert snapshot(library) == before


def test_a_frame_that_no_model_can_describe_can_still_be_corrected(library, talk):
    library.add(talk, until="frames")
    frame = library.tree("talk.mp4")[0, 0, 0]
    talk.unlink()
    Path(frame.frame).unlink()
    library.correct(frame, summary="A submarine.")
    assert library.search("submarine")[0].node_ids[0] == frame.id


def test_a_correction_writes_only_the_cards_above_it(folder, library, models, api, hosted, talk):
    library.add(talk, until="frames", scene_seconds=60, event_seconds=20)
    tree = library.tree(talk)
    frame = tree[0, 0, 0]

    def changed():
        return {node.id for node in library.tree(talk) if node.card != tree[node.id].card}

    with Library.open(folder, models=models, **hosted) as with_model:
        notes = with_model.correct(frame, summary="A submarine.")
        assert changed() == {frame.id, tree[0, 0].id, tree[0].id}
        assert "submarine" in library.video(talk).overview
        with_model.withdraw(*notes)
    assert (models.captioner.work, api.calls) == (0, [])
    assert "submarine" not in repr(snapshot(library))

    library.add(talk)
    finished = snapshot(library)
    library.remove(talk)
    library.add(talk, scene_seconds=60, event_seconds=20)
    assert snapshot(library) == finished


def test_redescribing_a_span_pays_for_no_other(library, api, hosted, talk):
    library.add(talk, until="frames", scene_seconds=60, event_seconds=20)
    frame = library.tree(talk)[0, 0, 0]
    result = library.redescribe(talk, frame.start, frame.start + 1, **hosted)
    assert [issue.node_id for issue in result.issues] == [frame.id]
    assert {node.id for node in library.tree(talk) if node.card_model} == {
        frame.id,
        library.tree(talk)[0, 0].id,
    }
    assert (result.notes, len(api.calls) <= 2) == ((), True)
