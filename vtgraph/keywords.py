"""The keywords of a query and of a text, such that they match however each was typed."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from vtgraph.folding import fold, without_commas
from vtgraph.text import MARKS, STOP_WORDS, UNSPACED, stem, terms

HANGUL = "\uac00-\ud7a3"
IN_PAIRS = f"{HANGUL}\u0e01-\u0eff"
"""Korean, Thai and Lao: their words run together, and Lucene does not cut them apart."""
HUMP = re.compile(r"(?<=[a-z\d]{2})(?=[A-Z][A-Za-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
"""Where a new word begins in getUserName and HTTPServer."""

_PAIRED_RUN = re.compile(f"([{IN_PAIRS}]+)")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_PARTICLES = "에서|에게|한테|으로|까지|부터|보다|처럼|입니다|이다|을|를|은|는|에|께"
_AMBIGUOUS_PARTICLES = "이|가|의|도|로|와|과|만|들|나|랑"
"""Many words of two syllables end in these by themselves."""
_PARTICLE = re.compile(f"(?<=.)(?:{_PARTICLES})$|(?<=..)(?:{_AMBIGUOUS_PARTICLES})$")
_JOINT = re.compile(
    r"_+|(?<=\w\w)\.(?=[^\W\d]\w)|^(?:[cdjlmnst]|qu|un|[dns][eu]ll|all)'(?=[aeiouyh\xe0-\xff]\w\w)"
)
"""What joins the parts of an identifier or a file name, and an article that lost its vowel."""
_DIGITS_BEGIN_OR_END = re.compile(r"(?<=[A-Za-z]{3})(?=\d)|(?<=\d)(?=[A-Za-z]{3})")
_OTHERWISE_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[. \xa0\u202f']\d{3})+(?![.,]?\d)")
_MAY_HAVE_PARTS = re.compile(r"[a-z][A-Z]|[A-Z]{3}[a-z]|\d[A-Za-z]|[A-Za-z]\d")
_UNUSUAL = re.compile(r"[^\0-\x7f]|_|\w[.:,']\w")
_LUCENE_WORD = re.compile(rf"[\w{MARKS}]+(?:(?:[.:'’]|(?<=\d),(?=\d))[\w{MARKS}]+)*")


def keywords(text: str, *, with_stop_words: bool = False) -> list[str]:
    """Return the words to look for, in lower case but with their accents, in order."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    parts = _parts if with_stop_words else _content_parts
    return [part for term in terms(without_commas(text)) for part in parts(term)]


def keyword_stems(text: str) -> list[str]:
    """Return the stems of a text's keywords, and then those of its words' parts."""
    return list(map(stem, [*keywords(text), *_inner_words(text)]))


def searchable(text: str) -> dict[str, str | None]:
    """Return the properties under which a node's text is indexed.

    Lucene reads `text`. `spellings` has the keywords that it would not find there.
    """
    found: list[str] = []
    for chunk in filter(_UNUSUAL.search, text.split()):
        found += (fold(run) for run in _UNSPACED_RUN.findall(chunk) if fold(run) != run)
        spaced = _UNSPACED_RUN.sub(" ", chunk)
        known = _LUCENE_WORD.findall(spaced.lower())
        words = (word for word in map(fold, keywords(spaced)) if word not in known)
        found += (word for word in words if not re.fullmatch(r"\d\d?", word))  # as in 12:30
    return {"text": text, "spellings": " ".join([*found, *_inner_words(text)]) or None}


def without_particles(word: str) -> str:
    """Return a Korean word without the particles at its end, and any other as it is."""
    for _ in range(3 * (not word.isascii())):
        word = _PARTICLE.sub("", word)
    return word


def _inner_words(text: str) -> Iterator[str]:
    """Yield the words that a text may also mean, though a query in its form would not."""
    for number in _OTHERWISE_GROUPED.findall(text):
        yield re.sub(r"\D", "", number)
    for word in re.findall(r"[A-Za-z\d]+", text) if _MAY_HAVE_PARTS.search(text) else ():
        if not (word.isalpha() and word[1:].islower()):
            parts = _DIGITS_BEGIN_OR_END.sub(" ", HUMP.sub(" ", word))
            yield from keywords(parts) if parts != word else ()
    if not text.isascii():
        yield from re.findall(rf"\b([{HANGUL}])(?:{_AMBIGUOUS_PARTICLES})\b", text)


@lru_cache(50_000)
def _content_parts(term: str) -> tuple[str, ...]:
    return tuple(part for part in _parts(term) if not _is_stop_word(part))


def _parts(term: str) -> tuple[str, ...]:
    found: list[str] = []
    for number, piece in enumerate(_PAIRED_RUN.split(term)):
        if number % 2 == 0:
            found += (part.strip(".'") for part in _JOINT.split(piece))
        elif not (found[-1] and re.fullmatch(f"(?:{_PARTICLES}|{_AMBIGUOUS_PARTICLES})+", piece)):
            piece = without_particles(piece)
            found += (piece[i : i + 2] for i in range(max(len(piece) - 1, 1)))
    return tuple(filter(None, found))


def _is_stop_word(word: str) -> bool:
    # French "thé" is no stop word, though "the" is.
    return word in STOP_WORDS or bool(_UNSPACED_RUN.match(word) and fold(word) in STOP_WORDS)
