"""Which stretches of speech are one person's, from a vector of the voice in each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vtgraph.tree.nodes import Matrix, unit_rows
from vtgraph.tree.speakers import Turn, joined_turns

_SAME_VOICE, _SAME_PERSON = 0.57, 0.7
"""The cosines from which stretches are one group, on average, and two groups' means are one."""
_RELIABLE_SECONDS = 1.4
_MOST_COMPARED = 4000
_FEWEST_SECONDS = 4
"""A group with less speech is no person, unless the count that was given needs it."""
_PAUSE_SECONDS = 1.5


class Voice(NamedTuple):
    """A few seconds in which one person speaks."""

    start: float
    end: float
    vector: Any


def voice_turns(voices: Sequence[Voice], count: int | None = None) -> list[Turn]:
    """Return the turns of Speaker 1 and so on, in order of appearance. `count` is how many."""
    if not voices:
        return []
    voices = sorted(voices, key=lambda voice: voice.start)
    vectors = unit_rows(np.array([voice.vector for voice in voices], np.float32))
    seconds = np.array([voice.end - voice.start for voice in voices])
    chosen = np.flatnonzero(seconds >= min(_RELIABLE_SECONDS, np.median(seconds)))
    chosen = chosen[np.linspace(0, len(chosen) - 1, min(len(chosen), _MOST_COMPARED), dtype=int)]
    means = _people(vectors[chosen], seconds[chosen], count)
    for _ in range(2):
        nearest = (vectors[chosen] @ means.T).argmax(1)
        means = unit_rows(_sums(vectors[chosen] * seconds[chosen, None], nearest))
    people = (vectors @ means.T).argmax(1).tolist()
    numbers = {person: number for number, person in enumerate(dict.fromkeys(people), start=1)}
    turns = (
        Turn(round(voice.start, 2), round(voice.end, 2), f"Speaker {numbers[person]}")
        for voice, person in zip(voices, people, strict=True)
    )
    return joined_turns(turns, _PAUSE_SECONDS)


def _people(vectors: Matrix, seconds: Any, count: int | None) -> Matrix:
    """Return each person's mean vector. Noise makes small groups, so those are not people."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(vectors) < 2:
        return vectors
    tree = linkage(vectors, "average", "cosine")
    least = min(_FEWEST_SECONDS, seconds.sum() / (4 * count)) if count else _FEWEST_SECONDS
    groups = fcluster(tree, 1 - _SAME_VOICE, "distance")
    # Too few were found for the count, so cut lower until there are enough.
    for parts in range(groups.max() + 1, len(vectors) + 1) if count else ():
        if (_sums(seconds, groups) >= least).sum() >= (count or 0):
            break
        groups = fcluster(tree, parts, "maxclust")
    sizes = _sums(seconds, groups)
    least = min(least, np.sort(sizes)[-min(count or 1, len(sizes))])
    sums = list(_sums(vectors * seconds[:, None], groups)[sizes >= least])
    while len(sums) > (count or 1):
        means = unit_rows(np.array(sums))
        alike = means @ means.T - 3 * np.tri(len(sums))
        first, second = np.unravel_index(alike.argmax(), alike.shape)
        if not count and alike[first, second] < _SAME_PERSON:
            break
        sums[first] = sums[first] + sums.pop(second)
    return unit_rows(np.array(sums))


def _sums(values: Any, groups: Any) -> Any:
    return np.array([values[groups == group].sum(0) for group in np.unique(groups)])
