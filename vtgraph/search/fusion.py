"""Putting the channels' scores on one scale, so that they can be added.

Rank fusion would give a channel's best candidate full credit even when it has nothing to do with
the query. Here a candidate counts for as much as it stands above the channel's unrelated nodes.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from vtgraph.search.channels import CHANNELS
from vtgraph.search.channels.base import Scores

_FAINT = 0.1
"""A channel that adds less than this share of a hit's score is not named as matching."""

Evidence = dict[str, float]
"""What each channel adds to a node's score, by the channel's name."""


class Scale(NamedTuple):
    floor: float
    """The score of a candidate that does not match."""
    slope: float

    def __call__(self, score: float) -> float:
        return (score - self.floor) * self.slope


def scales(found: Mapping[str, Scores], limit: int, *, explanation: bool) -> dict[str, Scale]:
    """Return a scale for each channel that found something, when asked for `limit` nodes."""
    channels = [channel for channel in CHANNELS if found.get(channel.name)]
    peers: dict[str, list[float]] = defaultdict(list)
    for channel in channels:
        peers[channel.scale_name] += found[channel.name].values()
    by_name = {}
    for channel in channels:
        floor, unit = channel.floor_and_unit(sorted(peers[channel.scale_name])[-limit:], limit)
        share = channel.tuning.explanation_share if explanation else 1
        by_name[channel.name] = Scale(floor, channel.tuning.weight * share / unit)
    return by_name


def fuse(found: Mapping[str, Scores], scale: Mapping[str, Scale]) -> dict[str, Evidence]:
    """Return the evidence for each node that is above some channel's floor, by its id."""
    evidence: dict[str, Evidence] = defaultdict(dict)
    for channel, scores in found.items():
        for node_id, score in scores.items():
            if (part := scale[channel](score)) > 0:
                evidence[node_id][channel] = part
    return dict(evidence)


def matched(evidence: Evidence) -> list[str]:
    """Return the channels that clearly add to the score, the strongest first."""
    total = sum(max(part, 0) for part in evidence.values())
    clear = (name for name, part in evidence.items() if part > 0 and part >= _FAINT * total)
    return sorted(clear, key=lambda name: -evidence[name])
