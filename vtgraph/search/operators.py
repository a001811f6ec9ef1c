"""A query's operators: "a phrase" must occur, and a -word must not."""

import re
from collections.abc import Callable
from typing import NamedTuple

_OPERATOR = re.compile(
    # A quote after a digit or a letter is a mark for inches, or is not the first of a pair.
    r'(?P<minus>(?<!\S)-)?(?<![A-Za-z\d])["“„«「＂](?P<phrase>[^"“”„«»「」＂]*\w[^"“”„«»「」＂]*)["”“»」＂]'
    r"|(?<!\S)-(?P<word>[^\W\d_]\S*)"
)
_OPTION = re.compile(r"[A-Za-z]{1,2}|[b-df-hj-np-tv-xz]+|\S*=\S*", re.ASCII)
"""What a command takes after a hyphen: -p, -la, -xvf, -Dname=value."""
_MOST = 8


class Operators(NamedTuple):
    text: str
    """The query without its quotes and what it excludes."""
    phrases: tuple[str, ...]
    excluded: tuple[str, ...]


def parse(query: str, is_in_library: Callable[[str], bool]) -> Operators:
    """Return the operators. `is_in_library` tells whether "find -name" is a command that occurs."""
    phrases, excluded = list[str](), list[str]()

    def take(found: re.Match[str]) -> str:
        if found["phrase"]:
            (excluded if found["minus"] else phrases).append(found["phrase"].strip())
            return "" if found["minus"] else found["phrase"]
        command = " ".join([*query[: found.start()].split()[-1:], found[0]])
        if _OPTION.fullmatch(found["word"]) or len(excluded) >= _MOST or is_in_library(command):
            return found[0]
        excluded.append(found["word"])
        return ""

    text = " ".join(_OPERATOR.sub(take, query).split())
    if not re.search(r"\w", text):  # there is nothing to exclude it from
        return Operators(query, (), ())
    return Operators(text, tuple(phrases[:_MOST]), tuple(excluded))
