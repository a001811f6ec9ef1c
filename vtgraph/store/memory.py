"""Limits on Neo4j's heap and page cache. It takes only as much of each as it needs."""

from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def heap_megabytes() -> int:
    return min(max(_machine_megabytes() // 12, 1024), 8192)


def page_cache_megabytes(databases: Path) -> int:
    """Return room for the graph to double, leaving the rest for models and Lucene's files."""
    stored = sum(file.stat().st_size for file in databases.glob("*/*") if file.is_file()) >> 20
    machine = _machine_megabytes()
    return max(min(max(2 * stored, machine // 16), machine // 4), 256)


def _machine_megabytes() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # it says "max" where there is no limit
        total = min(total, int(_CONTAINER_LIMIT.read_text()))
    return total >> 20
