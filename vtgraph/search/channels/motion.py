"""The motion channel: what enters or leaves the picture, where a query asks for that."""

import re

from vtgraph.search.channels.base import Channel, Matches, Query, Tuning
from vtgraph.text import stems
from vtgraph.tree.motion import movers

_GOES = r"(?:walk|com|came|driv|drove|go|went|run|ran|step|mov|pull|rid|rode|fl[iye])\w*"
_ASKS = {
    "enters": re.compile(
        rf"(?i)\b(?:enter(?:s|ed|ing)?|arriv\w+|appear(?:s|ed|ing)|shows? up|{_GOES} into"
        rf"|{_GOES} (?:in|up)\b(?! (?:an?|the|front)))\b|进来|进入|走进|出现"
    ),
    "leaves": re.compile(
        rf"(?i)\b(?:leav(?:e|es|ing)|(?<!the )left|exit\w*|depart\w*|disappear\w*"
        rf"|{_GOES} (?:off|away|out))\b|离开|开走|走出"
    ),
}
_EMPTIES = re.compile(r"(?i)\b(?:bec[oa]m\w+|g[eo]t\w*|left|falls?) empty\b|\bempties\b|变空")
_ANYONE = re.compile(r"(?i)\b(?:some|any|every)(?:one|body|thing)\b|\b(?:who|he|she|they)\b|人|车")
_PLACE = re.compile(r"(?i)\b(first|last)\b")
_PLAIN = {"person", "people", "someone", "somebody", "vehicle", "animal"}
_OTHER_NAME, _NOT_THE_FIRST, _IN_A_LONG_QUERY = 0.75, 0.7, 5


class MotionChannel(Channel):
    """A change scores 1 if the query asks for just that."""

    name = "motion"
    tuning = Tuning(weight=4, strong=0.9)

    def match(self, query: Query) -> Matches:
        text, empties = query.text, bool(_EMPTIES.search(query.text))
        actions = ["leaves"] if empties else [name for name in _ASKS if _ASKS[name].search(text)]
        asked = next(iter(movers(text).values()), None)
        if not actions or not (asked or empties or _ANYONE.search(text)):
            return Matches({})
        parameters = {"actions": actions, "mover": asked and asked.kind, "empties": empties}
        rows = query.transaction.run(
            "search.motion", limit=query.limit, **parameters, **query.filters
        )
        place, scores = _PLACE.search(text), dict[str, float]()
        # In a long query, such words are more likely said than seen.
        share = min(_IN_A_LONG_QUERY / max(len(stems(text)), 1), 1) ** 2
        for row in rows:
            for number, (id_, words) in enumerate(row["notes"]):
                named = movers(words).get(asked.kind) if asked else None
                is_same = not (asked and named) or asked.noun in (named.noun, *_PLAIN)
                wanted = 0 if place and place[1].lower() == "first" else len(row["notes"]) - 1
                scores[id_] = share * (1 if is_same else _OTHER_NAME)
                scores[id_] *= _NOT_THE_FIRST if place and number != wanted else 1
        best = sorted(scores, key=lambda id_: (-scores[id_], id_))[: query.limit]
        return Matches({id_: scores[id_] for id_ in best})
