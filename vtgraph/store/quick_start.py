"""A cache of Neo4j's loaded classes, made once for a machine, which makes every start quicker."""

import shutil

from filelock import FileLock

from vtgraph.errors import StoreError
from vtgraph.progress import Reporter
from vtgraph.store.graph import Graph
from vtgraph.store.queries import migrations, queries
from vtgraph.store.server import LocalServer, class_cache

_TRAINING_QUERIES = ("search.read", "search.places", "videos.list", "build.write_cards")


def prepare(report: Reporter) -> None:
    """Make the cache, which Java writes at the end of a training run of Neo4j.

    If the run fails, an empty cache file says not to try again.
    """
    if (cache := class_cache()).exists():
        return
    with FileLock(cache.with_name("rehearsal.lock")):
        if cache.exists():
            return
        report("start", "Neo4j once, to make later starts quicker")
        folder, part = cache.with_name("rehearsal"), cache.with_suffix(".part")
        server = LocalServer(folder, [f"-XX:AOTCacheOutput={part}"])
        server.stop()  # one that a killed process left
        shutil.rmtree(folder, ignore_errors=True)
        try:
            _train(server)
        except StoreError:
            pass  # the library's own start will say what is wrong
        finally:
            server.stop()
            shutil.rmtree(folder, ignore_errors=True)
        for old in cache.parent.glob("*.aot"):
            old.unlink()
        part.touch()
        part.replace(cache)


def _train(server: LocalServer) -> None:
    graph = Graph(server.start)
    try:
        for statement in migrations()[1][-3:]:
            graph.run_text(statement)
        for name in _TRAINING_QUERIES:
            graph.run_text(f"EXPLAIN {queries()[name]}")
    finally:
        graph.close()
