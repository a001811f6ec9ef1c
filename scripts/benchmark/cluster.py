"""`add` on loopback clusters of one worker and of four, with a model that replies slowly.

The videos are subtitles alone and every model is the scripted server, so that the workers mostly
wait, and two cores can stand in for four machines.
"""

import time
from pathlib import Path

from distributed import LocalCluster

from scripts.benchmark.bench import Bench
from scripts.scripted_server import ScriptedServer
from vtgraph.exchange.formats.srt import srt
from vtgraph.tree.speech import Cue

_VIDEOS, _EVENTS, _REPLY_SECONDS, _CALLS_AT_ONCE = 8, 6, 2, 2


def videos(folder: Path, count: int) -> Path:
    folder.mkdir(parents=True)
    for number in range(count):
        said = (f"Part {n} of talk {number} in {folder.name}, on penguins." for n in range(_EVENTS))
        cues = [Cue(60 * n + 5, 60 * n + 57, text) for n, text in enumerate(said)]
        (folder / f"{number}.srt").write_text(srt(cues))
    return folder


def run(bench: Bench) -> None:
    folder, seconds = bench.work / bench.fresh("cluster"), {}
    with ScriptedServer() as server:
        hosted = {"llm": "big", "embedding_model": "small", "base_url": server.url}
        server.script = lambda call: time.sleep(_REPLY_SECONDS * (call.kind != "embedding"))
        for workers in (1, 4):
            options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            with (
                LocalCluster(n_workers=workers, **options) as cluster,
                bench.library(
                    "cluster/library",
                    cluster=cluster.scheduler_address,
                    concurrency=_CALLS_AT_ONCE,
                    **hosted,
                ) as library,
            ):
                library.add(videos(folder / f"warm-{workers}", workers))
                started = time.perf_counter()
                results = library.add(videos(folder / f"timed-{workers}", _VIDEOS))
                seconds[workers] = time.perf_counter() - started
                print(f"{workers}: {seconds[workers]:.1f} s, {[each.state for each in results]}")
    print(f"Four workers are {seconds[1] / seconds[4]:.1f} times as fast as one.")
