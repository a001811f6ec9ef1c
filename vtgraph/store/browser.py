"""Neo4j Browser with our style sheet and examples. Community has no setting for either."""

import hashlib
import json
import re
import shutil
import zipfile
from pathlib import Path
from string import Template

from filelock import FileLock

from vtgraph.store.queries import STYLE_SHEET, as_written

START_PAGE = "browser/vtgraph.html"


def examples() -> dict[str, str]:
    return {name: text.strip() for name, text in as_written("examples").items()}


def with_setup_page(jar: Path) -> Path:
    """Return a copy of Browser's jar with a page added that installs the style and examples."""
    page = _setup_page()
    copy = jar.with_name(f"{jar.stem}-{hashlib.sha256(page.encode()).hexdigest()[:8]}.jar")
    if copy.exists():
        return copy
    with FileLock(jar.with_suffix(".lock")):
        if not copy.exists():
            part = shutil.copyfile(jar, copy.with_suffix(".part"))
            with zipfile.ZipFile(part, "a") as archive:
                archive.writestr(START_PAGE, page)
            part.replace(copy)
    return copy


def _setup_page() -> str:
    rules = re.findall(r"(?m)^(\S+) \{(.*)\}$", STYLE_SHEET.read_text())
    storage = {
        "grass": {name: dict(re.findall(r"([\w-]+): '?(.*?)'?;", rule)) for name, rule in rules},
        "folders": [{"id": "vtgraph", "name": "vtgraph"}],
        "documents": [
            {"id": f"vtgraph-{name}", "folder": "vtgraph", "content": text}
            for name, text in examples().items()
        ],
    }
    template = Template(Path(__file__).with_name("browser.html").read_text())
    return template.substitute(storage=json.dumps(storage).replace("<", "\\u003c"))
