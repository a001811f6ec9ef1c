"""Time `vtgraph add`, and the same again: python scripts/benchmark_add.py LIBRARY ARGUMENT...

Each time is the whole command's, with its models loading. The server is started beforehand.
"""

import hashlib
import subprocess
import sys
import time

from vtgraph import Library


def fingerprint(library: Library) -> str:
    nodes = library.cypher("MATCH (n) RETURN n, COUNT { (n)--() } AS links ORDER BY elementId(n)")
    return hashlib.sha256(repr(nodes).encode()).hexdigest()


def timed_add(folder: str, arguments: list[str]) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "vtgraph", "--library", folder, "add", *arguments]
    subprocess.run(command, check=True)
    return time.perf_counter() - started


def main(folder: str, *arguments: str) -> None:
    with Library.open(folder) as library:
        if library.videos():
            sys.exit("Give a new library.")
        first = timed_add(folder, list(arguments))
        before = fingerprint(library)
        again = timed_add(folder, list(arguments))
        outcome = "unchanged" if fingerprint(library) == before else "CHANGED"
    print(f"first {first:.1f} s; again {again:.1f} s ({again / first:.2%}), graph {outcome}")


if __name__ == "__main__":
    main(*sys.argv[1:])
