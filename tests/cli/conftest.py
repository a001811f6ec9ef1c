import json
import sys

import pytest

from vtgraph import Library
from vtgraph.cli import main


@pytest.fixture
def vtgraph(folder, models, monkeypatch, capsys):
    """Runs a command in this process, with the stand-in models."""
    open_library = Library.open
    monkeypatch.setattr(Library, "open", lambda *a, **k: open_library(*a, **k | {"models": models}))
    monkeypatch.setenv("VTGRAPH_LIBRARY", str(folder))

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["vtgraph", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        printed = capsys.readouterr()
        assert exited.value.code == status, printed
        return json.loads(printed.out) if "--json" in arguments else printed

    return run
