import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests import footage
from vtgraph.errors import QueryError, UsageError
from vtgraph.search.channels import CHANNELS
from vtgraph.search.channels.base import Channel, Matches, Query, Tuning
from vtgraph.search.filters import Filters


@pytest.fixture
def indexed(library, talk):
    library.add(talk)
    return library


def test_a_hit_has_its_span_nodes_text_frame_and_channels(indexed):
    hit = indexed.search("huddling penguins")[0]
    assert (hit.video, hit.start, hit.end) == ("talk.mp4", 26, 50)
    assert hit.text == "Penguins huddle together for warmth."
    assert set(hit.channels) == {"speech", "keywords"}
    passage, event = indexed.node(hit.node_ids[0]), indexed.node(hit.node_ids[-1])
    assert (passage.text, event.level, hit.frame) == (hit.text, 2, event.children[1].frame)

    hit = indexed.search("something yellow")[0]
    assert hit.channels[:2] == ("image", "keywords")
    assert 88 < hit.start < 92
    assert hit.frame == indexed.node(hit.node_ids[0]).frame


def test_keywords_serve_english_and_chinese(indexed):
    for query in ("volcano", "天气", "12:30", "text:penguins"):
        assert indexed.search(query, channels="keywords")
    assert not indexed.search("天机", channels="keywords")


def test_filters_by_time_level_and_channel(indexed):
    for hit in indexed.search("penguins and the yellow train", k=20, start="0:40", end=100):
        assert 40 <= hit.start <= hit.peak <= hit.end <= 100
    assert indexed.search("penguins", start=40, end=45)[0].text.startswith("Penguins")
    assert "Penguins" not in str(indexed.search("penguins", start=95))

    for level in (1, 2, 3):
        hits = indexed.search("huddling penguins", level=level)
        nodes = [indexed.node(hit.node_ids[0]) for hit in hits]
        assert {node.level for node in nodes} == {level}
        assert [(h.start, h.end) for h in hits] == [(node.start, node.end) for node in nodes]
        assert hits[0].start < 38 < hits[0].end

    assert {hit.channels for hit in indexed.search("yellow", channels=["image"])} == {("image",)}
    mistakes = [{"level": 4}, {"start": 9, "end": 3}, {"start": "1:75"}, {"channels": "smell"}]
    for mistake in [*mistakes, {"channels": "sound"}, {"start": float("nan")}]:
        with pytest.raises(UsageError):
            indexed.search("penguins", **mistake)


def test_an_example_image_finds_its_frame(indexed, tmp_path):
    footage.card("blue").convert("P").save(example := tmp_path / "example.png")
    for image in (example, example.read_bytes(), footage.card("blue").convert("CMYK")):
        hit = indexed.search(image=image)[0]
        assert (hit.start < 53 < hit.end, hit.channels, hit.weak) == (True, ("image",), False)
    for image, reason in ((b"GIF89a", "not a whole"), (tmp_path / "no.png", "No such file")):
        with pytest.raises(UsageError, match=reason):
            indexed.search(image=image)


def test_a_poor_match_says_so(indexed):
    assert not indexed.search("penguins huddle")[0].weak
    assert all(hit.weak for hit in indexed.search("?"))
    assert [
        hit for hit in indexed.search("quarterly tax returns for penguins abroad") if not hit.weak
    ] == []


def test_a_new_channel_is_one_class_and_one_list_entry(indexed, request, tmp_path):
    last = indexed.tree("talk.mp4")[0, 1].children[-1]

    class Ending(Channel):
        name, tuning = "ending", Tuning(weight=10, strong=1)

        def match(self, query):
            return Matches({last.id: 1} if "finale" in query.text else {})

    assert all(hit.weak for hit in indexed.search("explain the finale"))
    CHANNELS.append(Ending())
    request.addfinalizer(CHANNELS.pop)

    for channels in (None, "ending"):
        hits = indexed.search("explain the finale", channels=channels)
        assert (hits[0].node_ids[0], hits[0].channels, hits[0].weak) == (
            last.id,
            ("ending",),
            False,
        )
    assert all("ending" not in hit.channels for hit in indexed.search("finale", channels="cards"))
    label = {"query": "finale", "video": "talk.mp4", "spans": [[last.start, last.end]]}
    (tmp_path / "queries.jsonl").write_text(json.dumps(label))
    assert indexed.evaluate(tmp_path / "queries.jsonl").channels["ending"].alone.hit_at_1 == 1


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


def test_moments_grow_over_an_explanation_shrink_to_a_remark_and_never_overlap(library, tmp_path):
    chance = random.Random(1)

    def sentence(time):
        words = [f"w{chance.randrange(300)}" for _ in range(9)]
        words += ["glacier", "melting"] * (400 <= time < 520) + ["zebra", "crossing"] * (
            time == 804
        )
        return time, time + 4, " ".join(words) + "."

    (tmp_path / "long.srt").write_text(footage.srt(map(sentence, range(0, 1200, 4))))
    library.add(tmp_path / "long.srt")
    explanation = library.search("why is the glacier melting?")[0]
    assert 380 <= explanation.start <= 425 and 495 <= explanation.end <= 550
    remark = library.search("zebra crossing")[0]
    assert 796 <= remark.start <= 804 and 808 <= remark.end <= 820
    assert remark.peak == 806 and "zebra" in remark.text

    for _ in range(15):
        query = chance.choice(["how ", ""]) + " ".join(f"w{chance.randrange(300)}" for _ in "abc")
        hits = library.search(query, k=12)
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        spans = sorted((hit.start, hit.end) for hit in hits)
        assert all(a[0] < a[1] <= b[0] for a, b in pairwise(spans))


def test_an_exact_word_is_found_in_speech_of_another_language(library, transcript):
    mixed = transcript("a.srt", "我们今天来讲一讲怎么用 Zorblax 做天气预报和别的很多事情。")
    library.add(mixed, until="speech")
    library.add(transcript("b.srt", *(f"Zorb number {n}." for n in range(60))), until="speech")
    assert library.search("Zorblax")[0].video == "a.srt"
    assert library.ask("Zorblax?").citations[0].video == "a.srt"


def test_a_span_that_two_channels_support_ranks_first(library, talk):
    cues = [(2, 12, "Look at this parrot."), (95, 105, "Look at this parrot.")]
    talk.with_suffix(".srt").write_text(footage.srt(cues))
    library.add(talk, min_coverage=0)
    assert library.search("yellow parrot")[0].start > 80
    assert library.search("red parrot")[0].end < 25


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

    def match(transaction):
        filters = Filters([video_id]).resolve(transaction)
        query = Query(transaction, "comet", {"text": vector}, filters, 50)
        return {channel.name: channel.match(query).scores for channel in CHANNELS}

    found = graph.transact(match)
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


def test_a_common_entity_is_searched_through_the_index_with_the_same_hits(
    library, transcript, monkeypatch
):
    said = (f"Then {'Ann Lee' if n % 4 else 'nobody'} counted {n} penguins." for n in range(80))
    library.add(transcript("a.srt", *said))
    queries = ["counted 7 penguins", "counted 8 penguins"]
    exact = [library.search(query, entity="Ann Lee") for query in queries]
    assert [hits[0].start // 60 in (7, 8) for hits in exact] == [True, False]
    for few in (100, 1):  # with the second, too few pass, and each is scored after all
        monkeypatch.setattr("vtgraph.search.channels.vectors._FEW_NODES", few)
        found = [library.search(query, entity="Ann Lee") for query in queries]
        assert found[0][0] == exact[0][0]
        assert all("Ann Lee" in hit.text for hits in found for hit in hits)
