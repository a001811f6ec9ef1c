"""Puts the channels' scores on one scale, so that they can be added.

Rank fusion would give a channel's best candidate full credit even when it has nothing to do with
the query. Here a candidate counts for as much as it stands above the channel's background.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from vtgraph.search.channels import Scores
from vtgraph.search.request import Channel

WEIGHTS: dict[Channel, float] = {
    "speech": 2,
    "cards": 1.4,
    "image": 4,
    "keywords": 0.6,
    "graph": 0.8,
    "sound": 2.5,
}
_PERFECT = {"image": 0.25, "sound": 0.6}
"""About the highest cosine that a text ever has with a picture, or with a sound."""
_FAINT = 0.1
"""A channel that adds less than this share of a hit's score is not named as matching."""

Evidence = dict[Channel, float]


class Scale(NamedTuple):
    floor: float
    """The score of a candidate that does not match."""
    slope: float

    def __call__(self, score: float) -> float:
        return (score - self.floor) * self.slope


def scales(
    found: Mapping[Channel, Scores], depth: int, emphasis: Mapping[Channel, float]
) -> dict[Channel, Scale]:
    """`depth` is the limit of a channel. Speech and Cards share a model, and so a background."""
    text = sorted([*found.get("speech", {}).values(), *found.get("cards", {}).values()])[-depth:]
    by_channel = {}
    for channel, scores in found.items():
        if scores:
            peers = text if channel in ("speech", "cards") else [*scores.values()]
            floor, unit = _floor_and_unit(channel, peers, depth)
            by_channel[channel] = Scale(floor, WEIGHTS[channel] * emphasis.get(channel, 1) / unit)
    return by_channel


def fuse(found: Mapping[Channel, Scores], scale: Mapping[Channel, Scale]) -> dict[str, Evidence]:
    """By node id, what each channel adds to its score."""
    evidence: dict[str, Evidence] = defaultdict(dict)
    for channel, scores in found.items():
        for node_id, score in scores.items():
            if (part := scale[channel](score)) > 0:
                evidence[node_id][channel] = part
    return dict(evidence)


def matched(evidence: Evidence) -> list[Channel]:
    """The strongest channel first."""
    total = sum(max(part, 0) for part in evidence.values())
    clear = (name for name, part in evidence.items() if part > 0 and part >= _FAINT * total)
    return sorted(clear, key=lambda name: -evidence[name])


def _floor_and_unit(channel: Channel, scores: list[float], depth: int) -> tuple[float, float]:
    """The last candidate shows the background, unless so many match that it is one of them."""
    best, last = max(scores), min(scores)
    if channel == "graph":
        return 0, 1
    if channel == "keywords":
        return 0.7 * last if len(scores) >= depth else 0, best
    if channel in _PERFECT:
        return max(min(last, 0.75 * best), 0.35 * best, 0), max(best, _PERFECT[channel])
    floor = min(last, best - 0.2 * max(1 - best, 0.05))
    return floor, 1 - floor
