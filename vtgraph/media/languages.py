"""Language tags, which file names write as `zh-CN` and containers as `chi`."""

import langcodes


def same_language(tag: str | None, other: str | None) -> bool:
    return _language(tag) is not None and _language(tag) == _language(other)


def _language(tag: str | None) -> str | None:
    if not tag or not langcodes.tag_is_valid(tag):
        return None
    return langcodes.Language.get(tag).prefer_macrolanguage().language
