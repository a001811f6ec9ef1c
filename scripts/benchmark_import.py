"""Times the import of a generated TRM4 store against one MERGE per node, then verify and detect.

python -m scripts.benchmark_import FOLDER [VIDEOS]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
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
_MERGE = """MATCH (parent:{parent} {{id: $parent}}) MERGE (node:{label} {{id: $row.id}})
SET node += $row MERGE (parent)-[:{link}]->(node)"""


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


def one_merge_per_node(library: Library, store: Path, videos: int) -> float:
    """Seconds for a video: its nodes and passages, with the same indexes, each in a transaction.

    Reading files, copying frames, NEXT and DURING are left out, all of which the import does.
    """
    address, times = KeeperClient(library.folder, library.settings).database(), []
    with opened(store) as bundle, address.driver() as driver, driver.session() as session:
        parcels = Parcels(bundle, None, None)
        for parcel in map(parcels.read, parcels.tree_files()[:videos]):
            id_, nodes = parcel.video_id, {each.node.id: each.node for each in parcel.nodes}
            rows = node_rows(
                id_,
                parcel.tree,
                parcel.nodes,
                transcripts.shares(list(nodes.values()), parcel.cues),
            )
            said = transcripts.passage_rows(id_, parcel.duration, parcel.cues)
            session.run("CREATE (:Video {id: $id})", id=id_).consume()
            started = time.perf_counter()
            for level, parent in ((1, "Video"), (2, "L1"), (3, "L2")):
                query = _MERGE.format(parent=parent, label=f"L{level}", link="HAS_CHILD")
                for row in rows[level]:
                    session.run(query, parent=nodes[row["id"]].parent_id, row=row).consume()
            query = _MERGE.format(parent="Video", label="Passage", link="SAYS")
            for row in said:
                session.run(query, parent=id_, row=row | {"video_id": id_}).consume()
            times.append(time.perf_counter() - started)
    return sorted(times)[len(times) // 2]


def main(folder: Path, videos: int) -> None:
    if not (store := folder / f"store-{videos}").exists():
        write_store(store, videos)
    run = folder / f"run-{time.time_ns()}"
    with Library.open(run / "baseline") as library:
        each = one_merge_per_node(library, store, _BASELINE_VIDEOS)
    stop_library(run / "baseline")
    print(f"one MERGE per node: {each:.2f} s a video, so {each * videos:.0f} s")

    with Library.open(run / "library") as library:
        seconds, report = timed("import", lambda: library.import_trees(store, vectors=False))
        nodes = sum(video.nodes for video in report.videos)
        print(
            f"  {nodes:,} nodes, accepted: {report.accepted}, {each * videos / seconds:.1f} times"
        )
        timed("import again", lambda: library.import_trees(store, vectors=False))
        print(" ", timed("verify", library.verify)[1].fields)
        print(f"  {len(timed('detect', library.issues)[1]):,} issues")
        timed("backup", lambda: library.backup(run / "backup.zip"))
    stop_library(run / "library")
    timed("restore", lambda: Library.restore(run / "backup.zip", run / "restored"))
    stop_library(run / "restored")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 300)
