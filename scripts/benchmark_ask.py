"""vtgraph's own time for each labelled query, through each interface, and its calls in each mode.

python -m scripts.benchmark_ask LIBRARY QUERIES.jsonl

The model is a scripted server that replies at once, so this says nothing of the answers' quality.
"""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, quantiles
from subprocess import DEVNULL, check_output

from mcp import Client, StdioServerParameters

from scripts.scripted_server import ScriptedServer
from vtgraph import Library
from vtgraph.exchange.labels import Label, read_labels

SAMPLE = 22


def report(name: str, seconds: Sequence[float]) -> None:
    slow = quantiles(seconds, n=20, method="inclusive")[-1]
    print(f"{name}: median {median(seconds) * 1000:.0f} ms, p95 {slow * 1000:.0f} ms", flush=True)


def timed(name: str, work: Callable[[str], object], queries: Sequence[str]) -> None:
    """Each query is new to the keeper's cache of vectors."""
    work(f"warm {name}")
    seconds = []
    for query in queries:
        started = time.perf_counter()
        work(f"{query} {time.time_ns() % 997}")
        seconds.append(time.perf_counter() - started)
    report(name, seconds)


def quoted_rightly(library: Library, label: Label) -> bool:
    return any(
        first.video == label.video
        and first.end - first.start <= 30
        and any(start <= first.middle <= end for start, end in label.spans)
        for first in library.ask(label.query).citations[:1]
    )


async def through_mcp(command: list[str], queries: Sequence[str]) -> None:
    server = StdioServerParameters(command=command[0], args=[*command[1:], "mcp"])
    async with Client(server) as client:
        seconds = []
        for query in ["warm", *queries]:
            started = time.perf_counter()
            result = await client.call_tool("search", {"query": f"{query} mcp"})
            seconds.append(time.perf_counter() - started)
            assert not result.is_error, result
    report("search, MCP", seconds[1:])


def main(folder: str, file: str) -> None:
    labels = read_labels(Path(file))
    labels = labels[:: -(-len(labels) // SAMPLE)]
    queries = [label.query for label in labels]
    command = [sys.executable, "-m", "vtgraph", "--library", folder]

    def shell(*words: str) -> Callable[[str], object]:
        return lambda query: check_output([*command, *words, query], stderr=DEVNULL)

    with Library.open(folder) as library, ScriptedServer() as server:
        right = sum(quoted_rightly(library, label) for label in labels)
        print(f"The first quotation is right for {right} of {len(labels)}.")
        timed("search, API", library.search, queries)
        timed("ask, quoting, API", library.ask, queries)
        timed("ask, fast, API", lambda q: library.ask(q, llm="m", base_url=server.url), queries)
        print("calls:", dict(Counter(server.kinds())))
        server.calls.clear()
        timed(
            "ask, thorough, API",
            lambda q: library.ask(
                q, mode="thorough", vlm="m", base_url=server.url, keep_notes=False
            ),
            queries[:6],
        )
        print("calls:", dict(Counter(server.kinds())))
        timed("search, CLI", shell("search"), queries[:6])
        timed("ask, fast, CLI", shell("ask", "--llm", "m", "--base-url", server.url), queries[:6])
        asyncio.run(through_mcp(command, queries))


if __name__ == "__main__":
    main(*sys.argv[1:])
