"""Text in the form in which it is compared, where spellings that people mix up are one."""

import re
import unicodedata
from functools import cache
from typing import Any

_GROUPED_NUMBER = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?!,?\d)")
_OFTEN_LEFT_OUT = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u093c\u200c\u200d\xad]"
)
"""Accents, the vowel points of Hebrew and Arabic, and invisible marks. Not Indic vowel signs."""
_LETTERS = {"й": "й", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_LETTERS |= {"’": "'", "\u0901": "\u0902"}  # Hindi's two signs for a nasal vowel
_KATAKANA_TO_HIRAGANA = ord("ぁ") - ord("ァ")


class _Folded(dict[int, str]):
    """Each character's folded form, found when it is first met."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if letter in _LETTERS:
            folded = _LETTERS[letter]
        elif letter.isdecimal():
            folded = str(int(letter))
        elif "ァ" <= letter <= "ヶ":
            folded = chr(code + _KATAKANA_TO_HIRAGANA)
        elif unicodedata.name(letter, "").startswith("CJK UNIFIED"):
            # One at a time, since a query lacks the context that would choose between two forms.
            folded = _to_simplified().convert(letter)
        else:
            bare = _OFTEN_LEFT_OUT.sub("", unicodedata.normalize("NFD", letter))
            folded = unicodedata.normalize("NFC", bare)
        return self.setdefault(code, folded)


_FOLDED = _Folded()


def fold(text: str) -> str:
    """Return the text in lower case, Simplified Chinese and hiragana, without accents."""
    if text.isascii():
        return without_commas(text.lower())
    return without_commas(unicodedata.normalize("NFKC", text).casefold().translate(_FOLDED))


def without_commas(text: str) -> str:
    """Return the text with 15000 in place of 15,000."""
    return _GROUPED_NUMBER.sub(lambda n: n[0].replace(",", ""), text) if "," in text else text


def folded_key(key: str) -> str | None:
    """Return a name's key in the form in which it is looked up, if that is another."""
    folded = fold(re.sub(r"(?<=\d) (?=\d{3}\b)", "", key))  # the key of 15,000 is "15 000"
    return folded if folded != key else None


@cache
def _to_simplified() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
