"""Calls, images and wall time against a scripted server whose replies take 2 s."""

import time
from collections import Counter
from typing import Any

from scripts.benchmark.bench import Bench, say
from scripts.benchmark.light import Light
from scripts.scripted_server import ScriptedServer
from vtgraph import Library, Models

DELAY, CONCURRENCY = 2, 16


def timed(label: str, library: Library, video: str, delay: float, **options: Any) -> ScriptedServer:
    with ScriptedServer(delay) as server:
        started = time.monotonic()
        (result,) = library.add(video, base_url=server.url, **options)
        seconds = time.monotonic() - started
    assert result.video and result.video.state == "complete", result
    calls, images = len(server.calls), sum(call.images for call in server.calls)
    say(
        f"{label}: {seconds:.1f} s; {calls} calls ({calls * delay / CONCURRENCY:.1f} s of waiting "
        f"at best), {images} images for {result.video.frames} frames; "
        f"{dict(Counter(server.kinds()))}"
    )
    return server


def run(bench: Bench) -> None:
    hour = str(bench.looped(bench.lecture, 1))
    with bench.library(bench.fresh("hosted")) as library:
        cost(library, hour)
        for delay in (0, DELAY):
            timed(f"lecture, {delay} s replies", library, str(bench.lecture), delay, vlm="first")
            library.remove(bench.lecture)
    light = Models(image=Light(), reader=Light())  # on which the calls of `full` do not depend
    with bench.library(bench.fresh("hosted"), models=light) as library:
        full(library, hour)


def cost(library: Library, video: str) -> None:
    started = time.monotonic()
    (estimate,) = library.estimate(video, vlm="first", base_url="http://127.0.0.1:1/v1")
    say(f"dry run: {time.monotonic() - started:.1f} s; {estimate.usage}")
    timed("first build", library, video, DELAY, vlm="first")
    say(f"stored: {library.video(video).usage}")
    for delay in (0, DELAY):
        timed(f"upgrade, {delay} s replies", library, video, delay, vlm=f"after {delay}")


def full(library: Library, video: str) -> None:
    library.add(video, detail="full", whisper="off", until="frames", replan=True)
    for delay in (0, DELAY):
        options = {"vlm": f"full {delay}", "whisper": "off"}
        calls = timed(f"full, {delay} s replies", library, video, delay, **options).calls
    last_event = max(call.started for call in calls if call.kind == "event")
    early = sum(call.kind == "frames" and call.started < last_event for call in calls)
    say(f"{early} frame calls began before the last event call did")
