"""Where scenes, events and frames begin and end."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from vtgraph.tree.cards import Frozen
from vtgraph.tree.chapters import LONGEST, Chapter, Sample, chapter_starts
from vtgraph.tree.ids import node_id, place_of
from vtgraph.tree.speech import Cue, ends_sentence, gaps

Detail = Literal["quick", "standard", "full"]
DecoderName = Literal["pyav", "decord"]


class Plan(Frozen):
    """The numbers from which a video's tree is made. The Video records them."""

    detail: Detail
    decoder: DecoderName = "pyav"
    sample_rate: float = 0.5
    scene_seconds: float | None = 600
    """The spacing of a grid of scenes. With None, scenes end where the topic changes."""
    event_seconds: float = 60
    snap: float = 0.25
    """How far an end may move to meet a cut or a pause, as a share of the length aimed for."""
    sensitivity: float | None = 1
    """A higher value keeps frames that differ less. None keeps every sampled frame."""
    min_frame_gap: float = 0

    def has_same_events(self, other: Plan) -> bool:
        """True if the two plans divide a scene into events by the same rule."""
        return (self.event_seconds, self.snap) == (other.event_seconds, other.snap)


PRESETS: dict[Detail, Plan] = {
    "quick": Plan(detail="quick", scene_seconds=None, sensitivity=0.5, min_frame_gap=10),
    "standard": Plan(detail="standard", scene_seconds=None),
    "full": Plan(detail="full", snap=0, sensitivity=None),
}
GRID = Plan(detail="standard")
"""The standard plan with a scene every ten minutes. An imported tree's gaps are filled by it."""


class PlannedNode(NamedTuple):
    id: str
    parent_id: str
    level: int
    start: float
    end: float
    timestamp: float | None = None


class Break(NamedTuple):
    """A cut or a pause, at which a scene or an event may end."""

    time: float
    strength: float


class Planner:
    """Plans the parts of one video's tree. No chapter begins inside one of `kept_events`."""

    def __init__(
        self,
        video_id: str,
        duration: float,
        samples: Sequence[Sample],
        cues: Sequence[Cue],
        plan: Plan,
        kept_events: Sequence[PlannedNode] = (),
        stated: Sequence[Chapter] = (),
    ) -> None:
        self.video = PlannedNode(video_id, "", 0, 0.0, duration)
        self._plan, self._cues, self._stated = plan, cues, stated
        self._kept = sorted(place_of(event.id)[1:] for event in kept_events)
        self._samples = [sample for sample in samples if sample.time < duration]
        self._times = [sample.time for sample in self._samples]
        # A sample stands for the time since it appeared, or from halfway back to the one before it.
        halves = (b.since or round((a.time + b.time) / 2, 3) for a, b in pairwise(self._samples))
        self._starts = [0.0, *halves]
        cuts = [Break(at, s.change) for at, s in zip(self._starts, self._samples, strict=False)]
        self._breaks = sorted(cuts + _pauses(cues, duration))

    def parts(self, parent: PlannedNode, start: float, end: float) -> list[PlannedNode]:
        """Return the video's scenes, or a scene's events, between two times."""
        level, plan = parent.level + 1, self._plan
        length = plan.scene_seconds if level == 1 else plan.event_seconds
        if length:
            spans = _divide(start, end, length, plan, self._breaks)
        else:
            inner = (time for time in self._chapter_starts if start + 1 < time < end - 1)
            spans = list(pairwise([float(start), *inner, end]))
        return [
            PlannedNode(node_id(self.video.id, f"L{level}", *span), parent.id, level, *span)
            for span in spans
        ]

    @cached_property
    def _chapter_starts(self) -> list[float]:
        starts, times = set(), [chapter.start for chapter in self._stated]
        # The publisher's chapters stand. Topics divide only those that are too long for a scene.
        long = [(a, b) for a, b in pairwise([*times, self.video.end]) if b - a > LONGEST]
        if long or not times:
            found = chapter_starts(self.video.end, self._samples, self._cues)
            times += [
                time for time in found if not long or any(a + 1 < time < b - 1 for a, b in long)
            ]
        for time in times:
            around = next((span for span in self._kept if span[0] < time < span[1]), (time, time))
            starts.add(around[time > sum(around) / 2])
        return sorted(starts)

    def frames(self, event: PlannedNode) -> list[PlannedNode]:
        samples, times = self._samples, self._times
        kept = list(range(bisect_left(times, event.start), bisect_left(times, event.end)))
        if self._plan.sensitivity is not None:
            shown = [i for i in kept if not samples[i].blank]
            kept = shown[:1] + [i for i in shown[1:] if samples[i].differs]
        borders = [event.start, *(self._starts[i] for i in kept[1:]), event.end]
        return [
            PlannedNode(node_id(self.video.id, "L3", times[i]), event.id, 3, *span, times[i])
            for i, span in zip(kept, pairwise(borders), strict=False)
        ]


def plan_tree(
    video_id: str,
    duration: float,
    samples: Sequence[Sample],
    cues: Sequence[Cue],
    plan: Plan,
    stated: Sequence[Chapter] = (),
) -> list[PlannedNode]:
    """Return a video's nodes. Parents come before their children, which tile them."""
    planner, nodes = Planner(video_id, duration, samples, cues, plan, (), stated), []
    for scene in planner.parts(planner.video, 0, duration):
        nodes.append(scene)
        for event in planner.parts(scene, scene.start, scene.end):
            nodes += [event, *planner.frames(event)]
    return nodes


def stated_title(scene: PlannedNode, stated: Sequence[Chapter], duration: float) -> str | None:
    """Return the title of the publisher's chapter that has most of the scene, if one has."""
    ends = [*(chapter.start for chapter in stated[1:]), duration]
    for (start, title), end in zip(stated, ends, strict=False):
        if min(end, scene.end) - max(start, scene.start) > (scene.end - scene.start) / 2:
            return title or None
    return None


def _pauses(cues: Sequence[Cue], duration: float) -> list[Break]:
    sentence_ends = [Break(round(cue.end, 3), 0.4) for cue in cues if ends_sentence(cue.text)]
    silences = [
        Break(round(start + min((end - start) / 2, 1), 3), min(0.4 + (end - start) / 5, 0.9))
        for start, end in gaps(cues, duration)
        if end - start >= 0.3
    ]
    return sentence_ends + silences


def _divide(
    start: float, end: float, length: float, plan: Plan, breaks: Sequence[Break]
) -> list[tuple[float, float]]:
    reach = plan.snap * length
    shortest_tail = max(2 * reach, length / 10)
    borders = [float(start)]
    while end - borders[-1] >= length + shortest_tail:
        aim = borders[-1] + length
        first = bisect_right(breaks, aim - reach, key=lambda found: found.time)
        last = bisect_left(breaks, aim + reach, key=lambda found: found.time)
        best = max(
            [Break(round(aim, 3), 0.15), *breaks[first:last]],
            key=lambda found: found.strength * (1 - abs(found.time - aim) / (2 * reach or 1)),
        )
        borders.append(best.time)
    return list(pairwise([*borders, end]))
