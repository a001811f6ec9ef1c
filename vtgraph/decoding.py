"""Decodes text files whose encoding may be unknown."""

# These are what Windows and its editors write. Rarer code pages only make the guess worse.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp874"),
    *(f"cp{page}" for page in range(1250, 1257)),
]


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text and its encoding. Raise UnicodeError if the bytes do not fit the encoding."""
    import chardet

    encoding = encoding or chardet.detect(data, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    return data.decode(encoding).removeprefix("\ufeff"), encoding
