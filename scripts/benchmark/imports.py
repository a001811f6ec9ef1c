"""Times a generated TRM4 store's import against one MERGE per node, then upkeep and backup."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from scripts.benchmark.bench import Bench, say, watching_memory
from scripts.make_store import write_store
from vtgraph import Library
from vtgraph.exchange.formats.trees import node_rows
from vtgraph.exchange.importing.files import open_files
from vtgraph.exchange.importing.reader import TreeReader
from vtgraph.keeper.control import stop_library
from vtgraph.store import transcripts

_VIDEOS, _BASELINE_VIDEOS = 300, 8
_NODE = """MATCH (parent:{parent} {{id: $parent}}) MERGE (node:L{level} {{id: $row.id}})
SET node += $row MERGE (parent)-[:HAS_CHILD]->(node)
WITH node MATCH (before:L{level} {{id: $before}}) MERGE (before)-[:NEXT]->(node)"""
_PASSAGE = """MATCH (video:Video {id: $row.video_id}) MERGE (node:Passage {id: $row.id})
SET node += $row MERGE (video)-[:SAYS]->(node)
WITH node MATCH (event:L2) WHERE event.id IN $events MERGE (node)-[:DURING]->(event)"""


def timed(name: str, work: Callable[[], Any]) -> tuple[float, Any]:
    with watching_memory() as memory:
        started, result = time.perf_counter(), work()
    seconds = time.perf_counter() - started
    say(f"{name}: {seconds:.1f} s, at most {max(memory):.0f} MB")
    return seconds, result


def one_merge_per_node(library: Library, store: Path) -> float:
    """Return the median seconds to write a video's graph with one transaction for each node."""
    address, times = library.tools.graph.address, []
    with open_files(store) as files, address.driver() as driver, driver.session() as session:
        reader = TreeReader(files, None, None)
        for file in reader.tree_files()[:_BASELINE_VIDEOS]:
            started, video = time.perf_counter(), reader.read(file)
            id_, nodes = video.video_id, [each.node for each in video.nodes]
            parents = {node.id: node.parent_id for node in nodes}
            rows = node_rows(
                id_, video.tree, video.nodes, transcripts.speech_by_node(nodes, video.cues)
            )
            session.run("CREATE (:Video {id: $id})", id=id_).consume()
            for level, parent in ((1, "Video"), (2, "L1"), (3, "L2")):
                query, before = _NODE.format(parent=parent, level=level), None
                for row in rows[level]:
                    session.run(query, parent=parents[row["id"]], row=row, before=before).consume()
                    before = row["id"]
            said = transcripts.passage_rows(id_, video.duration, video.cues)
            links = transcripts.link_passages(nodes, said)[1]["links"]
            for row in said:
                events = [event for passage, event in links if passage == row["id"]]
                session.run(_PASSAGE, row=row | {"video_id": id_}, events=events).consume()
            times.append(time.perf_counter() - started)
    return median(times)


def run(bench: Bench) -> None:
    folder, videos = bench.work, _VIDEOS
    store, bare = folder / f"store-{videos}", folder / f"store-{videos}-without-frames"
    if not store.exists():
        write_store(store, videos)
    if not bare.exists():
        shutil.copytree(store, bare, ignore=shutil.ignore_patterns("frames"))
    backup, restored = folder / "backup.zip", folder / bench.fresh("restored")
    with bench.library(bench.fresh("imported")) as library:
        baseline = one_merge_per_node(library, bare) * videos
    say(f"one MERGE per node, without frames: {baseline:.0f} s, from {_BASELINE_VIDEOS} videos")
    with bench.library(bench.fresh("imported")) as library:
        seconds, _ = timed(
            "import, without frames", lambda: library.import_trees(bare, vectors=False)
        )
        say(f"  {baseline / seconds:.1f} times as fast")
    with bench.library(bench.fresh("imported")) as library:
        seconds, report = timed("import", lambda: library.import_trees(store, vectors=False))
        say(f"  {baseline / seconds:.1f} times as fast; accepted: {report.accepted}")
        say(f"  {timed('verify', library.verify)[1].fields}")
        say(f"  {len(timed('detect', library.issues)[1]):,} issues")
        timed("import again", lambda: library.import_trees(store, vectors=False))
        timed("backup", lambda: library.backup(backup, overwrite=True))
    timed("restore", lambda: Library.restore(backup, restored))
    stop_library(restored)
