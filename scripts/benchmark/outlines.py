"""Labelled chapters and summaries, and the scores of others against them."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from vtgraph.media.subtitles import read_subtitles
from vtgraph.tree.labels import labelled
from vtgraph.tree.speech import Cue, sentences

TUNED_ON = ("astrophysics", "finance", "middle-ages")
"""The courses to which the weights are fitted. The others are held out."""
_TOLERANCE = 30


class Outline(NamedTuple):
    name: str
    duration: float
    cues: list[Cue]
    starts: list[float]
    """Of the chapters after the first."""
    titles: list[str]
    summary: str


def read_outlines(folder: Path) -> Iterator[Outline]:
    """Yield the videos of a folder that has outlines.jsonl and transcripts/."""
    for row in map(json.loads, (folder / "outlines.jsonl").read_text("utf-8").splitlines()):
        cues, chapters = (
            labelled(read_subtitles(folder / "transcripts" / row["video"]).cues),
            row["chapters"],
        )
        starts, titles = (
            [c["start"] for c in chapters if c["start"]],
            [c["title"] for c in chapters],
        )
        yield Outline(row["video"], row["duration"], cues, starts, titles, row["summary"])


def short_videos(lecture: Outline) -> Iterator[Outline]:
    """Yield one chapter alone, and the first few minutes of each of three, joined."""
    random, said = Random(lecture.name), sentences(lecture.cues)
    chapters = list(pairwise([0, *lecture.starts, lecture.duration]))
    first = random.randrange(max(len(chapters) - 2, 1))
    three = [(a, min(b, a + random.uniform(140, 260))) for a, b in chapters[first : first + 3]]
    for spans in ([random.choice(chapters)], three):
        cues, borders = list[Cue](), [0.0]
        for start, end in spans:
            if part := [each for each in said if start <= each.middle < end]:
                shift = borders[-1] - part[0].start
                cues += [Cue(each.start + shift, each.end + shift, each.text) for each in part]
                borders.append(cues[-1].end)
        yield lecture._replace(duration=borders[-1], cues=cues, starts=borders[1:-1])


def boundary_f1(outlines: Sequence[Outline], found: Sequence[Sequence[float]]) -> float:
    """Return the F1 over all videos. Each labelled start can make one found start right."""
    right = 0
    for outline, starts in zip(outlines, found, strict=True):
        left = list(outline.starts)
        for start in starts:
            if near := [time for time in left if abs(time - start) <= _TOLERANCE]:
                left.remove(near[0])
                right += 1
    return 2 * right / (sum(map(len, found)) + sum(len(each.starts) for each in outlines))


def pk(outline: Outline, starts: Sequence[float]) -> float:
    """Return how often two times, half a mean chapter apart, are wrongly together or apart."""
    apart = outline.duration / (len(outline.starts) + 1) / 2
    times = np.arange(0, outline.duration - apart)
    right, found = (
        np.searchsorted(each, times) == np.searchsorted(each, times + apart)
        for each in (outline.starts, starts)
    )
    return float(np.mean(right != found))


def rouge_1(reference: str, written: str) -> float:
    a, b = (Counter(re.findall(r"\w+", text.lower())) for text in (reference, written))
    return 2 * (a & b).total() / (a.total() + b.total())
