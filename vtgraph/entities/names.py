"""Names in their normal form, and when two of them may mean one thing."""

import re
import unicodedata
from difflib import SequenceMatcher
from typing import Literal

from vtgraph.folding import fold, folded_key
from vtgraph.keywords import without_particles
from vtgraph.text import UNSPACED, script

LONGEST = 80
CLOSE = 0.85
"""From this cosine two names may be one. Many are opposites: encoder and decoder have .94."""
_TRANSLATED, _RESPELLED, _SAME_WORD = 0.93, 0.975, 0.9
ABBREVIATED = 0.77
"""The cosine from which initials join the only name that they fit, without asking a model."""

Likeness = Literal["spelling", "translation", "initials", "close"]

_LETTER = rf"[^\W\d_{UNSPACED}]"
_MARKS = "\u0300-\u036f\u0900-\u0eff"  # combining marks, which \w leaves out
_PART = re.compile(rf"[{UNSPACED}]+|(?:{_LETTER}|[{_MARKS}])+[+#]*|\d+(?:\.\d+)*")
_ARTICLE = re.compile(r"(?i)^(?:the|an?)\s+(?=\w)")
_INDEFINITE = re.compile(r"^(?:(?:[Aa]n?|[Ss]ome|[Aa]nother) [a-z]|[一两几某][个位名只辆群])")
IN_FULL = {"prof": "professor", "dr": "doctor", "mt": "mount", "univ": "university"}
_JOINERS = {"of", "and", "for", "the", "on", "in"}
_ANYONE = re.compile(
    r"(?:\b(?:man|men|woman|women|person|people|boy|girl|child|children|guy|lady|speaker|presenter"
    r"|narrator|host|lecturer|instructor|teacher|professor|student|audience|interviewer|chair)"
    r"|男人|女人|男子|女子|男性|女性|男孩|女孩|演讲者|讲者|主持人|旁白|观众|^老师|^教授|^学生)$"
)
_NUMBERS = {
    word: str(value)
    for words in (
        "one two three four five six seven eight nine ten",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "i ii iii iv v vi vii viii ix x",
        "一 二 三 四 五 六 七 八 九 十",
    )
    for value, word in enumerate(words.split(), start=1)
}


def tidy(name: str) -> str:
    """Return a name as it is shown."""
    name = " ".join(unicodedata.normalize("NFKC", name).split()).strip("\"'“”‘’《》,;:。 ")
    return name[:LONGEST].rstrip()


def name_key(name: str) -> str:
    """Return a name without case, width, punctuation, article or plural. It may be empty."""
    name = re.sub(r"['’]s\b", "", _ARTICLE.sub("", tidy(name))).replace("&", " and ")
    name = re.sub(r"\b(?:[A-Za-z]\.){2,}", lambda dotted: dotted[0].replace(".", ""), name)
    if not (words := _PART.findall(name)):
        return ""
    # One word with a capital is a proper name, whose s is its own: Windows, Wales.
    is_plural = words[1:] or words[0].islower()
    words[-1] = re.sub("(?<=[A-Z]{2})s$", "", words[-1])
    words = [word.casefold() for word in words]
    if is_plural:
        words[-1] = _singular(words[-1])
    if words[1:]:
        words[0] = IN_FULL.get(words[0], words[0])
    return re.sub(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])", "", " ".join(words))[:LONGEST]


def lookup_keys(name: str) -> list[str]:
    """Return the keys that a name may have, whatever its case, accents, script or particle."""
    forms = {name.lower(), name.title(), without_particles(name.lower())}
    keys = {name_key(form) for form in forms} - {""}
    return sorted(keys | {folded_key(key) or key for key in keys})


def is_generic(name: str) -> bool:
    """True if the wording alone shows that the name could be anybody or anything."""
    key = name_key(name)
    is_titled = name[:1].isupper() and any(word[:1].isupper() for word in name.split()[1:])
    anyone = _ANYONE.search(key) and not (is_titled and " " in key)  # not Iron Man
    return bool(anyone or _INDEFINITE.match(name))


def initials(key: str) -> str | None:
    words = [word for word in key.split() if word not in _JOINERS]
    is_spelled = all(word.isascii() and word.isalpha() and len(word) > 2 for word in words)
    letters = "".join(word[0] for word in words)
    return letters if is_spelled and 2 <= len(words) <= 6 and not key.startswith(letters) else None


def _numbers(key: str) -> frozenset[str]:
    parts = (p for word in key.split() for p in (word if script(word) == "CJK" else [word]))
    return frozenset(_NUMBERS.get(p, p) for p in parts if p in _NUMBERS or p[0].isdigit())


def numbers_differ(key: str, other: str) -> bool:
    return bool(_numbers(key) and _numbers(other) and _numbers(key) != _numbers(other))


def likeness(key: str, other: str, cosine: float) -> Likeness | None:
    """Return how two names are alike, if they are.

    Spellings and translations are one entity. The other kinds are for a language model to judge.
    """
    if initials(key) == other or initials(other) == key:
        return "initials"
    if cosine < CLOSE or numbers_differ(key, other):
        return None
    if script(key) != script(other):
        same_numbers = _numbers(key) == _numbers(other)
        return "translation" if same_numbers and cosine >= _TRANSLATED else "close"
    if fold(key.replace(" ", "")) == fold(other.replace(" ", "")):
        return "spelling"
    words, others = key.split(), other.split()
    is_near = len(words) == len(others) and cosine >= _RESPELLED
    if is_near and all(map(_respelled, words, others, strict=False)):
        return "spelling"
    # A red car and a blue car: each has a word of its own beside those that they share.
    mine, theirs = set(words), set(others)
    contrast = mine & theirs and mine - theirs and theirs - mine
    return None if contrast and cosine < _TRANSLATED else "close"


def _respelled(word: str, other: str) -> bool:
    """True for colour and color, but not for Daniel and Daniela, or typical and atypical."""
    same_ends = word[0] == other[0] and word[-1] == other[-1] and script(word) != "CJK"
    ratio = SequenceMatcher(None, min(word, other), max(word, other)).ratio()
    return _singular(word) == _singular(other) or (same_ends and ratio >= _SAME_WORD)


def _singular(word: str) -> str:
    if len(word) < 4 or re.search(r"(?:ss|us|is|ics|^news|^series|^species|^lens)$", word):
        return word
    return re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|s$", "", re.sub(r"(?<=\w\w)ies$", "y", word))
