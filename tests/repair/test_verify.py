import json

import pytest

from scripts.scripted_server import cards_for, completion
from tests.standins import snapshot


@pytest.fixture
def boastful(library, talk, api, hosted):
    """The talk, by a model that adds to its first event and its scene what is not there."""

    def script(call):
        if not call.kind.startswith(("event", "scene")):
            return None
        cards = cards_for(call)
        if call.kind == "scene":
            cards |= {
                "key_entities": ["penguin", "Zeppelin", "unicorn"],
                "visible_text": ["exit42"],
            }
        elif call.subject.startswith("0:00"):
            cards["entities"] = ["Zeppelin", "Penguins", "can", "VOLCANO"]
            cards["visible_text"] = ["NO SMOKING"]
            cards["mentions"] += [{"name": "the Zeppelin", "description": "An airship."}]
            cards["relations"] += [{"source": "the Zeppelin", "type": "over", "target": "penguins"}]
        return completion(call, json.dumps(cards))

    api.script = script
    library.add(talk, **hosted)
    return library


def has_zeppelin(library):
    return bool(library.search("zeppelin", channels="keywords")), bool(library.entities("zeppelin"))


def test_new_hosted_cards_are_verified_and_their_claims_can_be_restored(boastful, api):
    library = boastful
    scene, event = library.tree("talk.mp4")[0], library.tree("talk.mp4")[0, 0]
    assert (event.card.entities, event.card.visible_text) == (("Penguins", "VOLCANO"), ())
    assert event.unsupported == {"entities": ("Zeppelin", "can"), "visible_text": ("NO SMOKING",)}
    assert (scene.card.key_entities, scene.card.visible_text) == (("penguin",), ("exit42",))
    assert "Zeppelin" not in str(next(call for call in api.calls if call.kind == "scene").body)
    assert has_zeppelin(library) == (False, False) and library.issues() == []
    verified = snapshot(library)

    assert library.verify(restore=True).fields["L2.entities"].restored == 2
    assert library.node(event.id).card.entities == ("Zeppelin", "Penguins", "can", "VOLCANO")
    assert has_zeppelin(library) == (True, True) and library.issues() == []
    assert [r.type for r in library.entity("Zeppelin").relations] == ["over"]

    restored = snapshot(library)
    trial = library.verify("talk.mp4", dry_run=True)
    assert snapshot(library) == restored
    assert library.verify() == trial
    counts = {name: (each.kept, each.removed) for name, each in trial.fields.items()}
    assert counts == {
        "L2.entities": (2, 2),
        "L2.visible_text": (0, 1),
        "L1.key_entities": (1, 2),
        "L1.visible_text": (1, 0),
    }
    assert snapshot(library) == verified


def test_a_claim_returns_when_it_gains_a_source_and_a_users_word_needs_none(boastful):
    library, tree = boastful, boastful.tree("talk.mp4")
    library.correct(tree[0, 0, 0], visible_entities=["a zeppelin"])
    library.correct(tree[0], key_entities=["Atlantis"])
    assert library.verify().fields["L2.entities"].restored == 1
    assert library.node(tree[0].id).card.key_entities == ("Atlantis",)
    assert has_zeppelin(library) == (True, True)
