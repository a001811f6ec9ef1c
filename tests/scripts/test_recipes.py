import runpy
import sys
from pathlib import Path

import pytest

from scripts.make_store import write_store
from vtgraph import Library


def test_the_recipes(library, models, api, tmp_path, monkeypatch, capsys):
    open_library = Library.open
    monkeypatch.setattr(Library, "open", lambda folder: open_library(folder, models=models))
    monkeypatch.setenv("VTGRAPH_BASE_URL", api.url)

    def fails(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, (library.folder, *arguments))])
        with pytest.raises(SystemExit) as exited:
            runpy.run_path(str(Path(__file__).parents[2] / "scripts" / script), run_name="__main__")
        return exited.value.code

    (name,) = write_store(tmp_path / "trm", 1, (2, 2, 4))
    assert fails("migrate_trm4.py", tmp_path / "trm") and library.videos() == []
    assert not fails("migrate_trm4.py", tmp_path / "trm", 1, 0)
    assert not fails("audit_library.py")
    library.cypher("MATCH (n:L2) REMOVE n.embedding")
    assert fails("audit_library.py") and "4 missing_vector" in capsys.readouterr().out
    assert not fails("repair_library.py", tmp_path / "backup.zip")
    assert not fails("redescribe_range.py", name, "0:02", "4", "big")
    assert "big on event_description" in capsys.readouterr().out
