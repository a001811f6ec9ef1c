"""Search, scored on the labelled queries, and `weak` on queries for what is not there."""

import json
from collections import Counter
from pathlib import Path

from scripts.benchmark.bench import SETS, Bench, say
from vtgraph import Library

REQUESTS = Path(__file__).with_name("media_queries.jsonl")
"""Model-labelled from contact sheets. One of kind "absent" has no video."""


def run(bench: Bench) -> None:
    def score(library: Library, queries: str) -> None:
        found = library.evaluate(bench.data / "labelled" / queries, by_channel=False)
        say(f"{queries}: {found.hit_at_1:.3f} / {found.hit_at_5:.3f} / {found.miou:.3f}")

    with bench.real() as library:
        score(library, "media-queries.jsonl")
        score_requests(library)
    for name in (*SETS, "lectures"):
        with bench.library(name) as library:
            library.add(bench.transcripts(name))
            score(library, f"{name}/queries.jsonl")


def score_requests(library: Library) -> None:
    counts: dict[str, Counter[str]] = {"tuning": Counter(), "held out": Counter()}
    for row in map(json.loads, REQUESTS.read_text("utf-8").splitlines()):
        hits, count = library.search(row["query"]), counts[row["half"]]
        if row["kind"] == "absent":
            count.update({"absent": 1, "not weak": not all(hit.weak for hit in hits)})
            continue
        are_right = [
            hit.video == row["video"]
            and any(start <= (hit.start + hit.end) / 2 <= end for start, end in row["spans"])
            for hit in hits
        ]
        count.update({"present": 1, "first": any(are_right[:1]), "in five": any(are_right)})
        count["first but weak"] += any(are_right[:1]) and hits[0].weak
    for half, count in counts.items():
        say(f"{half}: " + ", ".join(f"{name} {int(number)}" for name, number in count.items()))
