"""A whole library as one zip: its graph as JSON Lines, its frames, and its settings.

It is made through queries, so the server goes on running, and any Neo4j can take it in.
"""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import to_json

from vtgraph.exchange.targets import appearing_whole, check_targets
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
_OF_THIS_MACHINE = re.compile(r"neo4j_.*|.*api_key|frames_url|cluster|maven_mirror|device")


class Backup(Frozen):
    format: int
    vtgraph: str
    created: datetime
    videos: int
    nodes: int
    relationships: int = 0
    frames: int = 0


def our_labels(settings: Settings) -> list[str] | None:
    """None for the library's own server, where whatever the user has added belongs to it too."""
    return schema.LABELS if settings.neo4j_uri else None


def portable(settings: dict[str, object]) -> str:
    """As TOML, without keys, passwords and places."""
    kept = (n for n in settings if n in Settings.model_fields and not _OF_THIS_MACHINE.fullmatch(n))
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
    labels = our_labels(settings)

    def counted(transaction: Transaction) -> Backup:
        (counts,) = transaction.run("backup.counts", labels=labels)
        now = datetime.now(UTC)
        return Backup(format=max(migrations()), vtgraph=__version__, created=now, **counts)

    def write(transaction: Transaction) -> Backup:
        transaction.run("backup.freeze")
        copy = _Copy(transaction, labels, counted(transaction), report)
        with zipfile.ZipFile(part, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, lines in ((NODES, copy.nodes()), (RELATIONSHIPS, copy.relationships())):
                with archive.open(name, "w", force_zip64=True) as file:
                    file.writelines(lines)
            for key, jpeg in copy.frames(frames):
                archive.writestr(f"frames/{key}", jpeg, zipfile.ZIP_STORED)
            archive.writestr(SETTINGS_FILE, portable(read_settings_file(folder / SETTINGS_FILE)))
            archive.writestr(MANIFEST, (manifest := copy.manifest()).model_dump_json(indent=2))
        return manifest

    if dry_run:
        return graph.transact(counted)
    with appearing_whole(target) as part:
        part.chmod(0o600)  # as private as the library
        return graph.transact(write)


class _Copy:
    def __init__(
        self, transaction: Transaction, labels: list[str] | None, counts: Backup, report: Reporter
    ) -> None:
        self._transaction, self._labels, self._counts = transaction, labels, counts
        self._report = report
        self._numbers: dict[str, int] = {}
        self._frame_keys: list[str] = []
        self._relationships = self._frames = 0

    def nodes(self) -> Iterator[bytes]:
        for row in self._transaction.stream("backup.nodes", labels=self._labels):
            if len(self._numbers) % 1000 == 0:
                self._report("backup", "the graph", len(self._numbers), self._counts.nodes)
            self._numbers[row["key"]] = len(self._numbers)
            properties = {n: v for n, v in row["properties"].items() if not n.startswith("lease_")}
            if "L3" in row["labels"] and FRAME.fullmatch(f"frames/{properties.get('frame')}"):
                self._frame_keys.append(properties["frame"])
            yield _line([row["labels"], values.encoded(properties)])

    def relationships(self) -> Iterator[bytes]:
        """Each end is the number of its line among the nodes."""
        for row in self._transaction.stream("backup.relationships"):
            if row["a"] in self._numbers and row["b"] in self._numbers:
                self._relationships += 1
                ends = self._numbers[row["a"]], self._numbers[row["b"]]
                yield _line([row["type"], *ends, values.encoded(row["properties"])])

    def frames(self, store: FrameStore) -> Iterator[tuple[str, bytes]]:
        for done, key in enumerate(dict.fromkeys(self._frame_keys)):
            self._report("backup", "the frames", done, len(self._frame_keys))
            with suppress(FileNotFoundError):  # `repair` says so, there as here
                jpeg = store.jpeg(key)
                self._frames += 1
                yield key, jpeg

    def manifest(self) -> Backup:
        done = {"relationships": self._relationships, "frames": self._frames}
        return self._counts.model_copy(update=done | {"nodes": len(self._numbers)})


def _line(value: object) -> bytes:
    return to_json(value) + b"\n"
