"""Score search on labelled queries: python scripts/benchmark_search.py LIBRARY QUERIES.jsonl

A line holds a `query`, its `video` and the `spans` that answer it. A hit is right when its midpoint
lies in one. mIoU searches the right video only, and takes the first hit's best overlap.
"""

import json
import sys
import time
from pathlib import Path
from statistics import mean, median
from typing import Any

from vtgraph import Hit, Library


def is_right(hit: Hit, label: dict[str, Any]) -> bool:
    middle = (hit.start + hit.end) / 2
    return hit.video == label["video"] and any(a <= middle <= b for a, b in label["spans"])


def overlap(hit: Hit, start: float, end: float) -> float:
    shared = min(hit.end, end) - max(hit.start, start)
    return max(shared, 0) / (max(hit.end, end) - min(hit.start, start))


def main(folder: str, queries: str) -> None:
    labels = [json.loads(line) for line in Path(queries).read_text("utf-8").splitlines()]
    first, within_five, overlaps, seconds = [], [], [], []
    with Library.open(folder) as library:
        for label in labels:
            started = time.perf_counter()
            right = [is_right(hit, label) for hit in library.search(label["query"])]
            seconds.append(time.perf_counter() - started)
            first.append(any(right[:1]))
            within_five.append(any(right))
            best = library.search(label["query"], k=1, video=label["video"])
            spans = label["spans"]
            overlaps.append(max((overlap(hit, *s) for hit in best for s in spans), default=0))
    print(
        f"{len(labels)} queries: hit@1 {mean(first):.3f} ({sum(first)}), "
        f"hit@5 {mean(within_five):.3f} ({sum(within_five)}), mIoU {mean(overlaps):.3f}, "
        f"median {median(seconds) * 1000:.0f} ms"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
