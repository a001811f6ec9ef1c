"""Times the import of a generated TRM4 store against one MERGE per node, then verify and detect.

python -m scripts.benchmark_import FOLDER [VIDEOS]
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from threading import Event, Thread
from typing import Any

import psutil

from scripts.make_store import write_store
from vtgraph import Library
from vtgraph.build import transcripts
from vtgraph.exchange.bundle import opened
from vtgraph.exchange.incoming import node_rows
from vtgraph.exchange.parcels import Parcels
from vtgraph.keeper.client import KeeperClient
from vtgraph.keeper.control import stop_library

_BASELINE_VIDEOS = 8
_NODE = """MATCH (parent:{parent} {{id: $parent}}) MERGE (node:L{level} {{id: $row.id}})
SET node += $row MERGE (parent)-[:HAS_CHILD]->(node)
WITH node MATCH (before:L{level} {{id: $before}}) MERGE (before)-[:NEXT]->(node)"""
_PASSAGE = """MATCH (video:Video {id: $row.video_id}) MERGE (node:Passage {id: $row.id})
SET node += $row MERGE (video)-[:SAYS]->(node)
WITH node MATCH (event:L2) WHERE event.id IN $events MERGE (node)-[:DURING]->(event)"""


def timed(name: str, work: Callable[[], Any]) -> tuple[float, Any]:
    done, peak, process = Event(), [0], psutil.Process()

    def watch() -> None:
        while not done.wait(0.2):
            peak.append(process.memory_info().rss)

    Thread(target=watch, daemon=True).start()
    started, result = time.perf_counter(), work()
    seconds = time.perf_counter() - started
    done.set()
    print(f"{name}: {seconds:.1f} s, at most {max(peak) / 1e6:.0f} MB", flush=True)
    return seconds, result


def one_merge_per_node(library: Library, store: Path) -> float:
    """The median seconds for a video: the same graph and indexes, a transaction for each node."""
    address, times = KeeperClient(library.folder, library.settings).database(), []
    with opened(store) as bundle, address.driver() as driver, driver.session() as session:
        parcels = Parcels(bundle, None, None)
        for file in parcels.tree_files()[:_BASELINE_VIDEOS]:
            started, parcel = time.perf_counter(), parcels.read(file)
            id_, nodes = parcel.video_id, [each.node for each in parcel.nodes]
            parents = {node.id: node.parent_id for node in nodes}
            rows = node_rows(id_, parcel.tree, parcel.nodes, transcripts.shares(nodes, parcel.cues))
            session.run("CREATE (:Video {id: $id})", id=id_).consume()
            for level, parent in ((1, "Video"), (2, "L1"), (3, "L2")):
                query, before = _NODE.format(parent=parent, level=level), None
                for row in rows[level]:
                    session.run(query, parent=parents[row["id"]], row=row, before=before).consume()
                    before = row["id"]
            said = transcripts.passage_rows(id_, parcel.duration, parcel.cues)
            links = transcripts.link_passages(nodes, said)[1]["links"]
            for row in said:
                events = [event for passage, event in links if passage == row["id"]]
                session.run(_PASSAGE, row=row | {"video_id": id_}, events=events).consume()
            times.append(time.perf_counter() - started)
    return median(times)


@contextmanager
def running(folder: Path) -> Iterator[Library]:
    with Library.open(folder) as library:
        yield library
    stop_library(folder)


def main(folder: Path, videos: int) -> None:
    store, bare = folder / f"store-{videos}", folder / f"store-{videos}-without-frames"
    if not store.exists():
        write_store(store, videos)
    if not bare.exists():
        shutil.copytree(store, bare, ignore=shutil.ignore_patterns("frames"))
    run = folder / f"run-{time.time_ns()}"
    with running(run / "baseline") as library:
        baseline = one_merge_per_node(library, bare) * videos
    print(f"one MERGE per node, without frames: {baseline:.0f} s, from {_BASELINE_VIDEOS} videos")
    with running(run / "bare") as library:
        seconds, _ = timed(
            "import, without frames", lambda: library.import_trees(bare, vectors=False)
        )
        print(f"  {baseline / seconds:.1f} times as fast")
    with running(run / "library") as library:
        seconds, report = timed("import", lambda: library.import_trees(store, vectors=False))
        print(f"  {baseline / seconds:.1f} times as fast; accepted: {report.accepted}")
        print(" ", timed("verify", library.verify)[1].fields)
        print(f"  {len(timed('detect', library.issues)[1]):,} issues")
        timed("import again", lambda: library.import_trees(store, vectors=False))
        timed("backup", lambda: library.backup(run / "backup.zip"))
    timed("restore", lambda: Library.restore(run / "backup.zip", run / "restored"))
    stop_library(run / "restored")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 300)
