import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest

from scripts.scripted_server import cards_for, completion, error
from tests.standins import WordVectors, snapshot
from vtgraph import Library
from vtgraph.entities import derive
from vtgraph.errors import AmbiguousNameError, NotFoundError, UsageError
from vtgraph.store.queries import queries
from vtgraph.tree.nodes import unit_rows

# How near each name's vector is to another's.
NEAR = {
    "机器学习": ("machine learning", 0.98),
    "nn": ("neural network", 0.7),
    "gpt 5": ("gpt 4", 0.99),
    "decoder": ("encoder", 0.94),
    "colour": ("color", 0.99),
}


class Meanings(WordVectors):
    def embed_query(self, text):
        other, cosine = NEAR.get(text, (text, 0))
        own = super().embed_query("own" + text.replace(" ", "") if cosine else text)
        return unit_rows(cosine * super().embed_query(other) + (1 - cosine**2) ** 0.5 * own)


@pytest.fixture
def models(models):
    return replace(models, text=Meanings())


@pytest.fixture
def add(library, api):
    """Adds with a model that reads speech as `name/type; name -relation-> name; ...`."""

    def script(call):
        reply = cards_for(call)
        if call.kind == "event":
            said = call.material[0]["speech"]
            reply |= findings(said.partition("|")[0], said)
        elif call.kind == "mentions":
            known = call.material[-1]["found_already"]["names"]
            missed = call.material[0]["speech"].split("|")[1:]
            reply = findings(next((m for m in missed if m.strip() not in known), ""), "")
        elif call.kind == "verdicts":
            for pair, verdict in zip(call.material, reply["verdicts"], strict=True):
                verdict["same"] = "NN" in (pair["a"][0]["name"], pair["b"][0]["name"])
        return completion(call, json.dumps(reply))

    def findings(text, said):
        parts = [re.split(r" =(\w+)= ", part.strip()) for part in text.split(";") if part.strip()]
        names = [name.partition("/") for part in parts for name in part[::2]]
        return {
            "mentions": [
                {"name": name, "type": kind or "concept", "description": said, "confidence": 0.8}
                for name, _, kind in names
            ],
            "relations": [
                {"source": a, "type": kind, "target": b, "description": f"{a} {b}", "strength": 3}
                for a, kind, b in (part for part in parts if part[1:])
            ],
        }

    api.script = script
    return partial(library.add, llm="big", base_url=api.url)


def groups(library):
    return {frozenset([e.name, *e.aliases]) for e in library.entities(limit=1000)}


def test_names_join_by_form_by_vector_and_by_a_models_verdict(library, add, transcript, api):
    a = transcript("a.srt", "Prof. Li/person; NN; GPT-4; a man/person", "机器学习; encoder")
    b = transcript("b.srt", "Professor Li/person; neural networks; GPT-5; a man/person; decoder")
    c = transcript("c.srt", "Professor Li/place; machine learning")
    add([a, b, c])
    assert {group for group in groups(library) if len(group) > 1} == {
        frozenset(["Prof. Li", "Professor Li"]),
        frozenset(["NN", "neural networks"]),
        frozenset(["机器学习", "machine learning"]),
    }
    li = library.entity("prof li")
    assert (li.name, li.type, li.mentions, li.videos) == ("Professor Li", "person", 3, 3)
    assert [(t.video[0], t.name[:5]) for t in li.timeline[:2]] == [("a", "Prof."), ("b", "Profe")]
    assert {t.how for t in library.entity("nn").timeline} == {"model"}
    assert {t.how for t in library.entity("机器学习").timeline} == {"embedding"}

    with pytest.raises(AmbiguousNameError, match=r"in a\.srt"):
        library.entity("a man")
    assert library.entity("a man", video="b.srt").videos == 1
    with pytest.raises(NotFoundError, match="Did you mean Professor Li"):
        library.entity("Profess")
    assert [e.name for e in library.entities("gpt", video=a)] == ["GPT-4"]
    assert len(library.entities(type="Person")) == 3

    # Only close calls are asked about, each once, and a second add changes nothing.
    assert sum(len(call.material) for call in api.calls if call.kind == "verdicts") == 2
    before, calls = snapshot(library), len(api.calls)
    assert {result.state for result in add([a, b, c])} == {"unchanged"}
    assert (snapshot(library), len(api.calls)) == (before, calls)

    # The graph channel goes from an alias to where the other is said, and so does the filter.
    hits = library.search("NN", channels="graph")
    assert [(hit.video, hit.start) for hit in sorted(hits[:2], key=lambda h: h.video)] == [
        ("a.srt", 0),
        ("b.srt", 0),
    ]
    assert {hit.video for hit in library.search("NN", k=2)} == {"a.srt", "b.srt"}
    assert library.search("penguins", channels="graph") == []
    found = library.search("Professor Li", entity="machine learning", k=10)
    assert found[0].video == "c.srt"
    assert all(hit.video == "c.srt" or (hit.video == "a.srt" and hit.start > 57) for hit in found)


def test_relations_add_up_and_others_are_inferred(library, add, transcript, graph):
    a = transcript("a.srt", "cat =is_a= feline", "feline =is_a= mammal; Ann =works_with= Bob")
    b = transcript("b.srt", "cats =is_a= felines; mammal =is_a= animal", "Ann =owns= cat")
    add([a, b])
    stated, _, *inferred = library.entity("cat").relations
    assert (stated.type, stated.weight, stated.description) == ("is_a", 6, "cat feline")
    assert [(span.video, span.start) for span in stated.spans] == [("a.srt", 0), ("b.srt", 0)]
    assert [(r.target, r.inferred, len(r.via), len(r.spans)) for r in inferred] == [
        ("mammal", True, 1, 2),
        ("animal", True, 2, 3),
    ]
    assert [(r.target, r.inferred) for r in library.entity("Bob").relations] == [("Ann", True)]
    assert not any(relation.inferred for relation in library.entity("Ann").relations)
    assert [r.type for r in library.entity_path("Bob", "feline")] == ["works_with", "owns", "is_a"]
    assert library.entity_path("cat", "cats") == []

    cat, ann = library.entity("cat").id, library.entity("Ann").id
    counts = library.cypher(queries()["entities.counts"], id=cat)
    assert [(row["video"], row["events"]) for row in counts] == [("b.srt", 2), ("a.srt", 1)]
    order = graph.run("entities.order", ids=[ann, cat])
    assert [row["entity"] for row in order] == ["cat", "Ann"] * 2
    assert graph.run("entities.together", id=cat, limit=1)[0]["events"] == 2


def test_a_long_description_is_summarised_and_forgets_a_removed_video(library, add, transcript):
    a = transcript("a.srt", "comet|public")
    b = transcript("b.srt", *(f"comet|secret {n} " + "and more " * 25 for n in range(3)))
    add([a, b])
    assert library.entity("comet").description == "big sums it up."
    library.remove(b)
    assert library.entity("comet").description == "comet|public"
    assert "secret" not in str(snapshot(library))


def test_a_video_removed_before_its_entities_were_made_leaves_no_name(library, add, transcript):
    (paused,) = add(transcript("a.srt", "comet =is_a= secret"), budget="1 call")
    assert paused.state == "paused" and "secret" in str(library.cypher("MATCH (n:Name) RETURN n"))
    library.remove("a.srt")
    assert library.cypher("MATCH (n:Name|Mention|Entity) RETURN n") == []


def test_gleaning_goes_on_until_a_round_adds_nothing(library, add, transcript, api):
    file = transcript("a.srt", "sun|moon|star")
    add(file)
    assert "mentions" not in api.kinds()
    add(file, gleaning=1)
    assert groups(library) == {frozenset(["sun"]), frozenset(["moon"])}
    add(file, gleaning=9)
    add(file, gleaning=10)
    assert (len(groups(library)), api.kinds().count("mentions")) == (3, 3)


def test_a_failed_verdict_keeps_names_apart_until_the_next_add(library, add, transcript, api):
    script, file = api.script, transcript("a.srt", "NN; neural network")
    api.script = lambda call: error(400, "No.") if call.kind == "verdicts" else script(call)
    (result,) = add(file)
    assert (result.state, len(groups(library))) == ("added", 2)
    assert "Add it again" in result.notes[0]
    api.script = script
    add(file)
    assert len(groups(library)) == 1


def test_merges_and_splits_survive_later_builds(library, add, transcript):
    a = transcript("a.srt", "Mercury =orbits= Sun; colour; Big Apple")
    b = transcript("b.srt", "Mercury =is_a= metal; color; New York")
    add([a, b])
    assert library.merge_entities("Big Apple", "new york").videos == 2
    assert library.split_entity("color", alias="colour").name == "colour"
    metal = library.split_entity("Mercury", video=b)
    assert [relation.target for relation in metal.relations] == ["metal"]
    for mistake in ({}, {"alias": "hue"}, {"alias": "color"}, {"video": a}):
        with pytest.raises(UsageError):
            library.split_entity("color", **mistake)
    decided = groups(library)

    library.remove(a)
    transcript("a.srt", "colour; Mercury =orbits= Sun; Big Apple")
    add([a, b], llm="other")
    assert groups(library) == decided
    assert [r.target for r in library.entity("Mercury").relations] == ["Sun"]
    assert library.entity("Mercury", video=b).id == metal.id

    # The later decision stands.
    assert library.merge_entities("Mercury", metal.id).videos == 2
    assert library.split_entity("New York", alias="Big Apple").aliases == ()


def test_the_graph_is_the_same_in_any_order_at_once_or_after_a_removal(
    folder, models, transcript, wipe
):
    chance = random.Random(3)
    names = ["Prof. Li", "Professor Li", "机器学习", "machine learning", "Color", "Colour", "GPT-4"]
    files = [
        transcript(
            f"{n}.srt", *("We saw {} and {}.".format(*chance.sample(names, 2)) for _ in "abc")
        )
        for n in range(4)
    ]

    def built(work):
        wipe()
        with Library.open(folder, models=models) as library:
            work(library)
            assert frozenset(["机器学习", "machine learning"]) in groups(library)
            return snapshot(library)

    def at_once(library):
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(library.add, files[:3]))

    def backwards_with_one_removed(library):
        for file in reversed(files):
            library.add(file)
        library.remove(files[3])

    expected = built(lambda library: library.add(files[:3]))
    assert built(at_once) == expected
    assert built(backwards_with_one_removed) == expected


def test_a_new_plan_or_text_model_leaves_no_stale_mention(library, models, folder, transcript):
    file = transcript("a.srt", "We met Ann Lee.", "We study machine learning.", "Ann Lee left.")
    library.add(file)
    library.add(file, replan=True, event_seconds=600)
    assert library.entity("Ann Lee").mentions == 1
    assert library.cypher("MATCH (m:Mention) RETURN count(m) AS n") == [{"n": 2}]
    with Library.open(folder, models=replace(models, text=Meanings("new", 300))) as renewed:
        renewed.add(transcript("b.srt", "机器学习很重要。"))
        assert renewed.entity("machine learning").videos == 2


def test_running_totals_equal_a_count_of_every_mention(library, add, transcript, graph):
    chance = random.Random(5)
    names = ["Prof. Li/person", "Professor Li/place", "color", "colour", "Sun", "moon", "star"]

    def said():
        a, b, c = chance.sample(names, 3)
        kind = chance.choice(["is_a", "works_with"])
        return f"{a} ={kind}= {b}; {c}|" + "so " * chance.randrange(1, 60)

    def damage():
        library.cypher("MATCH (m:Mention) WITH m ORDER BY m.id LIMIT 1 DETACH DELETE m")
        add(transcript("all.srt", "; ".join(names)))

    files = [transcript(f"{n}.srt", *(said() for _ in range(12))) for n in range(4)]
    add(files[:2])
    for change in (
        partial(add, files[2:]),
        partial(library.remove, files[0]),
        partial(add, files[1], llm="other"),
        lambda: library.correct(library.tree(files[2])[0, 0], entities=["comet", "Sun"]),
        damage,
        partial(library.remove, files[3]),
    ):
        change()
        running = snapshot(library)
        library.cypher("MATCH (n:Name)-[:ALIAS_OF]->(e) SET n.todo = 'entity' REMOVE e.tally")
        derive.assign_entities(graph)
        assert snapshot(library) == running
