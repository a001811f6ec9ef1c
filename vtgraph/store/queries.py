"""The Cypher in cypher/ and migrations/."""

import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The two folders are inside the package in a wheel, and beside it in a checkout.
_ROOT = _PACKAGE if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent
_DIALECT = "CYPHER 25 "
STYLE_SHEET = _ROOT / "cypher" / "browser.grass"


@cache
def queries() -> dict[str, str]:
    """Return every query by `file.name`. In a file, a line `// name: ...` begins each."""
    return {
        f"{file.stem}.{name}": _DIALECT + text
        for file in (_ROOT / "cypher").glob("*.cypher")
        for name, text in as_written(file.stem).items()
    }


def as_written(file: str) -> dict[str, str]:
    """Return one file's queries by name, without the prefix that selects the Cypher version."""
    content = (_ROOT / "cypher" / f"{file}.cypher").read_text(encoding="utf-8")
    _, *parts = re.split(r"(?m)^// name: (\w+)$", content)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@cache
def migrations() -> dict[int, list[str]]:
    """Return the statements that bring a library to each format, by its number."""
    return {
        int(file.name.partition("_")[0]): [
            _DIALECT + statement
            for statement in re.split(r"(?m);$", file.read_text(encoding="utf-8"))
            if statement.strip()
        ]
        for file in sorted((_ROOT / "migrations").glob("[0-9]*.cypher"))
    }
