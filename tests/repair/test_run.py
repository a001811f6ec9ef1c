import json
import random
from pathlib import Path

import pytest

from scripts.scripted_server import cards_for, completion
from tests import footage
from tests.standins import snapshot, work
from vtgraph.errors import UsageError


def setting(change, kind):
    def damage(library, node):
        field = type(node.card).field_names()[0]
        library.cypher(f"MATCH (n {{id: $id}}) {change}", id=node.id, field=field)
        return kind

    return damage


def losing(how):
    def damage(library, node):
        how(Path(node.frame))
        return "missing_frame"

    return damage


def cutting_below(library, node):
    library.cypher("MATCH ({id: $id})-[:HAS_CHILD]->+(n) DETACH DELETE n", id=node.id)
    return "no_children"


DAMAGE = [
    ((1, 2, 3), setting("SET n[$field] = ' '", "empty_field")),
    ((1, 2, 3), setting("REMOVE n.summary", "empty_field")),
    ((1, 2, 3), setting("SET n[$field] = 'a a a a a a a a a'", "degenerate_text")),
    ((1, 2, 3), setting("REMOVE n.embedding", "missing_vector")),
    ((2, 3), setting("REMOVE n.image_embedding", "missing_vector")),
    ((1, 2, 3), setting("REMOVE n.card_model", "pending_card")),
    ((1, 2, 3), setting("SET n.end = n.end - 3", "time_gap")),
    ((2, 3), setting("DETACH DELETE n", "time_gap")),
    ((1, 2), cutting_below),
    ((3,), losing(lambda path: path.unlink(missing_ok=True))),
    ((3,), losing(lambda path: path.write_bytes(b"\xff\xd8\xff cut short"))),
]


@pytest.mark.parametrize("is_hosted", [False, True])
def test_any_mix_of_damage_is_found_and_one_repair_leaves_no_issue(
    library, talk, hosted, is_hosted
):
    settings, chance = hosted if is_hosted else {}, random.Random(is_hosted)
    library.add(talk, **settings)
    tree, healthy = library.tree("talk.mp4"), snapshot(library)
    waiting = chance.sample(DAMAGE, len(DAMAGE))
    while mix := [waiting.pop() for _ in range(min(chance.randint(2, 4), len(waiting)))]:
        for levels, damage in mix:
            before = library.issues()
            node = chance.choice([node for node in tree if node.level in levels])
            is_there = library.cypher("MATCH (n {id: $id}) RETURN 1", id=node.id)
            kind = damage(library, node)
            if is_there and not before:
                assert kind in {issue.type for issue in library.issues()}
            assert library.issues()
        result = library.repair(**settings)
        assert result.issues and result.remaining == () and library.issues() == []
        assert [node.id for node in library.tree("talk.mp4")] == [node.id for node in tree]
        assert is_hosted or snapshot(library) == healthy


@pytest.mark.parametrize("is_hosted", [False, True])
def test_a_healthy_library_has_no_issues(library, tmp_path, transcript, hosted, is_hosted):
    def draw(time):
        return footage.card("red") if time < 50 else footage.screen([], (160, 96), paper="black")

    footage.write_video(tmp_path / "fades.mp4", draw, 150, fps=1)
    footage.write_audio(tmp_path / "hum.wav", 70)
    transcript("lone.srt", "No no no no no no no no no no.", "Otters hold hands.")
    library.add(tmp_path, **hosted if is_hosted else {})
    assert not library.tree("fades.mp4")[0, -1].children
    assert library.issues() == []
    assert library.verify().unsupported == ()


def test_one_broken_frame_costs_four_calls_and_touches_nothing_else(library, talk, api, hosted):
    library.add(talk, scene_seconds=60, event_seconds=30, **hosted)
    before = library.tree("talk.mp4")
    event = before[0, 1]
    setting("SET n[$field] = '', n.summary = ''", "")(library, event.children[0])
    damaged, api.calls = snapshot(library), []

    (issue,) = library.repair(dry_run=True, **hosted).issues
    assert (issue.node_id, issue.level, issue.type) == (event.children[0].id, 3, "empty_field")
    assert snapshot(library) == damaged

    assert library.repair(budget="2 calls", **hosted | {"vlm": "better"}).stopped == "paused"
    result = library.repair(**hosted | {"vlm": "better"})
    assert api.kinds() == ["frames", "event", "scene", "overview"]
    assert event.card.summary in str(api.calls[0].body) and api.calls[0].images == 1
    assert "better on frame" in str(api.calls[1].body) and api.calls[1].images == 0
    assert (result.cards, result.remaining) == ({"L3": 0, "L2": 0, "L1": 1, "overview": 1}, ())
    changed = [node.id for node in library.tree("talk.mp4") if node.card != before[node.id].card]
    assert changed == [before[0].id, event.id, event.children[0].id]


def test_without_a_model_a_hosted_card_is_filled_but_never_replaced(library, talk, api, hosted):
    library.add(talk, **hosted)
    first, second = library.tree("talk.mp4")[0, 0].children[:2]
    setting("SET n[$field] = 'ha ha ha ha ha ha ha'", "")(library, first)
    setting("SET n.visible_entities = []", "")(library, second)
    result = library.repair()
    assert [(i.node_id, i.details) for i in result.remaining] == [(second.id, "visible_entities")]
    assert "--vlm" in result.notes[0]
    card = library.node(first.id).card
    assert card.summary.startswith("A red wall") and card.visible_entities == ("x",)
    assert library.repair(**hosted).remaining == ()


def test_without_its_file_a_video_is_mended_as_far_as_it_can_be(library, talk, models):
    library.add(talk)
    lost, blank = library.tree("talk.mp4")[0, 0].children[:2]
    Path(lost.frame).unlink()
    setting("SET n[$field] = ''", "")(library, blank)
    moved = talk.rename(talk.with_name("moved.mp4"))
    result = library.repair()
    assert [issue.type for issue in result.remaining] == ["missing_frame"]
    assert result.cards["L3"] == 1 and "its file" in result.notes[0]
    library.add(moved)
    before = work(models)
    assert library.repair().frames_extracted == 1
    assert library.issues() == [] and work(models) == before


def test_a_model_that_loops_is_asked_again(library, talk, api, hosted):
    def script(call):
        if call.kind == "scene" and api.kinds().count("scene") == 1:
            return completion(call, json.dumps(cards_for(call) | {"scene_summary": "so " * 40}))
        return None

    api.script = script
    library.add(talk, **hosted)
    assert api.kinds().count("scene") == 2 and library.issues() == []


def test_a_span_is_described_again_by_a_better_model_once(library, talk, api, hosted):
    library.add(talk)
    with pytest.raises(UsageError, match="end after its start"):
        library.redescribe("talk.mp4", 10, 0)
    assert len(library.redescribe("talk.mp4", "0:21", 30, dry_run=True, **hosted).issues) == 1
    assert library.issues() == []
    result = library.redescribe("talk.mp4", "0:21", 30, **hosted)
    assert result.cards == {"L3": 1, "L2": 1, "L1": 1, "overview": 1}
    written = [(n.level, round(n.start)) for n in library.tree("talk.mp4") if n.card_model == "big"]
    assert written == [(1, 0), (2, 0), (3, 20)]
    assert library.redescribe("talk.mp4", "0:21", 30, **hosted).usage.calls == 0
