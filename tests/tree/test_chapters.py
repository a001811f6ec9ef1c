from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.topics import TOPICS, lecture
from vtgraph.tree.chapters import LONGEST, SHORTEST, Sample, chapter_starts
from vtgraph.tree.plan import GRID, PRESETS, Plan, Planner, plan_tree
from vtgraph.tree.repairing import repair_tree
from vtgraph.tree.speech import Cue

RED, BLUE = bytes([255, 0]), bytes([0, 255])
STANDARD = PRESETS["standard"]


def footage(duration, colours, slides=()):
    return [
        Sample(t, False, t in (0, *slides) or colours(t) != colours(t - 2), 0, colours(t))
        for t in range(0, duration, 2)
    ]


@pytest.mark.parametrize("language", TOPICS)
@pytest.mark.parametrize("lengths", [(170, 250, 180), (400, 1300, 700)])
def test_three_topics_make_three_chapters(language, lengths):
    starts = chapter_starts(sum(lengths), [], lecture(*lengths, language=language))
    assert starts == pytest.approx([lengths[0], lengths[0] + lengths[1]], abs=15)


@pytest.mark.parametrize("language", TOPICS)
@pytest.mark.parametrize("duration", [300, 600, 1200, 3600])
def test_one_topic_stays_one_chapter(language, duration):
    assert chapter_starts(duration, [], lecture(duration, language=language)) == []


def test_an_opening_phrase_takes_the_border():
    cues = lecture(400, 400)
    cues[78] = cues[78]._replace(text="Okay, now let's turn to something else.")
    assert chapter_starts(800, [], cues) == [390]


def test_a_new_slide_takes_the_border():
    cues = lecture(400, 400)
    cues[78:82] = [cue._replace(text="Well.") for cue in cues[78:82]]
    starts = [chapter_starts(800, footage(800, lambda _: RED, [t]), cues) for t in (396, 406)]
    assert starts == [[395], [405]]


def test_without_speech_only_a_lasting_change_of_picture_counts():
    def colours(time):
        return BLUE if 100 <= time < 110 or time >= 300 else RED

    assert chapter_starts(600, footage(600, colours), []) == [299]
    assert chapter_starts(600, footage(600, lambda t: (RED, BLUE)[t // 10 % 2]), []) == []


def test_many_hours_are_read_in_windows_and_no_chapter_is_endless():
    assert chapter_starts(9000, [], lecture(*[900] * 10)) == pytest.approx(
        range(900, 9000, 900), abs=15
    )
    borders = [0, *chapter_starts(36_000, [], []), 36_000]
    assert all(LONGEST / 2 <= end - start <= LONGEST for start, end in pairwise(borders))


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 1500))
def test_any_speech_gives_the_same_chapters_each_time_and_they_tile(seed, duration):
    random = Random(seed)
    said = lecture(*(random.randint(10, 500) for _ in range(4)))
    starts = [max(cue.start + random.choice([0, 0, -7, 40]), 0) for cue in said]
    cues = [
        Cue(at, at + random.choice([0, 4, 90]), c.text) for at, c in zip(starts, said, strict=True)
    ]
    nodes = plan_tree("v", duration, [], cues, STANDARD)
    assert nodes == plan_tree("v", duration, [], cues, STANDARD)
    for level in (1, 2):
        borders = [time for n in nodes if n.level == level for time in (n.start, n.end)]
        assert [0, *borders, duration][::2] == [0, *borders, duration][1::2]
    assert all(n.end - n.start >= min(SHORTEST, duration) - 0.01 for n in nodes if n.level == 1)


def test_a_plan_of_an_earlier_release_and_a_named_length_mean_the_grid():
    old = Plan.model_validate({"detail": "standard", "scene_seconds": 600.0})
    for plan in (old, PRESETS["full"]):
        nodes = plan_tree("v", 1200, [], lecture(300, 900), plan)
        assert [n.start for n in nodes if n.level == 1] == pytest.approx([0, 600], abs=5)


def test_regrouping_keeps_the_events_and_a_repair_finds_the_same_scenes():
    cues, samples = lecture(320, 500, 380), footage(1200, lambda _: RED)
    old = plan_tree("v", 1200, samples, cues, GRID)
    events = [node for node in old if node.level == 2]
    planner = Planner("v", 1200, samples, cues, STANDARD, events)
    new = repair_tree(planner, [node for node in old if node.level > 1], is_imported=False)
    assert {n.id for n in new if n.level > 1} == {n.id for n in old if n.level > 1}
    scenes = [node for node in new if node.level == 1]
    assert [scene.start for scene in scenes] == pytest.approx([0, 320, 820], abs=30)
    for scene in scenes:
        own = [node for node in new if node.parent_id == scene.id]
        assert (own[0].start, own[-1].end) == (scene.start, scene.end)
    below = [node for node in new if node.level > 1]
    assert set(repair_tree(planner, below, is_imported=False)) == set(new)
