"""Imports, help, and opening a library whose server is stopped beside a plain start of Neo4j."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from scripts.benchmark.bench import Bench, Times, command, say, seconds
from vtgraph import Library
from vtgraph.keeper.control import stop_library
from vtgraph.store.server import LocalServer


def run(bench: Bench) -> None:
    with bench.real() as library:
        folder, vtgraph = library.folder, command(library)
    shell = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    ways: dict[str, Callable[[], object]] = {
        "import vtgraph": partial(shell, [sys.executable, "-c", "import vtgraph"]),
        "vtgraph --help": partial(shell, [*vtgraph, "--help"]),
        "plain start": LocalServer(folder, java_options=[]).start,
        "open": lambda: Library.open(folder).close(),
    }
    times: dict[str, Times] = defaultdict(Times)
    for name, work in [*ways.items()] * 4:
        times[name].append(seconds(work))
        stop_library(folder)
    say("\n".join(f"{name}: {each}" for name, each in times.items()))
    say(f"opening is {times['plain start'].median / times['open'].median:.2f} times as fast")
