"""Checking that a database is vtgraph's, and migrating it to the current format."""

import re

from filelock import FileLock

from vtgraph.errors import StoreError
from vtgraph.store.graph import Graph
from vtgraph.store.queries import as_written, migrations, queries
from vtgraph.store.spaces import make_all_indexes
from vtgraph.store.speakers import add_labelled_speakers
from vtgraph.store.spellings import add_spellings

OLDEST_NEO4J = (2026, 8)
LABELS = """Video L1 L2 L3 Passage Transcript SourceFile VectorSpace Mention Name Entity Note
    Question Original Speaker""".split()
_AFTER_CYPHER = {3: add_labelled_speakers, 4: add_spellings}
"""The part of a migration that Cypher cannot do, by format. It too is safe to run twice."""


def check_version(version: str) -> None:
    is_current = version.endswith("-aura")  # Aura says 5.27, whatever it runs
    if not is_current and tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_NEO4J:
        raise StoreError(
            f"This server is Neo4j {version}; vtgraph needs {OLDEST_NEO4J[0]}.{OLDEST_NEO4J[1]:02} "
            "or later. Upgrade it, or unset VTGRAPH_NEO4J_URI to let vtgraph run its own."
        )


def stored_format(graph: Graph, *, restoring: bool = False) -> int:
    """Return the library's format, or 0 if it is empty. Raise if it cannot be used."""
    # No Cypher version is named, since an old server does not know ours.
    (server,) = graph.run_alone(as_written("schema")["server_version"])
    check_version(server["version"])
    (state,) = graph.run("schema.state", labels=LABELS)
    if state["format"] is None and state["labels_in_use"]:
        raise StoreError(
            "This database already uses vtgraph's labels for something else. Give vtgraph an empty "
            "one (VTGRAPH_NEO4J_DATABASE), or unset VTGRAPH_NEO4J_URI to let it run its own."
        )
    if state["restoring"] and not restoring:
        raise StoreError(
            "A restore into this library is under way or was cut short. If it was, run "
            "`vtgraph db restore` again."
        )
    found: int = state["format"] or 0
    if found > max(migrations()):
        raise StoreError(
            f"This library has format {found}, and this vtgraph reads up to {max(migrations())}. "
            "Upgrade vtgraph. The library has not been changed."
        )
    return found


def migrate(graph: Graph, lock: FileLock, *, restoring: bool = False) -> None:
    if stored_format(graph, restoring=restoring) == max(migrations()):
        return
    with lock:
        found = stored_format(graph, restoring=restoring)
        for number, statements in migrations().items():
            if number > found:
                for statement in statements:
                    graph.run_alone(statement)
                graph.run_alone(queries()["schema.await_indexes"])
                make_all_indexes(graph)
                if number in _AFTER_CYPHER:
                    _AFTER_CYPHER[number](graph)
                graph.run("schema.record_format", format=number)
