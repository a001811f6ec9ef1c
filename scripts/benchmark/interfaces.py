"""Each feature through the API, the command, the web API and MCP, beside its time in the API.

The language model is a scripted server that replies at once, so the times are vtgraph's own.
"""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle, islice, takewhile

from scripts.benchmark.bench import Bench, Times, say, seconds
from scripts.benchmark.builds import build
from scripts.benchmark.changes import changes, find_a_fact
from scripts.benchmark.clients import Clients, clients
from scripts.benchmark.generated import generated
from scripts.benchmark.readings import readings
from scripts.scripted_server import ScriptedServer

_INTERFACES = ("API", "command", "web", "MCP")
_SECONDS_EACH, _MOST_RUNS, _CLIENTS = 1.5, 15, 16
_ROUNDS = ("api", "web", "command") * 3


def run(bench: Bench) -> None:
    importing = [sys.executable, "-c", "import sentence_transformers"]
    say(f"import sentence_transformers: {Times.of(subprocess.run, [importing] * 3)}")
    # Each is new to the keeper, which remembers vectors.
    queries = (f"{query} {n}" for query, n in zip(cycle(bench.queries(66)), count()))
    for hours in (None, *bench.hours):
        with (
            generated(bench, hours) if hours else bench.real() as library,
            ScriptedServer() as server,
            clients(library, "--vlm", "m", "--base-url", server.url) as to,
        ):
            say(f"### {f'{hours} hours' if hours else 'real footage'}")
            Times.of(library.search, islice(queries, 100))  # Java compiles as it goes
            say(f"| | {' | '.join(_INTERFACES)} |")
            for name, ways in readings(bench, to, server.url).items():
                _say_row(name, [_timed(way, queries) if way else None for way in ways])
            server.script = find_a_fact
            changing(bench, to, server.url)
            if not hours:
                during_an_add(bench, to, queries)


def changing(bench: Bench, to: Clients, url: str) -> None:
    """The web API can only add, so its rounds go on in Python."""
    times: dict[str, dict[str, Times]] = defaultdict(lambda: defaultdict(Times))
    for interface in _ROUNDS:
        for change in changes(bench, to, url):
            if way := getattr(change, interface, None):
                times[change.name][interface].append(seconds(way))
            else:
                change.api()
    for name, each in times.items():
        _say_row(name, [each[i].median if each[i] else None for i in ("api", "command", "web")])


def _say_row(name: str, times: Sequence[float | None]) -> None:
    base, *others = times
    assert base
    cells = (f"{each * 1000:.0f} ({each / base:.1f})" if each else "" for each in others)
    say(f"| {name} | {base * 1000:.0f} | {' | '.join(cells)} |")


def during_an_add(bench: Bench, to: Clients, queries: Iterator[str]) -> None:
    """A request that fails ends the benchmark."""
    some = list(islice(queries, 5000))

    def crowd(goes_on: Callable[[], bool]) -> Times:
        def client(number: int) -> Times:
            own = takewhile(lambda _: goes_on(), some[number::_CLIENTS])
            return Times.of(lambda query: to.web("search", q=query), own)

        with ThreadPoolExecutor(_CLIENTS) as pool:
            return Times(each for times in pool.map(client, range(_CLIENTS)) for each in times)

    until = time.monotonic() + 10
    alone = crowd(lambda: time.monotonic() < until)
    to.api.remove(video := bench.data / "media" / "street_bikes.mp4")
    building = build(to.api.folder, video)
    beside = crowd(lambda: not building.done())
    for name, times in (("alone", alone), (f"in {building.result().seconds:.0f} s of add", beside)):
        say(f"{_CLIENTS} clients {name}: {len(times)} searches, {times}, worst {max(times):.1f} s")


def _timed(way: Callable[[str], object], queries: Iterator[str]) -> float:
    """The median of a few runs, after one that warms up."""
    way(next(queries))
    times = Times()
    while len(times) < 2 or (sum(times) < _SECONDS_EACH and len(times) < _MOST_RUNS):
        times.append(seconds(partial(way, next(queries))))
    return times.median
