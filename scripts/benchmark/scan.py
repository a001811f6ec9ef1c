"""Times the frame scan against decord's, at one full-size RGB frame for every 2 s.

Times are medians of five runs, taken alternately. Each of our frames is also compared with the one
that a plain decode of the whole file has there.
"""

from collections import deque
from hashlib import sha256
from pathlib import Path
from statistics import geometric_mean, median

import av
import numpy as np

from scripts.benchmark.bench import Bench, say, seconds
from vtgraph.media.container import picture_stream, probe
from vtgraph.media.decoders import decoder
from vtgraph.media.frames import Sampling
from vtgraph.sources.files import find_sources

RUNS = 5
TIMED_ABOVE_SECONDS = 30


def scan_seconds(name: str, path: Path) -> float:
    scan = decoder(name)
    return seconds(lambda: deque(scan(path, Sampling()), maxlen=0))


def wrong_frames(path: Path) -> tuple[int, int]:
    ours = {
        time: sha256(pixels.data).digest() for time, pixels, *_ in decoder("pyav")(path, Sampling())
    }
    count = len(ours)
    with av.open(path) as file:
        stream, origin = picture_stream(file), (file.start_time or 0) / av.time_base
        assert stream
        shape = float(stream.sample_aspect_ratio or 1)
        for packet in (p for p in file.demux(stream) if p.size or p.pts is None):
            for frame in packet.decode():
                if (at := round(frame.time - origin, 3)) in ours:
                    width = round(frame.width * shape)
                    rgb = frame.to_ndarray(format="rgb24", width=width)
                    if sha256(np.rot90(rgb, frame.rotation // 90).tobytes()).digest() == ours[at]:
                        del ours[at]
    return len(ours), count


def run(bench: Bench) -> None:
    ratios = []
    for path in (source.path for source in find_sources([bench.data / "media"])):
        wrong, count = wrong_frames(path)
        line = f"{path.name:32} {count:4} frames, {wrong} wrong"
        if probe(path).duration > TIMED_ABOVE_SECONDS:
            runs = [(scan_seconds("decord", path), scan_seconds("pyav", path)) for _ in range(RUNS)]
            theirs, ours = map(median, zip(*runs, strict=True))
            ratios.append(theirs / ours)
            line += f"; decord {theirs:.2f} s, vtgraph {ours:.2f} s, {ratios[-1]:.1f} times"
        say(line)
    say(f"geometric mean: {geometric_mean(ratios):.2f} times")
