"""Puts the channels' scores on one scale, so that they can be added.

Rank fusion would give a channel's best candidate full credit even when it has nothing to do with
the query. Here a candidate counts for as much as it stands above the channel's background.
"""

from collections import defaultdict
from collections.abc import Mapping

from vtgraph.search.channels import Channel, Scores
from vtgraph.tree.ids import kind_of

WEIGHTS: dict[Channel, float] = {"speech": 2, "cards": 1.4, "image": 2.5, "keywords": 0.5}
BROAD_NODE = 0.7
"""A scene or an event repeats its parts' words, and the parts are the more exact answer."""
_PERFECT_PICTURE = 0.25
"""About the highest cosine that a picture and a text ever have."""
_FAINT = 0.1
"""A channel that adds less than this share of a hit's score is not named as matching."""

Evidence = dict[Channel, float]


def fuse(found: Mapping[Channel, Scores], depth: int) -> dict[str, Evidence]:
    """By node id, what each channel adds to its score. `depth` is the limit of a channel."""
    text = sorted([*found.get("speech", {}).values(), *found.get("cards", {}).values()])[-depth:]
    evidence: dict[str, Evidence] = defaultdict(dict)
    for channel, scores in found.items():
        if not scores:
            continue
        floor, unit = _scale(
            channel, text if channel in ("speech", "cards") else [*scores.values()]
        )
        for node_id, score in scores.items():
            if score > floor:
                breadth = BROAD_NODE if kind_of(node_id) in ("L1", "L2") else 1
                evidence[node_id][channel] = WEIGHTS[channel] * breadth * (score - floor) / unit
    return evidence


def matched(evidence: Evidence) -> list[Channel]:
    """The strongest channel first."""
    clear = (name for name, part in evidence.items() if part >= _FAINT * sum(evidence.values()))
    return sorted(clear, key=lambda name: -evidence[name])


def _scale(channel: Channel, scores: list[float]) -> tuple[float, float]:
    """The score of a candidate that does not match, and the distance that counts as one unit.

    The last candidate shows the background, unless so many match that it is one of them.
    """
    best, last = max(scores), min(scores)
    if channel == "keywords":
        return 0, best
    if channel == "image":
        return max(min(last, 0.75 * best), 0.35 * best, 0), max(best, _PERFECT_PICTURE)
    floor = min(last, best - 0.2 * max(1 - best, 0.05))
    return floor, 1 - floor
