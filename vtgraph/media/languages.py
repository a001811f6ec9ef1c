"""Language tags, which file names write as `zh-CN` and containers as `chi`."""

import langcodes


def base_language(tag: str | None) -> str | None:
    """The two-letter code for a tag, if it is a language's."""
    if not tag or not langcodes.tag_is_valid(tag):
        return None
    return langcodes.Language.get(tag).prefer_macrolanguage().language


def same_language(tag: str | None, other: str | None) -> bool:
    return base_language(tag) is not None and base_language(tag) == base_language(other)
