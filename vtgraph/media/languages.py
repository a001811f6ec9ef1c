"""Language tags, which file names write as `zh-CN` or `Chinese`, and containers as `chi`."""

import re
from contextlib import suppress
from functools import lru_cache

import langcodes

_HEARD_AS_ONE = [
    {"hi", "ur"},
    {"no", "nb", "nn"},
    {"sr", "hr", "bs", "sh"},
    {"ms", "id"},
    {"zh", "yue"},
    {"tl", "fil"},
    {"jv", "jw"},
]
_NO_LANGUAGE = ("und", "mul", "mis", "zxx")


def same_language(tag: str | None, other: str | None) -> bool:
    return base_language(tag) is not None and base_language(tag) == base_language(other)


def alike_languages(language: str) -> set[str]:
    """Return the languages that a model of speech or of text may take this one for."""
    return next((group for group in _HEARD_AS_ONE if language in group), {language})


def language_name(language: str | None) -> str | None:
    """Return the English name of a language that is given by its tag or its name."""
    if code := named_language(language or ""):
        return langcodes.Language.get(code).language_name()
    return language and language.title()


def base_language(tag: str | None) -> str | None:
    """Return a tag's language without its region or script: "zh" for `zh-TW` and `chi`."""
    if not tag or not langcodes.tag_is_valid(tag):
        return None
    language = langcodes.Language.get(tag).prefer_macrolanguage().language
    return None if language in _NO_LANGUAGE else language


@lru_cache(1000)
def named_language(word: str) -> str | None:
    """Return the language that a word in a file's name stands for, if it stands for one.

    Only languages with a code of two letters count, or "new" and "raw" would be languages too.
    """
    first, *rest = re.split("[-_]", word)
    code = base_language(first) if len(first) <= 3 else None
    if len(first) > 3 and first.isalpha():
        with suppress(LookupError):
            code = langcodes.find(first, "en").language
    is_tag = code and len(code) == 2 and all(2 <= len(part) <= 8 for part in rest)
    return code if is_tag else None
