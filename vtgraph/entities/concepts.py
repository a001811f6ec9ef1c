"""The concepts that a local model found in a scene, and the sentences in which they occur."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from vtgraph.entities.names import is_generic, name_key
from vtgraph.entities.phrases import is_filler, names_nothing
from vtgraph.text import WORD, stems
from vtgraph.tree.entities import Findings, Mention, Statement

_LONGEST_END = 3
"""An end of a relation with more terms than this is a clause, and no concept."""


class Occurrences:
    """Tells which of some names a text has, with any endings but in their order."""

    def __init__(self, names: Iterable[str]) -> None:
        self._patterns = {name: pattern for name in names if (pattern := _spelled(name)).strip()}

    def __call__(self, text: str) -> Iterator[str]:
        spelled = _spelled(text) if self._patterns else ""
        return (name for name, pattern in self._patterns.items() if pattern in spelled)


def grounded(found: Findings, texts: Sequence[str]) -> Findings:
    """Return the concepts that the texts really name, spelled as there, and their relations."""
    ends = (end for each in found.statements for end in (each.source, each.target))
    more = [Mention(end, "concept") for end in ends if len(WORD.findall(end)) <= _LONGEST_END]
    has = Occurrences(each.name for each in (*found.mentions, *more))
    named, whole = {name for text in texts for name in has(text)}, " ".join(texts)
    kept: dict[str, Mention] = {}
    for mention in (*found.mentions, *more):
        name = _as_written(mention.name, whole)
        is_described = mention.description or " " in name or not name.islower()
        is_empty = is_filler(name) or is_generic(name) or names_nothing(name)
        if mention.name in named and is_described and not is_empty:
            kept.setdefault(_spelled(name), mention._replace(name=name))
    statements = [
        each._replace(source=source.name, target=target.name, description=" ".join(each[:3]))
        for each in found.statements
        if (source := kept.get(_spelled(each.source)))
        and (target := kept.get(_spelled(each.target)))
        if name_key(source.name) != name_key(target.name)
    ]
    return Findings(list(kept.values()), statements)


def as_text(found: Findings) -> str:
    """Return the concepts as the scene's property `concepts` holds them."""
    return json.dumps(found, ensure_ascii=False)


def from_text(text: str) -> Findings:
    mentions, statements = json.loads(text)
    return Findings(list(map(Mention._make, mentions)), list(map(Statement._make, statements)))


def _spelled(text: str) -> str:
    return " ".join(["", *stems(re.sub(r"['’]s\b", "", text)), ""])


def _as_written(name: str, text: str) -> str:
    """Return the name with a capital only where the text mostly has one. A list gives all one."""

    def word(found: re.Match[str]) -> str:
        start = re.escape(found[0][1:].removesuffix("s"))
        first = re.findall(rf"(?<![.!?:] )\b({found[0][0]}){start}", text, re.IGNORECASE)
        return found[0].lower() if 2 * sum(map(str.islower, first)) > len(first) else found[0]

    return re.sub(r"\b[^\W\d_]+", word, re.sub(r"(?i)^the ", "", name))
