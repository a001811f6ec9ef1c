"""Language tags, which file names write as `zh-CN` and containers as `chi`."""

import langcodes


def same_language(tag: str | None, other: str | None) -> bool:
    return _language(tag) is not None and _language(tag) == _language(other)


def language_name(language: str | None) -> str | None:
    """Return the English name of a language that is given by its tag or its name."""
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    return language and str(LANGUAGES.get(_language(language), language)).title()


def _language(tag: str | None) -> str | None:
    if not tag or not langcodes.tag_is_valid(tag):
        return None
    return langcodes.Language.get(tag).prefer_macrolanguage().language
