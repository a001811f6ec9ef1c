"""Splits, counts and tidies text, in languages with and without spaces."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from vtgraph.folding import fold

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""These ranges of Chinese and Japanese characters go inside a regular expression's brackets."""

MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0971-\u0eff\u200c\u200d"
"""The same for combining marks, which belong to a word though `\\w` leaves them out."""

_LETTERS = rf"[^\W{UNSPACED}]+(?:[{MARKS}]+[^\W{UNSPACED}]*+)*+"
WORD = re.compile(rf"[{UNSPACED}]+|{_LETTERS}(?:['’.]{_LETTERS})*")
_ASCII_WORD = re.compile(r"\w+(?:['.]\w+)*", re.ASCII)
_UNSPACED_START = re.compile(f"[{UNSPACED}]")
_SPACE_AFTER_WIDE_MARK = re.compile("(?<=[，。！？、；：]) ")
_NO_DESCRIPTION = re.compile(
    r"""\s*(?:```|\[?\s*\{\s*["']|(?:null|none|n/a|undefined)\W*$|(?:很?抱歉|对不起)[，,]\s*我"""
    r"|(?:I[’']m sorry|I am sorry|Sorry),? (?:but )?I (?:can[’'n]|am (?:not |un)able)"
    r"|I (?:can[’']t|cannot|am unable to) (?:help|assist|describe|process|see|view))",
    re.IGNORECASE,
)
_LOOP_CHARACTERS = 200
_SURE = 0.9

STOP_WORDS = frozenset(
    """a about actually after again all also am an and any are aren't as at be because been
    before being but by can can't could did didn't do does doesn't doing don't for from
    get go going gonna got had has have he her here him his how i i'd i'll i'm i've if
    in into is isn't it it's its just kind know let's like maybe me mean might mm more
    much my no not now of oh ok okay on one or other our really right said say she
    should so some something sort than that that's the their them then there there's
    these they they're thing things think this those to too uh um us very want was we
    we'll we're we've well were what what's when where which while who why will with
    would yeah yes you you'll you're you've your hmm
    一个 一些 不是 也是 了一 什么 他们 以及 你们 但是 可以 可能 因为 如何 如果 就是
    已经 怎么 我们 所以 是一 没有 的一 的是 这个 这些 这样 这是 这种 那个 那么 都是""".split()
)


def terms(text: str) -> list[str]:
    """Return the lower-case words or, in text without spaces, each pair of adjacent characters."""
    if text.isascii():  # three times as fast
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for word in WORD.findall(text.lower()):
        if len(word) > 2 and _UNSPACED_START.match(word):
            found.extend(word[i : i + 2] for i in range(len(word) - 1))
        else:
            found.append(word)
    return found


def content_terms(text: str) -> list[str]:
    """Return the terms that are not stop words."""
    return [term for term in terms(text.replace("’", "'")) if term not in STOP_WORDS]


def stems(text: str) -> list[str]:
    """Return the content terms, folded and without their English endings."""
    return list(map(stem, content_terms(text)))


@lru_cache(50_000)
def stem(term: str) -> str:
    from Stemmer import Stemmer

    return str(Stemmer("english", 0).stemWord(fold(term)))  # threads cannot share a Stemmer


def word_count(text: str) -> float:
    """Return roughly how many English words would say as much as the text."""
    if text.isascii():
        return len(_ASCII_WORD.findall(text))
    return sum(0.6 * len(w) if _UNSPACED_START.match(w) else 1 for w in WORD.findall(text))


def token_count(text: str) -> int:
    """Return roughly how many tokens a language model makes of the text."""
    return -(-len(text.encode(errors="replace")) * 10 // 35)


def language_of(text: str) -> str | None:
    """Return the language's code, or None if there is too little text to tell."""
    return _identify(_by_script(text)[0])[0] if word_count(text[:2000]) >= 20 else None


def languages_in(text: str) -> set[str]:
    """Return the languages that the text is surely in: one for each script that has much of it."""
    found = map(_identify, _by_script(text))
    return {language for language, chance in found if chance >= _SURE}


def _by_script(text: str) -> list[str]:
    """Return the words of each main script, the commonest first. A few others could mislead."""
    if (text := text[:20_000]).isascii():
        return [text]
    words: dict[str, list[str]] = defaultdict(list)
    for word in text.split():
        words[script(word)].append(word)
    parts = sorted(map(" ".join, words.values()), key=word_count, reverse=True)
    return [part for part in parts if 3 * word_count(part) >= word_count(parts[0])]


def _identify(text: str) -> tuple[str, float]:
    language, chance = _identifier().classify(text.lower().encode(errors="replace").decode())
    return str(language), float(chance)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Those with longer codes are mostly close relatives of these, and would be taken for them.
    identifier.set_languages([code for code in identifier.nb_classes if len(code) == 2])
    return identifier


def script(text: str) -> str:
    """Return "CJK" if the text has any such character, or else its first letter's alphabet."""
    if _UNSPACED_START.search(text):
        return "CJK"
    return unicodedata.name(next(filter(str.isalpha, text), "a"), "?").split()[0]


def typed(text: str) -> str:
    """Return a user's text with plain spaces, half-width letters and digits, and valid Unicode."""
    text = re.sub(r"[^\S\n]+", " ", text.encode(errors="replace").decode()).strip()
    return re.sub(r"[０-９Ａ-Ｚａ-ｚ]|(?<=\d)：(?=\d)", lambda c: chr(ord(c[0]) - 0xFEE0), text)


def join(pieces: Iterable[str]) -> str:
    """Return the pieces as one line, with single spaces but none after Chinese punctuation."""
    text = " ".join(" ".join(pieces).split())
    return text if text.isascii() else _SPACE_AFTER_WIDE_MARK.sub("", text)


def as_line(value: object, between: str = ", ") -> str:
    """Return any JSON value as one line of text, leaving out the keys of objects."""
    if isinstance(value, dict | list):
        parts = map(as_line, value.values() if isinstance(value, dict) else value)
        return between.join(filter(None, parts))
    return "" if value is None else " ".join(str(value).encode(errors="replace").decode().split())


def has_phrase(text: str, phrase: str) -> bool:
    """True if the text has the phrase as whole words: "education" does not have "cat"."""
    at = text.find(phrase)
    while at >= 0:
        around = text[at - 1 : at], text[at + len(phrase) : at + len(phrase) + 1]
        if not any(side.isalnum() and not _UNSPACED_START.match(side) for side in around):
            return True
        at = text.find(phrase, at + 1)
    return False


def is_degenerate(text: str) -> bool:
    """True if a model's description is really a loop, raw JSON, a refusal or garbled text."""
    if _NO_DESCRIPTION.match(text) or text.count("\ufffd") * 10 > len(text):
        return True
    words = terms(text)
    if not words or len(words) > 3 * len(set(words)) + len(words) ** 2 / 400:
        return True
    # A model that starts to loop does so until it runs out of tokens.
    tail = text.rstrip(" .。…")[-_LOOP_CHARACTERS:]
    return (
        len(tail) >= 16
        and tail.count(tail[-3:]) > 3
        and any(
            0 < (period := part.find(part[: len(part) // 2], 1)) <= len(part) // 5
            and part[period:] == part[:-period]
            for part in (tail, tail[-60:], tail[-20:])
        )
    )


def without_remark(name: str) -> str:
    """Return a name without what follows it in brackets."""
    return re.split("[(（]", name, maxsplit=1)[0].rstrip()


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
