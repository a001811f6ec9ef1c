"""From a file's bytes to its text."""

# What Windows and its editors write. Rarer code pages only make the guess worse.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp874"),
    *(f"cp{page}" for page in range(1250, 1257)),
]


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text in a file's bytes, and its encoding. Raises UnicodeError if they do not fit it."""
    import chardet

    encoding = encoding or chardet.detect(data, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    return data.decode(encoding).removeprefix("\ufeff"), encoding
