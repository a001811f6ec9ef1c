"""Putting a backup into a library. Nothing is deleted until the whole file has been read once."""

import tomllib
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic_core import from_json

from vtgraph.errors import UsageError, WouldLoseError
from vtgraph.exchange.backup import (
    FRAME,
    MANIFEST,
    NODES,
    RELATIONSHIPS,
    Backup,
    library_labels,
    portable_settings,
)
from vtgraph.progress import Reporter
from vtgraph.settings import SETTINGS_FILE, Settings
from vtgraph.store import schema, spaces, values
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.store.queries import migrations, queries

_BATCH = 1000
_MAX_BYTES = 256 * 10**6
"""The largest size of one node or one frame."""
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


@contextmanager
def open_backup(path: Path, report: Reporter) -> Iterator[tuple[zipfile.ZipFile, Backup]]:
    """Open a backup, check that all of it can be read, and yield it with its manifest."""
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        raise UsageError(f"{path.name} is not a vtgraph backup, or is cut short.") from None
    with archive:
        if MANIFEST not in archive.NameToInfo:
            raise UsageError(f"{path.name} is not a vtgraph backup. For trees, use `import`.")
        try:
            backup = Backup.model_validate_json(_read(archive, MANIFEST))
            if backup.format <= max(migrations()):
                report("check", path.name)
                _check(archive, backup)
        except (*_ZIP_ERRORS, ValueError, LookupError, TypeError, AttributeError):
            raise UsageError(f"{path.name} is damaged. Nothing has been changed.") from None
        if backup.format > max(migrations()):
            raise UsageError(
                f"{path.name} is from vtgraph {backup.vtgraph}. Upgrade to restore it."
            )
        yield archive, backup


def _check(archive: zipfile.ZipFile, backup: Backup) -> None:
    """Raise if the backup differs from its manifest. Reading each entry also checks its CRC."""
    nodes = sum(bool(values.decoded(stored)) for _, stored in _json_lines(archive, NODES))
    links = _json_lines(archive, RELATIONSHIPS)
    in_range = [0 <= min(a, b) <= max(a, b) < nodes for _, a, b, _ in links]
    counts = nodes, len(in_range), sum(1 for _ in _frames(archive))
    _settings(archive)
    if not all(in_range) or counts != (backup.nodes, backup.relationships, backup.frames):
        raise ValueError


def restore(
    graph: Graph,
    frames: FrameStore,
    folder: Path,
    settings: Settings,
    source: tuple[zipfile.ZipFile, Backup],
    lock: FileLock,
    report: Reporter,
    *,
    overwrite: bool,
    dry_run: bool,
) -> None:
    (archive, backup), labels = source, library_labels(settings)
    (state,) = graph.run("schema.state", labels=[])
    (held,) = graph.run("backup.counts", labels=labels)
    if held["nodes"] > held["spaces"] and not (overwrite or state["restoring"]):
        raise WouldLoseError(
            f"The library at {folder} is not empty (videos: {held['videos']}), and a restore "
            "replaces all of it.",
            "--overwrite",
        )
    if dry_run:
        return
    graph.run("backup.begin_restore")
    for video in graph.run("repair.videos", ids=None):
        frames.release(video["id"])
    graph.run_alone(queries()["backup.clear"], {"labels": labels})
    keys = _add_nodes(graph, archive, backup, report)
    _add_relationships(graph, archive, backup, keys, report)
    report("restore", "the frames")
    for video in graph.run("repair.videos", ids=None):
        frames.claim(video["id"])
    frames.write_all(_frames(archive))

    graph.run("schema.record_format", format=backup.format)
    schema.migrate(graph, lock, restoring=True)
    report("restore", "the indexes")
    spaces.make_all_indexes(graph)
    if (text := _settings(archive)) and not (folder / SETTINGS_FILE).exists():
        (folder / SETTINGS_FILE).write_text(text, encoding="utf-8")
    graph.run("backup.end_restore")


def _add_nodes(
    graph: Graph, archive: zipfile.ZipFile, backup: Backup, report: Reporter
) -> list[str]:
    """Create the nodes, and return their element ids in the order of their lines."""
    keys, lines = [""] * backup.nodes, enumerate(_json_lines(archive, NODES))
    for batch in batched(lines, _BATCH):
        report("restore", "the nodes", batch[0][0], backup.nodes)
        by_labels: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for number, (labels, stored) in batch:
            properties, vectors = values.decoded(stored)
            row = {"number": number, "properties": properties, "vectors": vectors}
            by_labels[tuple(labels)].append(row)
        for labels, rows in by_labels.items():
            for made in _create(graph, "backup.add_nodes", labels=labels, rows=rows):
                keys[made["number"]] = made["key"]
    return keys


def _add_relationships(
    graph: Graph, archive: zipfile.ZipFile, backup: Backup, keys: list[str], report: Reporter
) -> None:
    lines = enumerate(_json_lines(archive, RELATIONSHIPS))
    for batch in batched(lines, 5 * _BATCH):
        report("restore", "the relationships", batch[0][0], backup.relationships)
        by_type: dict[str, list[Row]] = defaultdict(list)
        for _, (type_, a, b, stored) in batch:
            properties, vectors = values.decoded(stored)
            by_type[type_].append({"a": keys[a], "b": keys[b], "properties": properties | vectors})
        for type_, rows in by_type.items():
            _create(graph, "backup.add_relationships", type=type_, rows=rows)


def _create(graph: Graph, query: str, **parameters: Any) -> list[Row]:
    return graph.transact_once(lambda transaction: transaction.run(query, **parameters))


def _json_lines(archive: zipfile.ZipFile, name: str) -> Iterator[Any]:
    with archive.open(name) as file:
        while line := file.readline(_MAX_BYTES):
            yield from_json(line)


def _frames(archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes]]:
    """Yield each frame's key and bytes. Entries with other names are never written anywhere."""
    found = filter(None, map(FRAME.fullmatch, archive.namelist()))
    return ((name[1], _read(archive, name[0])) for name in found)


def _settings(archive: zipfile.ZipFile) -> str:
    return portable_settings(tomllib.loads(_read(archive, SETTINGS_FILE).decode()))


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _MAX_BYTES:
        raise ValueError
    with archive.open(name) as file:
        return file.read(_MAX_BYTES)
