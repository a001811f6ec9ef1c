import asyncio
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests import footage
from vtgraph.errors import QueryError, UsageError
from vtgraph.search.channels import match


@pytest.fixture
def indexed(library, talk):
    library.add(talk)
    return library


def test_a_hit_has_its_span_nodes_text_frame_and_channels(indexed):
    hit = indexed.search("huddling penguins")[0]
    assert (hit.video, hit.start, hit.end) == ("talk.mp4", 26, 50)
    assert hit.text == "Penguins huddle together for warmth."
    assert set(hit.channels) == {"speech", "keywords"}
    passage, event = map(indexed.node, hit.node_ids)
    assert (passage.text, event.level, hit.frame) == (hit.text, 2, event.children[1].frame)

    hit = indexed.search("something yellow")[0]
    assert set(hit.channels) == {"image", "cards", "keywords"}
    assert 88 < hit.start < 92
    assert hit.frame == indexed.node(hit.node_ids[0]).frame


@pytest.mark.parametrize(
    ("query", "found"),
    [("volcano", True), ("天气", True), ("天机", False), ("12:30", True), ("text:penguins", True)],
)
def test_keywords_serve_english_and_chinese(indexed, graph, query, found):
    scores = graph.transact(lambda transaction: match(transaction, query, {}, None, 10))
    assert bool(scores["keywords"]) == found


def test_any_query_is_safe(indexed):
    @settings(max_examples=60)
    @given(
        st.text(st.sampled_from('a/b:"\\()[]{}~*?+-!^&| ’.\0\n学') | st.characters(), max_size=30)
    )
    @example("cats AND")
    @example("the")
    @example("\ud800")
    @example("'}) DETACH DELETE n //")
    @example(" ".join(f"w{n}" for n in range(3000)))
    @example("".join(map(chr, range(0x4E00, 0x6000))))
    def check(query):
        assert len(indexed.search(query, k=3)) <= 3

    check()
    assert indexed.search("") == indexed.search(" \n") == []
    with pytest.raises(UsageError):
        indexed.search("x" * 10**6)
    with pytest.raises(UsageError):
        indexed.search("x", k=0)


def test_an_empty_library_finds_nothing(library):
    assert library.search("anything") == []


def test_a_node_is_dropped_once_a_descendant_is_accepted(indexed, graph):
    rows = indexed.cypher(
        "MATCH (n:Passage|L1|L2|L3) RETURN n.id AS id, "
        "COLLECT { MATCH (n)-[:HAS_CHILD]->{0,2}(d) RETURN d.id UNION "
        "MATCH (n)-[:HAS_CHILD]->{0,1}()<-[:DURING]-(d) RETURN d.id } AS below ORDER BY id"
    )
    below = {row["id"]: set(row["below"]) for row in rows}
    for seed in range(40):
        ranking = random.Random(seed).sample(list(below), 9)
        accepted = []
        for id_ in ranking:
            if not below[id_].intersection(accepted):
                accepted.append(id_)
        assert [row["id"] for row in graph.run("search.hits", ids=ranking, k=6)] == accepted[:6]


def test_a_video_filter_loses_no_recall(library, models, graph, tmp_path):
    def transcript(name, count, words):
        chance = random.Random(name)
        cues = [
            (
                10 * i,
                10 * i + 2,
                " ".join([words, *(f"w{chance.randrange(400)}" for _ in range(8))]),
            )
            for i in range(count)
        ]
        (tmp_path / name).write_text(footage.srt(cues))
        return tmp_path / name

    loud, quiet = transcript("loud.srt", 1500, "comet " * 6), transcript("quiet.srt", 120, "comet")
    library.add([loud, quiet], until="speech")
    assert {hit.video for hit in library.search("comet", k=50)} == {"loud.srt"}
    assert [hit.video for hit in library.search("comet", k=20, video=quiet)] == ["quiet.srt"] * 20

    video_id, vector = library.video(quiet).id, models.text.embed_query("comet")
    rows = library.cypher(
        "MATCH (p:Passage {video_id: $v}) RETURN p.id AS id, p.embedding AS e", v=video_id
    )
    exact = {row["id"] for row in sorted(rows, key=lambda row: -np.dot(row["e"], vector))[:10]}
    found = graph.transact(lambda tx: match(tx, "comet", {"text": vector}, [video_id], 50))
    assert exact <= found["speech"].keys()
    assert len(found["keywords"]) == 50


def test_search_works_across_threads_and_inside_an_event_loop(indexed):
    async def in_a_loop():
        return indexed.search("penguins")

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(indexed.search, ["penguins"] * 16))
    assert answers == [asyncio.run(in_a_loop())] * 16


def test_cypher_returns_dicts_and_explains_mistakes(indexed):
    assert indexed.cypher("MATCH (e:L2) WHERE e.end > $t RETURN count(e) AS n", t=0) == [{"n": 2}]
    with pytest.raises(QueryError, match="Invalid input"):
        indexed.cypher("MATCH (")
