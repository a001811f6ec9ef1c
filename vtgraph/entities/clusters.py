"""Grouping names into entities. The result depends on the links alone, not on their order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from typing import NamedTuple

from vtgraph.entities.names import ABBREVIATED, initials, numbers_differ
from vtgraph.text import script

_RANKS = ("user", "spelling", "model", "translation", "initials")
_SHOWN_AS = {"spelling": "embedding", "translation": "embedding"}


class Link(NamedTuple):
    a: str
    b: str
    how: str
    """The kind of likeness, or who decided: user or model."""
    score: float
    same: bool | None = None
    """What the user or the model decided, if either did."""


class Member(NamedTuple):
    name_id: str
    how: str
    score: float


def clusters(keys: Mapping[str, str], links: Iterable[Link]) -> list[list[Member]]:
    """Return the groups of names that are one entity, following the surest links first.

    `keys` holds each name's key by its id.
    """
    links = sorted(links, key=lambda link: (-link.score, link.a, link.b))
    groups = {id_: frozenset([id_]) for id_ in keys}
    reasons: dict[str, Member] = {}
    apart = {frozenset(link[:2]) for link in links if link.same is False}
    expansions: dict[str, list[str]] = defaultdict(list)
    for link in links:
        if link.how == "initials" and link.score >= ABBREVIATED:
            short, long = sorted(link[:2], key=lambda id_: len(keys[id_]))
            expansions[short].append(long)

    def may_join(link: Link) -> bool:
        pairs = list(product(groups[link.a], groups[link.b]))
        if link.how == "user":
            return True
        if any(frozenset((a, b)) in apart or numbers_differ(keys[a], keys[b]) for a, b in pairs):
            return False
        if link.how == "translation":  # one name per script, or 猫 would join cat to kitten
            return all(script(keys[a]) != script(keys[b]) for a, b in pairs)
        if link.how == "initials":
            short = link.a if initials(keys[link.b]) == keys[link.a] else link.b
            meanings = {groups[long] for long in expansions[short]}
            is_taken = any(initials(keys[id_]) == keys[short] for id_ in groups[short])
            return link.score >= ABBREVIATED and len(meanings) == 1 and not is_taken
        return True

    for how in _RANKS:
        for link in links:
            if link.how != how or link.same is False or groups[link.a] == groups[link.b]:
                continue
            if may_join(link):
                joined = groups[link.a] | groups[link.b]
                groups.update(dict.fromkeys(joined, joined))
                for id_ in link[:2]:
                    reasons.setdefault(id_, Member(id_, _SHOWN_AS.get(how, how), link.score))

    return [
        [reasons.get(id_, Member(id_, "name", 1)) for id_ in group]
        for group in sorted(map(sorted, set(groups.values())))
    ]
