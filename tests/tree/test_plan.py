from collections import defaultdict
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from vtgraph.tree.chapters import Sample
from vtgraph.tree.plan import PRESETS, plan_tree
from vtgraph.tree.speech import Cue

STANDARD = PRESETS["standard"]


def still(duration, cuts=()):
    return [Sample(t, False, t in (0, *cuts), float(t in cuts)) for t in range(0, duration, 2)]


def spans(nodes, level):
    return [(node.start, node.end) for node in nodes if node.level == level]


@given(
    st.integers(1, 2_000_000).map(lambda ms: ms / 1000),
    st.randoms(use_true_random=False),
    st.sampled_from(list(PRESETS.values())),
)
def test_children_tile_their_parent(duration, random, plan):
    samples = [
        Sample(
            round(t + random.random() * 1.9, 3),
            random.random() < 0.2,
            random.random() < 0.3,
            random.random(),
        )
        for t in range(0, int(duration) + 4, 14)
    ]
    cues = [Cue(t, t + random.uniform(0, 60), "Words.") for t in range(0, int(duration), 50)]
    nodes = plan_tree("v", duration, samples, cues, plan)

    parents = {"v": (0, duration)} | {node.id: (node.start, node.end) for node in nodes}
    assert len(parents) == len(nodes) + 1
    children = defaultdict(list)
    for node in nodes:
        children[node.parent_id].append(node)
        assert node.start < node.end
        assert node.timestamp is None or node.start <= node.timestamp <= node.end
    for parent, below in children.items():
        assert (below[0].start, below[-1].end) == parents[parent]
        assert all(a.end == b.start for a, b in pairwise(below))


def test_full_is_the_fixed_grid_with_every_sample():
    samples = [sample._replace(blank=True) for sample in still(3600, cuts=[50, 580])]
    nodes = plan_tree("v", 3600.4, samples, [Cue(0, 55, "Hello.")], PRESETS["full"])
    assert [start for start, _ in spans(nodes, 1)] == list(range(0, 3600, 600))
    assert [start for start, _ in spans(nodes, 2)] == list(range(0, 3600, 60))
    assert len(spans(nodes, 3)) == 1800


def test_ends_move_to_a_cut_nearby_but_not_to_a_far_one():
    nodes = plan_tree("v", 180, still(180, cuts=[20, 52]), [Cue(0, 180, "on and on")], STANDARD)
    assert spans(nodes, 2) == [(0, 51), (51, 111), (111, 180)]


def test_ends_move_to_a_pause():
    cues = [Cue(0, 67, "on and on"), Cue(69, 1200, "and on")]
    assert spans(plan_tree("v", 130, [], cues, STANDARD), 2) == [(0, 68), (68, 130)]


def test_every_event_with_a_picture_has_a_frame_and_a_blank_one_has_none():
    samples = [s._replace(blank=s.time >= 120, differs=False) for s in still(180)]
    nodes = plan_tree("v", 180, samples, [Cue(0, 180, "on")], STANDARD)
    assert [node.id for node in nodes if node.level == 3] == ["v_L3_0", "v_L3_60000"]
