"""Decodes text files whose encoding may be unknown."""

import re
from collections.abc import Sequence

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


def decode_each(pieces: Sequence[bytes], encoding: str | None = None) -> tuple[list[str], str]:
    """Return texts that should be UTF-8, and the one encoding used for those that are not."""
    others = b"\n".join(piece for piece in pieces if not _is_utf8(piece))
    encoding = encoding or (decode(others)[1] if others else "utf-8")
    return [x.decode("utf-8" if _is_utf8(x) else encoding, "replace") for x in pieces], encoding


def decode_lines(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """As `decode`, for a file in UTF-8 that may have had lines in another encoding pasted in."""
    if not (encoding or _is_utf8(data) or b"\0" in data):
        lines = re.split(rb"(?<=[\r\n])", data)
        are_utf8 = [_is_utf8(line) for line in lines if not line.isascii()]
        # A short line in another encoding can pass for UTF-8, but only now and then.
        if sum(are_utf8) * 3 >= len(are_utf8):
            texts, encoding = decode_each(lines)
            return "".join(texts), encoding
    return decode(data, encoding)


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data
