"""Search, scored on the labelled queries."""

from scripts.benchmark.bench import SETS, Bench, say
from vtgraph import Library


def run(bench: Bench) -> None:
    def score(library: Library, queries: str) -> None:
        found = library.evaluate(bench.data / "labelled" / queries, by_channel=False)
        say(f"{queries}: {found.hit_at_1:.3f} / {found.hit_at_5:.3f} / {found.miou:.3f}")

    with bench.real() as library:
        score(library, "media-queries.jsonl")
    for name in SETS:
        with bench.library(name) as library:
            library.add(bench.transcripts(name))
            score(library, f"{name}/queries.jsonl")
