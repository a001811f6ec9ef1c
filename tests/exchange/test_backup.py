import json
import random
import zipfile

import pytest

from scripts.make_store import write_store
from tests.standins import snapshot
from vtgraph import Library
from vtgraph.errors import StoreError, UsageError, WouldLoseError

ODD_VALUES = """MATCH (v:Video {name: 'talk.mp4'}) SET v += {
    a: datetime('2026-03-29T02:30:00.123456789[Europe/Berlin]'), b: localdatetime(),
    c: time('10:00+02:00'),
    d: duration({months: 1, days: -2, seconds: 3.5}), e: point({latitude: 1, longitude: 2}),
    f: [date(), date('1999-01-01')], g: [0.1, 1.0 / 0], h: [], embedding: [0.1], i: 9007199254740993
}"""


def frames_of(library):
    root = library.folder / "frames"
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.jpg")}


def everything(library):
    usage = library.cypher("MATCH (v:Video) RETURN v.added_at, v.usage_calls ORDER BY v.id")
    return snapshot(library), usage, frames_of(library)


def test_backup_then_restore_keeps_everything(
    library, talk, hosted, models, tmp_path, wipe, server
):
    write_store(tmp_path / "store", 1, (1, 2, 2))
    chance, file = random.Random(0), tmp_path / "backup.zip"
    library.add(talk, recorded="2026-01-02", tags="海", **hosted)
    changes = [
        lambda: library.import_trees(tmp_path / "store") and library.verify(),
        lambda: library.correct(library.tree("talk.mp4")[0, 0], entities=["Nautilus"]),
        lambda: library.merge_entities("penguins", "volcanoes"),
        lambda: library.tools.inspect("talk.mp4", 0, 10),
        lambda: library.cypher(ODD_VALUES),
    ]
    chance.shuffle(changes)
    for some in (changes[:2], changes[2:]):
        for change in some:
            change()
        before, hits = everything(library), library.search("penguins")
        library.backup(file, overwrite=True)
        with pytest.raises(WouldLoseError, match="not empty"):
            Library.restore(file, library.folder)
        library.label("talk.mp4", tags="later")
        Library.restore(file, library.folder, overwrite=True)
        assert everything(library) == before and library.search("penguins") == hits

    wipe()
    external_server = {
        "neo4j_uri": server.uri,
        "neo4j_password": server.password,
        "idle_seconds": 1,
    }
    assert Library.restore(file, tmp_path / "elsewhere", **external_server).videos == 2
    with Library.open(tmp_path / "elsewhere", models=models, **external_server) as moved:
        assert everything(moved) == before and moved.settings.idle_seconds == 1
    with zipfile.ZipFile(file) as archive:
        assert archive.read("vtgraph.toml") == b"idle_seconds = 5\n"
    assert file.stat().st_mode & 0o077 == 0


def test_a_bad_backup_changes_nothing_and_a_cut_restore_can_be_finished(library, talk, tmp_path):
    library.add(talk)
    library.backup(file := tmp_path / "backup.zip")
    before, data = everything(library), file.read_bytes()

    def altered(name, change):
        with zipfile.ZipFile(file) as old, zipfile.ZipFile(bad, "w") as new:
            for each in old.namelist():
                new.writestr(each, change(old.read(each)) if each == name else old.read(each))
            new.writestr("frames/../../escaped.jpg", b"x")
        return bad.read_bytes()

    bad = tmp_path / "bad.zip"
    newer = json.dumps(
        json.loads(zipfile.ZipFile(file).read("vtgraph-backup.json")) | {"format": 99}
    )
    for content, message in [
        (data[:-100], "cut short"),
        (data[:500] + bytes(20) + data[520:], "damaged"),
        (altered("nodes.jsonl", lambda lines: lines.split(b"\n", 1)[1]), "damaged"),
        (altered("vtgraph-backup.json", lambda _: newer), "Upgrade"),
    ]:
        bad.write_bytes(content)
        with pytest.raises(UsageError, match=message):
            Library.restore(bad, library.folder, overwrite=True)
    assert everything(library) == before

    def crash(progress):
        if progress.name == "the relationships":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Library.restore(file, library.folder, overwrite=True, progress=crash)
    with pytest.raises(StoreError, match="db restore` again"):
        Library.open(library.folder)
    altered("", None)
    Library.restore(bad, library.folder)
    assert everything(library) == before and not list(tmp_path.rglob("escaped.jpg"))
