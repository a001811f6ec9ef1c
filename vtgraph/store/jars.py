"""Neo4j's jars: fetched once for all libraries, and used only when they match the lock.

They are under the GPL, so vtgraph ships their coordinates and never the jars.
"""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from vtgraph.errors import StoreError
from vtgraph.progress import Reporter
from vtgraph.settings import cache_folder

NEO4J_VERSION = "2026.10.2"
LOCK = Path(__file__).with_name("neo4j.lock")
_THREADS = 8
_ATTEMPTS = 3


class Jar(NamedTuple):
    coordinate: str
    """The Maven group:artifact:version, and :classifier if it has one."""
    size: int
    sha256: str

    @property
    def path(self) -> Path:
        return _folder() / f"{self.coordinate.replace(':', '_')}.jar"

    def matches(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


@cache
def locked() -> list[Jar]:
    lines = map(str.split, LOCK.read_text().splitlines())
    return [Jar(coordinate, int(size), sha256) for coordinate, size, sha256 in lines]


def missing() -> list[Jar]:
    """Return the jars that are absent or damaged."""
    return [jar for jar in locked() if not jar.matches(jar.path)]


def fetch(mirror: str | None, report: Reporter) -> None:
    if not missing():
        return
    _folder().mkdir(parents=True, exist_ok=True)
    with FileLock(_folder() / "lock"):
        # jgo trusts any file in its own cache, even a partial one, so it gets an empty cache.
        staging = _folder() / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        wanted = missing()
        done, total = 0, sum(jar.size for jar in wanted)
        pool = ThreadPoolExecutor(_THREADS)
        try:
            report("download", "Neo4j", done, total)
            for size in pool.map(lambda jar: _download(jar, staging, mirror), wanted):
                done += size
                report("download", "Neo4j", done, total)
        finally:
            pool.shutdown(cancel_futures=True)
            shutil.rmtree(staging, ignore_errors=True)


def _folder() -> Path:
    return cache_folder() / f"neo4j-{NEO4J_VERSION}"


def _download(jar: Jar, staging: Path, mirror: str | None) -> int:
    from jgo.maven import MavenContext

    group, name, version, *classifier = jar.coordinate.split(":")
    for attempt in range(_ATTEMPTS):
        maven = MavenContext(
            repo_cache=staging / str(attempt),
            local_repos=[],
            remote_repos={"mirror": mirror.rstrip("/")} if mirror else None,
            timeout=60,
        )
        component = maven.project(group, name).at_version(version)
        try:
            download = component.artifact(classifier="".join(classifier)).resolve()
        except RuntimeError:  # jgo's message would show a password in the mirror's address
            problem = "the repository does not offer it"
        except OSError as error:
            problem = error.strerror or type(error).__name__
        else:
            if jar.matches(download):
                download.replace(jar.path)
                return jar.size
            problem = "what arrived does not have the SHA-256 in the lock"
    raise StoreError(
        f"Could not fetch {jar.coordinate}, a part of Neo4j: {problem}. Check the network and "
        "run the command again, or set VTGRAPH_MAVEN_MIRROR to a Maven mirror."
    )
