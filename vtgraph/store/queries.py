"""The Cypher in cypher/ and migrations/."""

import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The two folders are inside the package in a wheel, and beside it in a checkout.
_ROOT = _PACKAGE if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent
_DIALECT = "CYPHER 25 "


@cache
def queries() -> dict[str, str]:
    """By `file.name`, where a line `// name: ...` begins each query."""
    found = {}
    for file in (_ROOT / "cypher").glob("*.cypher"):
        _, *parts = re.split(r"(?m)^// name: (\w+)$", file.read_text(encoding="utf-8"))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            found[f"{file.stem}.{name}"] = _DIALECT + text
    return found


@cache
def migrations() -> dict[int, list[str]]:
    """The statements that bring a library to each format."""
    return {
        int(file.name.partition("_")[0]): [
            _DIALECT + statement
            for statement in re.split(r"(?m);$", file.read_text(encoding="utf-8"))
            if statement.strip()
        ]
        for file in sorted((_ROOT / "migrations").glob("[0-9]*.cypher"))
    }
