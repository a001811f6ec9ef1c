"""Calls, images and wall time against a scripted server whose replies take 2 s.

python -m scripts.benchmark_hosted cost LIBRARY VIDEO      dry run, real run, upgrade
python -m scripts.benchmark_hosted overlap LIBRARY VIDEO   the same run with 0 s and 2 s replies
python -m scripts.benchmark_hosted full LIBRARY VIDEO      --detail full, where calls dominate
"""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL.Image import Image

from scripts.scripted_server import ScriptedServer
from vtgraph import Library, Models

DELAY, CONCURRENCY = 2, 16


class Blind:
    """In place of OCR and the image model, on which the calls of `full` do not depend."""

    name = "blind"

    def read(self, image: Image) -> list[str]:
        return []

    def embed_query(self, text: str) -> Any:
        return np.ones(4)

    def embed_images(self, images: Sequence[Image]) -> Any:
        return np.ones((len(images), 4))


def timed(label: str, library: Library, video: str, delay: float, **options: Any) -> ScriptedServer:
    with ScriptedServer(delay) as server:
        started = time.monotonic()
        (result,) = library.add(video, base_url=server.url, **options)
        seconds = time.monotonic() - started
    assert result.video and result.video.state == "complete", result
    calls, images = len(server.calls), sum(call.images for call in server.calls)
    print(
        f"{label}: {seconds:.1f} s; {calls} calls ({calls * delay / CONCURRENCY:.1f} s of waiting "
        f"at best), {images} images for {result.video.frames} frames;",
        dict(Counter(server.kinds())),
        flush=True,
    )
    return server


def cost(folder: str, video: str) -> None:
    with Library.open(folder) as library:
        started = time.monotonic()
        (estimate,) = library.estimate(video, vlm="first", base_url="http://127.0.0.1:1/v1")
        print(f"dry run: {time.monotonic() - started:.1f} s; {estimate.usage}", flush=True)
        timed("first build", library, video, DELAY, vlm="first")
        print(f"stored: {library.video(video).usage}")
        for delay in (0, DELAY):
            timed(f"upgrade, {delay} s replies", library, video, delay, vlm=f"after {delay}")


def overlap(folder: str, video: str) -> None:
    for delay in (0, DELAY):
        with Library.open(folder) as library:
            timed(f"{delay} s replies", library, video, delay, vlm="first")
            library.remove(video)


def full(folder: str, video: str) -> None:
    with Library.open(folder, models=Models(image=Blind(), reader=Blind())) as library:
        library.add(video, detail="full", whisper="off", until="frames", replan=True)
        for delay in (0, DELAY):
            options = {"vlm": f"full {delay}", "whisper": "off"}
            calls = timed(f"full, {delay} s replies", library, video, delay, **options).calls
    last_event = max(call.started for call in calls if call.kind == "event")
    early = sum(call.kind == "frames" and call.started < last_event for call in calls)
    print(f"{early} frame calls began before the last event call did")


if __name__ == "__main__":
    {"cost": cost, "overlap": overlap, "full": full}[sys.argv[1]](*sys.argv[2:])
