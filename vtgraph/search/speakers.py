"""Searching by speaker: one that a filter names, or that the query itself does."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from vtgraph.errors import NotFoundError
from vtgraph.store.graph import Graph
from vtgraph.text import content_terms, shorten, without_remark
from vtgraph.tree.speech import passage_sentences

_VERB = (
    r"(?:sa(?:ys?|id)|th(?:inks?|ought)|told|fe(?:els?|lt)|talk\w*|tells?|repl(?:y|ie[sd])"
    r"|(?:suggest|mention|recommend|want|explain|ask|claim|respond|answer|discuss|comment|prefer"
    r"|report|learn|present)(?:s|ed|ing)?|(?:propos|believ|argu|(?:dis)?agre|decid|elaborat|describ"
    r"|promis|conclud|introduc|rais|contribut)(?:e[sd]?|e?ing))\b"
)
_SAYS = rf"['’]s\b|\s+(?:\w+\s+){{0,2}}?{_VERB}|\s*(?:说|认为|提到|建议|觉得|的(?:看法|意见|观点))"
_LEADS_IN = r"(?:\b(?:did|does|do|would|according to|with|by|from|of)\s+(?:the\s+)?)$"
_MAY_NAME = re.compile(rf"(?i){_SAYS}|\b(?:did|does|according to|summari[sz]e)\b")
_ABOUT = re.compile(r"(?i)\b(?:about|on|regarding|discussing|presenting)\s+(?:the\s+)?$|关于$")
_EVERYONE = re.compile(
    r"(?i)\b(?:the )?(?:team|group|participants|committee|speakers)(?: ?(?:member|mate)s)?"
    rf"(?={_SAYS})|(?<=^summari[sz]e )the (?:whole )?discussions?\b"
)
_FRAME = re.compile(
    rf"(?i)\b(?:{_VERB}|summari[sz]e|according to|(?:discussion|opinion|view|perspective)s?\b)"
    r"|(?<!\S)['’]s"
)
"""Words on who says a thing and how, which are seldom in what is said."""
_ROLE = r"(?: (?:design(?:er)?|expert|manager|person|lead)\b)?"
_TITLES = frozenset("mr mrs ms dr hon right prof am mp speaker the".split())


class Named(NamedTuple):
    speakers: frozenset[str]
    rest: str
    """The query without their names, and without words such as "suggest"."""


def find_speaker(graph: Graph, name: str, video_ids: Sequence[str] | None) -> frozenset[str]:
    """Return the speakers who have this name, or else have all of its words in theirs."""
    names, wanted = _names(graph, video_ids), _words(name)
    found = [x for x in names if wanted in (_words(x), _words(without_remark(x)))]
    found = found or [x for x in names if wanted and set(wanted) <= set(_words(x))]
    if not found:
        known = f"They are {shorten(', '.join(sorted(names)), 200)}." if names else "None is known."
        raise NotFoundError(f"No speaker is called {name}. {known}")
    return frozenset(found)


def named_in(graph: Graph, query: str, video_ids: Sequence[str] | None) -> Named:
    """Return the speakers whose words the query asks for. One who is spoken about is not one."""
    if not _MAY_NAME.search(query) or len(query) > 1000:
        return Named(frozenset(), query)
    forms: dict[str, set[str]] = {}
    for name in _names(graph, video_ids):
        for form in _forms(name):
            if form in query.casefold():
                forms.setdefault(form, set()).add(name)
    speakers = set[str]()
    for form in sorted(forms, key=len, reverse=True):
        pattern = rf"(?i)(?:\bthe\s+)?(?<![a-z\d]){re.escape(form)}(?![a-z\d]){_ROLE}"
        for found in reversed(list(re.finditer(pattern, query))):
            before, after = query[: found.start()], query[found.end() :]
            is_proper = not found[0].islower() and re.search(f"(?i){_LEADS_IN}", before)
            if (re.match(f"(?i){_SAYS}", after) or is_proper) and not _ABOUT.search(before):
                speakers |= forms[form]
                query = before + re.sub(r"^['’]s\b", "", after)
    query, of_everyone = _EVERYONE.subn(" ", query)
    query = _FRAME.sub(" ", query) if speakers or of_everyone else query
    return Named(frozenset(speakers), " ".join(query.split()))


def only_of(passage: Mapping[str, Any], speakers: Collection[str]) -> dict[str, Any]:
    """Return a stored passage's properties, with only these speakers' sentences."""
    said = [each for each in passage_sentences(passage) if each.speaker in speakers]
    starts, ends, texts, names = map(list, zip(*said, strict=True))
    cuts = list(accumulate(len(each.text) + 1 for each in said))
    own = {"starts": starts, "ends": ends, "speakers": names, "cuts": cuts}
    return {**passage, **own, "text": " ".join(texts), "start": min(starts), "end": max(ends)}


def _names(graph: Graph, video_ids: Sequence[str] | None) -> list[str]:
    return [row["name"] for row in graph.run("speakers.names", video_ids=video_ids)]


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", name.casefold())


def _forms(name: str) -> set[str]:
    """Return the ways in which a query may name a speaker: in full, or by a first or last word."""
    full = without_remark(name).casefold()
    words = [word for word in full.split() if word.strip(".") not in _TITLES]
    if not words or len(words[-1]) == 1 or words[-1].isdigit():
        return {full, *words[:-1][:1]} - {""}
    return {full, " ".join(words), *filter(content_terms, (words[0], words[-1]))}
