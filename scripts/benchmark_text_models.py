"""Compare text models alone, on 30 s chunks: python scripts/benchmark_text_models.py SET MODEL...

SET is a folder with transcripts/ and queries.jsonl, or a subtitle file whose cues hold Chinese
and then English: each long English line then searches the Chinese, and the other way round.
"""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer

from vtgraph.media.subtitles import read_subtitles
from vtgraph.text import UNSPACED
from vtgraph.tree.speech import Cue

Chunk = tuple[str, Cue]
Task = tuple[str, list[Chunk], list[dict[str, Any]]]


def chunks(name: str, cues: Iterable[Cue]) -> list[Chunk]:
    runs: list[list[Cue]] = []
    for cue in cues:
        if not runs or runs[-1][-1].end - runs[-1][0].start >= 30:
            runs.append([])
        runs[-1].append(cue)
    return [(name, Cue(r[0].start, r[-1].end, " ".join(cue.text for cue in r))) for r in runs]


def tasks(path: Path) -> Iterator[Task]:
    if path.is_dir():
        files = sorted((path / "transcripts").iterdir())
        found = [chunk for file in files for chunk in chunks(file.name, read_subtitles(file).cues)]
        lines = (path / "queries.jsonl").read_text("utf-8").splitlines()
        yield path.name, found, list(map(json.loads, lines))
        return
    split = (
        re.fullmatch(rf"(.*[{UNSPACED}]\S*) ([ -~]+)", c.text) for c in read_subtitles(path).cues
    )
    pairs = [
        (cue, both) for cue, both in zip(read_subtitles(path).cues, split, strict=True) if both
    ]
    for name, asked, searched in (("English to Chinese", 2, 1), ("Chinese to English", 1, 2)):
        queries = [
            {"query": both[asked], "video": "", "spans": [[cue.start - 20, cue.end + 20]]}
            for cue, both in pairs
            if len(both[2]) > 50
        ]
        yield name, chunks("", (cue._replace(text=both[searched]) for cue, both in pairs)), queries


def main(path: str, *names: str) -> None:
    for name in names:
        model = SentenceTransformer(name, model_kwargs={"dtype": "float32"})
        for task, found, labels in tasks(Path(path)):
            started = time.perf_counter()
            stored = model.encode([cue.text for _, cue in found], normalize_embeddings=True)
            seconds = time.perf_counter() - started
            asked = model.encode([label["query"] for label in labels], normalize_embeddings=True)
            right = np.array(
                [
                    [
                        video == label["video"]
                        and any(a <= cue.middle <= b for a, b in label["spans"])
                        for video, cue in (found[i] for i in top)
                    ]
                    for top, label in zip(np.argsort(-asked @ stored.T)[:, :5], labels, strict=True)
                ]
            )
            first, five = right[:, 0].mean(), right.any(axis=1).mean()
            print(f"{name}, {task} ({len(labels)}): {first:.3f} / {five:.3f}, {seconds:.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
