"""Limits on Neo4j's heap and page cache. It takes only as much of each as it needs."""

from pathlib import Path

from vtgraph.memory import total_bytes


def heap_megabytes() -> int:
    return min(max((total_bytes() >> 20) // 12, 1024), 8192)


def page_cache_megabytes(databases: Path) -> int:
    """Return room for the graph to double, leaving the rest for models and Lucene's files."""
    stored = sum(file.stat().st_size for file in databases.glob("*/*") if file.is_file()) >> 20
    machine = total_bytes() >> 20
    return max(min(max(2 * stored, machine // 16), machine // 4), 256)
