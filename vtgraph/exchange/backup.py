"""A whole library as one zip: its graph as JSON Lines, its frames, and its settings.

A backup is read through queries, so the server keeps running and any Neo4j can restore it.
"""

import json
import re
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import to_json

from vtgraph.exchange.targets import atomic_write, check_targets
from vtgraph.progress import Reporter
from vtgraph.settings import SETTINGS_FILE, Settings, read_settings_file
from vtgraph.store import schema, values
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Transaction
from vtgraph.store.queries import migrations
from vtgraph.tree.cards import Frozen
from vtgraph.version import __version__

MANIFEST, NODES, RELATIONSHIPS = "vtgraph-backup.json", "nodes.jsonl", "relationships.jsonl"
FRAME = re.compile(r"frames/([0-9a-f]{16}/[0-9_]{1,40}\.jpg)")
_MACHINE_SETTINGS = re.compile(r"neo4j_.*|.*api_key|frames_url|cluster|maven_mirror|device")


class Backup(Frozen):
    """A backup's manifest: the versions that wrote it, and how much it holds."""

    format: int
    vtgraph: str
    created: datetime
    videos: int
    nodes: int
    relationships: int = 0
    frames: int = 0


def library_labels(settings: Settings) -> list[str] | None:
    """Return the labels of the library's nodes, or None if all in the database are its own."""
    return schema.LABELS if settings.neo4j_uri else None


def portable_settings(settings: dict[str, object]) -> str:
    """Return the settings as TOML, without keys, passwords and this machine's addresses."""
    kept = (
        n for n in settings if n in Settings.model_fields and not _MACHINE_SETTINGS.fullmatch(n)
    )
    return "".join(f"{name} = {json.dumps(settings[name], ensure_ascii=False)}\n" for name in kept)


def back_up(
    graph: Graph,
    frames: FrameStore,
    folder: Path,
    settings: Settings,
    target: Path,
    report: Reporter,
    *,
    overwrite: bool,
    dry_run: bool,
) -> Backup:
    check_targets(graph, [target], overwrite=overwrite)
    labels = library_labels(settings)

    def count(transaction: Transaction) -> Backup:
        (counts,) = transaction.run("backup.counts", labels=labels)
        now = datetime.now(UTC)
        return Backup(format=max(migrations()), vtgraph=__version__, created=now, **counts)

    def write(transaction: Transaction) -> Backup:
        transaction.run("backup.freeze")
        backup, stored = count(transaction), 0
        with zipfile.ZipFile(part, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            backup, keys = _write_graph(archive, transaction, labels, backup, report)
            for done, key in enumerate(dict.fromkeys(keys)):
                report("backup", "the frames", done, len(keys))
                with suppress(FileNotFoundError):  # `repair` reports a missing frame
                    archive.writestr(f"frames/{key}", frames.jpeg(key), zipfile.ZIP_STORED)
                    stored += 1
            backup = backup.model_copy(update={"frames": stored})
            text = portable_settings(read_settings_file(folder / SETTINGS_FILE))
            archive.writestr(SETTINGS_FILE, text)
            archive.writestr(MANIFEST, backup.model_dump_json(indent=2))
        return backup

    if dry_run:
        return graph.transact(count)
    with atomic_write(target) as part:
        part.chmod(0o600)  # as private as the library
        return graph.transact(write)


def _write_graph(
    archive: zipfile.ZipFile,
    transaction: Transaction,
    labels: list[str] | None,
    backup: Backup,
    report: Reporter,
) -> tuple[Backup, list[str]]:
    """Write the nodes and relationships. Return the manifest with their counts, and frame keys."""
    numbers: dict[str, int] = {}  # a relationship names each end by the number of its line
    frame_keys, relationships = [], 0
    with archive.open(NODES, "w", force_zip64=True) as file:
        for row in transaction.stream("backup.nodes", labels=labels):
            if len(numbers) % 1000 == 0:
                report("backup", "the graph", len(numbers), backup.nodes)
            numbers[row["key"]] = len(numbers)
            properties = {n: v for n, v in row["properties"].items() if not n.startswith("lease_")}
            if "L3" in row["labels"] and FRAME.fullmatch(f"frames/{properties.get('frame')}"):
                frame_keys.append(properties["frame"])
            file.write(to_json([row["labels"], values.encoded(properties)]) + b"\n")
    with archive.open(RELATIONSHIPS, "w", force_zip64=True) as file:
        for row in transaction.stream("backup.relationships"):
            if row["a"] in numbers and row["b"] in numbers:
                relationships += 1
                ends = numbers[row["a"]], numbers[row["b"]]
                file.write(to_json([row["type"], *ends, values.encoded(row["properties"])]) + b"\n")
    counts = {"nodes": len(numbers), "relationships": relationships}
    return backup.model_copy(update=counts), frame_keys
