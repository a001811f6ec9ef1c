"""Text models alone, on 30 s chunks.

In a subtitle file whose cues hold Chinese and then English, each long English line searches the
Chinese, and the other way round.
"""

import json
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer

from scripts.benchmark.bench import SETS, Bench, say
from vtgraph.media.subtitles import read_subtitles
from vtgraph.text import UNSPACED
from vtgraph.tree.speech import Cue

_MODELS = (
    "ibm-granite/granite-embedding-107m-multilingual",
    "ibm-granite/granite-embedding-97m-multilingual-r2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
_TWO_LANGUAGES = "subtitles/sicp_1a.zh-en.srt"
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


def run(bench: Bench) -> None:
    sets = [*(bench.data / "labelled" / name for name in SETS), bench.data / _TWO_LANGUAGES]
    for name in _MODELS:
        model = SentenceTransformer(name, model_kwargs={"dtype": "float32"})
        for task, found, labels in (task for path in sets for task in tasks(path)):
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
            say(f"{name}, {task} ({len(labels)}): {first:.3f} / {five:.3f}, {seconds:.0f} s")
