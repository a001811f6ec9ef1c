import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vtgraph import L2Card
from vtgraph.cards.calls import frame_batches, representatives
from vtgraph.cards.prompts import Form
from vtgraph.cards.replies import card_from, findings_from, frame_cards_from
from vtgraph.models.replies import BadReply, reply_json
from vtgraph.models.roles import ChatReply
from vtgraph.settings import Settings
from vtgraph.tree.nodes import unit_rows

CARD = L2Card(event_description="A {b} c.", entities=["cat"])
GOOD = '{"event_description": "A {b} c.", "entities": ["cat"], "state_changes": null}'


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"Here it is:\n{GOOD}\nHope that helps!",
        f'<think>Maybe {{"event_description": "no"}}?</think>\n{GOOD}',
        f"thinking about {{this}}</think>{GOOD}",
        GOOD.replace("null", "null,"),
        GOOD.replace('"', "'").replace("null", "None"),
        GOOD.replace('["cat"]', '"cat"'),
        GOOD.replace('["cat"]', '[{"name": "cat"}, null, "cat"], "extra": 1, "actions": null'),
        f'{{"event": {GOOD}}}',
    ],
)
def test_untidy_replies_are_read(text):
    assert card_from(reply_json(ChatReply(text)), L2Card) == CARD


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No.",
        "{}",
        '{"event_description": "..."}',
        f"<think>{GOOD}",
        '{"entities": ["cat"]}',
        '{"event_description": "two to four sentences on what happens and what is said"}',
    ],
)
def test_replies_without_a_card_are_refused(text):
    with pytest.raises(BadReply):
        card_from(reply_json(ChatReply(text)), L2Card)


def test_a_reply_cut_anywhere_is_refused():
    frames = [
        {"frame_summary": f"F{n} {{x}}", "visual_attributes": {"lighting": "dim"}} for n in (1, 2)
    ]
    whole = json.dumps({"frames": frames})
    assert len(frame_cards_from(reply_json(ChatReply(whole)), 2)) == 2
    for length in range(len(whole)):
        with pytest.raises(BadReply):
            frame_cards_from(reply_json(ChatReply(whole[:length])), 2)


def test_frames_are_put_in_order_and_may_not_repeat():
    def frames(*numbers):
        return {"frames": [{"frame": n, "frame_summary": f"F{n}"} for n in numbers]}

    assert [card.summary for card in frame_cards_from(frames(2, 1), 2)] == ["F1", "F2"]
    with pytest.raises(BadReply):
        frame_cards_from(frames(1, 1), 2)


json_values = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["frames", "frame", "frame_summary", "visual_attributes", "visible_text"]
            ),
            inner,
        )
    ),
    max_leaves=10,
)


@given(json_values)
def test_any_json_gives_a_card_with_a_summary_or_is_refused(value):
    try:
        (card,) = frame_cards_from(reply_json(ChatReply(json.dumps(value))), 1)
    except BadReply as error:
        assert "reply" in str(error)
    else:
        assert card.summary.strip()


def test_the_schema_is_strict_at_every_level():
    def objects(schema):
        if isinstance(schema, dict):
            yield from [schema] if schema.get("type") == "object" else []
            for value in schema.values():
                yield from objects(value)

    found = list(objects(Form(card=L2Card, frames=2).json_schema()))
    assert len(found) == 5
    assert all(
        o["required"] == list(o["properties"]) and not o["additionalProperties"] for o in found
    )


@given(st.integers(1, 40), st.integers(1, 12), st.integers(0, 99), st.booleans())
def test_every_frame_is_in_one_batch_with_an_image_that_looks_like_it(
    count, looks, seed, every_image
):
    chance, settings = np.random.default_rng(seed), Settings()
    vectors = unit_rows(chance.normal(size=(looks, 32))[chance.integers(looks, size=count)])
    batches = frame_batches(vectors, settings, every_image=every_image)
    shown = [each for batch in batches for each in batch]
    assert sorted(each.frame for each in shown) == list(range(count))
    assert all(len({each.image for each in batch}) <= 5 and len(batch) <= 20 for batch in batches)
    assert all(vectors[each.frame] @ vectors[each.image] >= settings.look_alike for each in shown)
    assert not every_image or all(each.frame == each.image for each in shown)
    assert len(set(representatives(vectors, settings))) == min(count, 6)


def test_mentions_are_read_leniently_and_their_absence_is_not_an_empty_list():
    assert findings_from({"event_description": "x"}) is None
    assert findings_from({"mentions": []}) == ([], [])
    cat, acme = findings_from(
        {
            "mentions": ["cat", {"name": "Acme", "type": "Organization", "confidence": "7"}, {}],
            "relations": None,
        }
    ).mentions
    assert (cat.name, acme.type, acme.confidence) == ("cat", "organisation", 1)


@given(
    st.lists(
        st.dictionaries(
            st.sampled_from(["name", "type", "confidence", "strength", "source", "generic"]),
            st.none() | st.floats() | st.integers() | st.text() | st.lists(st.text()),
        ),
        max_size=3,
    )
)
def test_any_json_gives_mentions_within_bounds(items):
    findings = findings_from({"mentions": items, "relations": items})
    assert all(m.name and 0 <= m.confidence <= 1 for m in findings.mentions)
    assert all(1 <= statement.strength <= 10 for statement in findings.statements)
