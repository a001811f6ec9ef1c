"""python -m scripts.benchmark DATA WORK [PART...]

DATA holds media/, subtitles/ and labelled/. WORK keeps the libraries from one run to the next.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

from scripts.benchmark.bench import Bench

PARTS = """scan indexing memory quality chapters summaries answers speakers text_models
    interfaces scale start hosted imports page cluster""".split()

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(PARTS)}. Default: all.")
    parser.add_argument("--hours", type=int, nargs="*", default=[134, 1340])
    given = parser.parse_intermixed_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    # The parts that measure these name them.
    os.environ |= {"VTGRAPH_LOCAL_LLM": "off", "VTGRAPH_SPEAKER_MODEL": "off"}
    given.work.mkdir(parents=True, exist_ok=True)
    for part in given.parts or PARTS:
        print(f"\n## {part}", flush=True)
        bench = Bench(given.data.resolve(), given.work.resolve(), given.hours)
        import_module(f"scripts.benchmark.{part}").run(bench)
