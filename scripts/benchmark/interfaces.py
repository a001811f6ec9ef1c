"""Each feature through the API, the command, the web API and MCP, beside its time in the API.

The language model is a scripted server that replies at once, so the times are vtgraph's own.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle, islice, takewhile
from typing import Any

from scripts.benchmark.bench import Bench, Times, say, seconds
from scripts.benchmark.builds import build
from scripts.benchmark.clients import Clients, clients
from scripts.benchmark.generated import generated
from scripts.scripted_server import ScriptedServer

_INTERFACES = ("API", "command", "web", "MCP")
_SECONDS_EACH, _MOST_RUNS, _CLIENTS = 1.5, 15, 16
Way = Callable[[str], object] | None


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
            for name, ways in features(bench, to, server.url).items():
                base, *others = (way and _timed(way, queries) for way in ways)
                assert base
                cells = (f"{t * 1000:.0f} ({t / base:.1f})" if t else "" for t in others)
                say(f"| {name} | {base * 1000:.0f} | {' | '.join(cells)} |")
            if not hours:
                during_an_add(bench, to, queries)


def features(bench: Bench, to: Clients, url: str) -> dict[str, Sequence[Way]]:
    api, cli, web, mcp = to.api, to.cli, to.web, to.mcp
    video = max(api.videos(), key=lambda each: each.duration)
    id_, event, entity = video.id, api.outline(video.id)[1].id, api.entities(limit=1)[0]
    model: dict[str, Any] = {"vlm": "m", "base_url": url, "keep_notes": False}
    named, out = ("--vlm", "m", "--base-url", url), str(bench.work / "written")
    picture = next((bench.work / "real/frames").glob("*/*.jpg"))
    ways: dict[str, Sequence[Way]] = {
        "search": (
            api.search,
            partial(cli, "search"),
            lambda q: web("search", q=q, k=5),
            lambda q: mcp("search", query=q),
        ),
        "search one video": (
            partial(api.search, video=id_),
            partial(cli, "search", "--video", id_),
            lambda q: web("search", q=q, k=5, video=id_),
            lambda q: mcp("search", query=q, video=id_),
        ),
        "search a time range": (
            partial(api.search, end=600),
            partial(cli, "search", "--end", "600"),
            None,
            lambda q: mcp("search", query=q, end=600),
        ),
        "search the commonest entity": (
            partial(api.search, entity=entity.id),
            partial(cli, "search", "--entity", entity.id),
        ),
        "search for 100 hits": (partial(api.search, k=100), partial(cli, "search", "-k", "100")),
        "search by image": (
            lambda _: api.search(image=picture),
            lambda _: cli("search", "--image", str(picture)),
            lambda _: to.http.post("search?k=5", content=picture.read_bytes()).raise_for_status(),
        ),
        "ask, quoting": (api.ask, partial(cli, "ask")),
        "ask, fast": (
            partial(api.ask, **model),
            partial(cli, "ask", *named),
            lambda q: to.web_answer(question=q),
        ),
        "ask, thorough": (partial(api.ask, mode="thorough", **model),),
        "ask, agent": (
            partial(api.ask, mode="agent", **model),
            partial(cli, "ask", "--mode", "agent", *named),
            lambda q: to.web_answer(question=q, mode="agent"),
        ),
        "count a word": (
            lambda _: api.tools.count("budget"),
            None,
            None,
            lambda _: mcp("count", phrase="budget"),
        ),
        "list videos": (
            lambda _: api.videos(),
            lambda _: cli("list"),
            lambda _: web("library"),
            lambda _: mcp("list_videos"),
        ),
        "outline": (
            lambda _: api.outline(id_),
            lambda _: cli("show", "--depth", "2", id_),
            lambda _: web(f"videos/{id_}/outline"),
            lambda _: mcp("outline", video=id_),
        ),
        "one event": (
            lambda _: api.node(event),
            lambda _: cli("show", event),
            lambda _: web(f"nodes/{event}"),
            lambda _: mcp("view_node", node_id=event),
        ),
        "transcript": (
            lambda _: api.transcript(id_),
            lambda _: cli("export", id_, "-o", f"{out}.srt", "--overwrite"),
            lambda _: web(f"videos/{id_}/transcript"),
            lambda _: mcp("get_subtitle", target=id_),
        ),
        "list entities": (
            lambda _: api.entities(),
            lambda _: cli("entities"),
            lambda _: web("entities", limit=50),
        ),
        "the commonest entity": (
            lambda _: api.entity(entity.id),
            lambda _: cli("entities", "show", entity.id),
            lambda _: web(f"entities/{entity.id}"),
            lambda _: mcp("entity_timeline", name=entity.id),
        ),
        "verify one video": (
            lambda _: api.verify(id_, dry_run=True),
            lambda _: cli("verify", id_, "--dry-run"),
        ),
        "check one video": (lambda _: api.issues(id_), lambda _: cli("repair", id_, "--dry-run")),
    }
    with_its_file: dict[str, Sequence[Way]] = {
        "frames": (
            lambda _: api.tools.frames(event),
            None,
            None,
            lambda _: mcp("frames", target=event),
        ),
        "clip 10 s": (
            lambda _: api.clip(id_, 60, 70, to=f"{out}.mp4", overwrite=True),
            lambda _: cli("clip", id_, "60-70", "-o", f"{out}.mp4", "--overwrite"),
        ),
        "add again": (lambda _: api.add(str(video.path)), lambda _: cli("add", str(video.path))),
    }
    return ways | (with_its_file if video.path else {})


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
