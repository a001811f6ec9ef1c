"""Fusion, growing a moment, and `weak`, on made-up scores and without a database."""

from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vtgraph.search.candidates import Candidate, Gathered, VideoFacts
from vtgraph.search.channels import CHANNELS, channel_names
from vtgraph.search.context import in_context
from vtgraph.search.fusion import fuse, matched, scales
from vtgraph.search.moments import Moment, Timeline, choose
from vtgraph.search.request import Request
from vtgraph.search.strength import is_weak
from vtgraph.search.words import Words, weighed_terms
from vtgraph.tree.ids import node_id

LIMIT, FILLER = 50, "Nothing of note."
SCORES = st.dictionaries(st.sampled_from("abcdefgh"), st.floats(0.01, 1), min_size=1)
FOUND = st.dictionaries(st.sampled_from(channel_names()), SCORES)


def fused(found, *, explanation=False):
    return fuse(found, scales(found, LIMIT, explanation=explanation))


def words_of(query):
    return Words(query, dict.fromkeys(weighed_terms(query), 1))


def node(kind, start, end, text="", cosine=None, **evidence):
    row = {"text": text, "cosine": cosine, "timestamp": start if kind == "L3" else None}
    return Candidate(node_id("v", kind, start, end), "v", start, end, row, evidence)


def passage(start, score, sentences=(FILLER,) * 3):
    """Return a passage in which each sentence takes four seconds."""
    times = range(start, start + 4 * len(sentences) + 1, 4)
    made = node("P", start, times[-1], "".join(f"{each} " for each in sentences), speech=score)
    cuts = list(accumulate(len(each) + 1 for each in sentences))
    made.row |= {"cuts": cuts, "starts": times[:-1], "ends": times[1:]}
    return made


def speech(scores):
    return [passage(12 * place, score) for place, score in enumerate(scores)]


def moments(candidates, query="", k=5, *, explanation=False, **facts):
    request = Request(query or "so", as_asked="why" if explanation else "")
    video = VideoFacts("a.mp4", 1200, **facts)
    return choose({"v": Timeline(candidates, words_of(query), video, request)}, k)


@given(FOUND)
def test_fusion_keeps_each_channel_s_order_and_stays_within_its_weight(found):
    evidence = fused(found)
    for channel in CHANNELS:
        scores = found.get(channel.name, {})
        ranking = sorted(scores, key=scores.get)
        parts = [evidence.get(id_, {}).get(channel.name, 0) for id_ in ranking]
        assert parts == sorted(parts)
        assert all(0 <= part <= channel.tuning.weight + 1e-9 for part in parts)


@given(FOUND, st.floats(0.1, 100))
def test_the_scale_of_keyword_scores_does_not_matter(found, factor):
    scaled = {id_: score * factor for id_, score in found.get("keywords", {}).items()}
    evidence = fused(found | {"keywords": scaled})
    assert evidence == {id_: pytest.approx(parts) for id_, parts in fused(found).items()}


def test_a_channel_with_nothing_relevant_adds_little():
    flat = {f"frame{n}": 0.02 + n / 10_000 for n in range(LIMIT)}
    evidence = fused({"image": flat, "speech": {"match": 0.7, "other": 0.1}})
    assert evidence["match"]["speech"] > 10 * evidence["frame49"]["image"]
    assert "other" not in evidence


def test_speech_and_cards_share_a_floor_and_a_node_adds_up_its_channels():
    evidence = fused({"speech": {"a": 0.6}, "cards": {"b": 0.6, "c": 0.2}, "keywords": {"a": 3}})
    assert evidence == {
        "a": pytest.approx({"speech": 1, "keywords": 0.6}),
        "b": pytest.approx({"cards": 0.7}),
    }


def test_pictures_count_half_for_an_explanation():
    found = {"image": {"a": 0.2, "b": 0.05}, "speech": {"a": 0.6, "b": 0.1}}
    plain, explained = fused(found)["a"], fused(found, explanation=True)["a"]
    assert explained == pytest.approx(plain | {"image": plain["image"] / 2})


def test_only_the_channels_that_clearly_add_are_named():
    evidence = {"speech": -0.5, "cards": 0.05, "image": 1, "keywords": 2, "graph": 0}
    assert matched(evidence) == ["keywords", "image"]


@pytest.mark.parametrize(("score", "kept"), [(0.6, ["L3"]), (0.01, ["L2", "L3"])])
def test_an_event_gives_way_to_a_part_that_comes_near_its_score(score, kept):
    candidates = [node("L2", 0, 60, cards=2), node("L3", 10, 20, cards=score)]
    scored = in_context(candidates, words_of(""))
    assert [each.kind for each in scored] == kept
    assert max(each.score for each in scored) == pytest.approx(1.4)


def test_an_explanation_grows_over_the_passages_that_match_and_no_further():
    candidates = speech([0.01] * 30 + [2.9] * 5 + [3] + [2.9] * 4 + [0.01] * 30)
    long, short = (moments(candidates, explanation=each)[0] for each in (True, False))
    assert 340 <= long.start <= 390 and 460 <= long.end <= 510
    assert long.start < short.start < short.end < long.end


def test_a_remark_shrinks_to_the_sentence_with_the_query_s_words():
    sentences = [FILLER] * 4 + ["A zebra crossing."] + [FILLER] * 4
    (moment,) = moments([passage(100, 2, sentences)], "zebra crossing")
    assert moment.peak == 118 and 112 <= moment.start <= 116 and 120 <= moment.end <= 124
    assert "A zebra crossing." in [each.text for each in moment.said]


def test_a_long_pause_ends_a_moment():
    first, second = moments([passage(0, 2), passage(40, 1.9)], explanation=True)
    assert (first.start, first.end, second.start, second.end) == (0, 12, 40, 52)


def test_a_frame_grows_over_an_unbroken_run_of_frames_that_match_as_well():
    scores = [0.95, 0.1, 0.85, 1, 0.9, 0.5]
    frames = [node("L3", 10 * n, 10 * n + 10, image=score) for n, score in enumerate(scores)]
    best = moments(frames)[0]
    assert (best.start, best.peak, best.end) == (20, 30, 50)
    assert best.merged[:2] == [frames[4], frames[2]]


def test_a_picture_ends_where_it_is_contradicted_or_on_a_near_cut():
    frames = [node("L3", 10 * n, 10 * n + 10, image=1) for n in range(4)]
    for frame, cosine in zip(frames, [0.15, 0.14, 0.11, 0.15], strict=True):
        frame.row["picture"] = cosine
    assert [(m.start, m.end) for m in moments(frames, k=1)] == [(0, 20)]
    assert [(m.start, m.end) for m in moments(frames, k=1, cuts=[21, 35])] == [(0, 21)]


def test_a_quoted_clause_gets_its_sentence():
    said = speech([1, 1, 1, 1, 1])
    said[2] = passage(24, 1.1, [FILLER, "Then we ran out of fuel.", FILLER])
    assert [(m.start, m.end) for m in moments(said, "we ran out of fuel", 1)] == [(28, 32)]


def test_a_caption_counts_for_as_much_as_the_picture_bears_it_out():
    def score(cosine, screen=()):
        frame = node("L3", 0, 5, "A horse.", keywords=1)
        frame.row |= {"is_guessed": True, "picture": cosine, "visible_text": screen}
        return in_context([frame], words_of("horse"))[0].score

    assert score(0.04) * 4 < score(0.15) < score(0.04, ["horse"])


def test_an_event_found_by_an_entity_shrinks_to_the_mention():
    event = node("L2", 0, 60, graph=1, cards=0.2)
    event.spots = {"graph": (20, 24)}
    assert [(each.start, each.end) for each in moments([event])] == [(20, 24)]


SOME_SCORES = st.lists(st.floats(-1, 4), max_size=12)


@given(SOME_SCORES, SOME_SCORES, st.integers(1, 8), st.booleans())
def test_moments_are_ranked_hold_their_peaks_and_never_overlap(said, seen, k, explanation):
    frames = [node("L3", 7 * n, 7 * n + 7, image=score) for n, score in enumerate(seen)]
    candidates = sorted([*speech(said), *frames], key=lambda each: each.start)
    chosen = moments(candidates, k=k, explanation=explanation)
    scores = [each.best.score for each in chosen]
    assert len(chosen) <= k and scores == sorted(scores, reverse=True)
    assert max(scores, default=0) == max([0, *said, *seen]) and all(each > 0 for each in scores)
    assert all(each.start <= each.peak <= each.end for each in chosen)
    assert all(a[1] <= b[0] for a, b in pairwise(sorted((m.start, m.end) for m in chosen)))
    fewer = moments(candidates, k=1, explanation=explanation)
    assert [(m.start, m.end) for m in fewer] == [(m.start, m.end) for m in chosen[:1]]


def weak(query, text=FILLER, cosine=0, unrelated=0, example=None, **scores):
    best = node("P", 0, 10, text, cosine)
    found = {channel: {best.id: score} for channel, score in scores.items()}
    gathered = Gathered([best], words_of(query), {}, found, unrelated)
    return is_weak(Moment(best, 0, 10, 5), gathered, Request(query, image=example))


def test_meaning_and_words_together_make_a_strong_match():
    assert weak("red car", cosine=0.5) and not weak("red car", cosine=0.6)
    assert not weak("red car", "A red bus.", cosine=0.5)
    assert weak("red car", "A red bus.") and not weak("red car", "The cars are red.")
    assert not weak("红色的汽车", cosine=0.4)  # a translation cannot share the words
    assert weak("?", cosine=1)


def test_weak_allows_for_the_text_model_s_scale():
    assert weak("red car", cosine=0.85, unrelated=0.8)
    assert not weak("red car", cosine=0.92, unrelated=0.8)


@pytest.mark.parametrize(("name", "limit"), [("sound", 0.25), ("graph", 0.8)])
def test_one_channel_can_make_a_strong_match(name, limit):
    assert weak("red car", **{name: limit - 0.001}) and not weak("red car", **{name: limit})


def test_a_picture_must_stand_out_from_the_others_and_a_caption_alone_is_weak():
    def is_weak_frame(cosine, others, caption=""):
        best = node("L3", 0, 10, caption)
        best.row |= {"summary": caption, "picture": cosine, "is_guessed": True}
        gathered = Gathered(
            [best], words_of("horse"), {}, {"image": {best.id: cosine, "x": others}}, 0
        )
        return is_weak(Moment(best, 0, 10, 5), gathered, Request("horse"))

    assert not is_weak_frame(0.1, 0) and is_weak_frame(0.12, 0.07)
    assert is_weak_frame(0.06, 0.02, "A horse.") and not is_weak_frame(0.16, 0.15)


def test_a_topic_gets_the_minutes_that_dwell_on_it_and_a_mention_its_sentence():
    def span(places):
        said = speech([0.5] * 100)
        for place in places:
            said[place] = passage(12 * place, 1, [FILLER, "On tidal locking.", FILLER])
        (best,) = moments(said, "tidal locking", 1, scenes=[(0, 400), (400, 800), (800, 1200)])
        return best.start, best.end

    assert span(range(38, 62, 4)) == (400, 800)
    assert span([50]) == pytest.approx((604, 608), abs=8)


def test_a_picture_needs_more_for_an_explanation_or_an_example():
    assert weak("why is the car red", image=0.2) and weak("red car", keywords=100)
    example = Image.new("RGB", (8, 8))
    assert weak("", example=example, image=0.7) and not weak("", example=example, image=0.8)


@given(st.sampled_from(["cosine", *channel_names()]), st.floats(0, 1), st.floats(0, 1))
def test_a_higher_score_never_makes_a_match_weak(name, one, other):
    low, high = sorted([one, other])
    assert weak("red car", **{name: high}) <= weak("red car", **{name: low})
