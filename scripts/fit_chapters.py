"""python -m scripts.fit_chapters DATA/labelled/lectures

Fits the weights in vtgraph/tree/topics.py to the labelled chapters of three courses, by maximum
likelihood, and prints them.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from scripts.benchmark.outlines import TUNED_ON, Outline, read_outlines
from vtgraph.tree import topics
from vtgraph.tree.speech import sentences
from vtgraph.tree.topics import Evidence, Numbers

WEIGHTS = topics.CHAPTER_WEIGHTS | topics.SIGN_WEIGHTS


def loss(values: Numbers, videos: Sequence[tuple[Evidence, list[int]]]) -> tuple[float, Numbers]:
    """Return the labelled divisions' negative log likelihood, and its gradient."""
    weights = dict(zip(WEIGHTS, values, strict=True))
    total, gradient = float(values @ values) / 4, values / 2
    for found, path in videos:
        chapters, borders = topics.scores(found, weights)
        steps, before, after = topics.path_sums(chapters, borders)
        total += before[-1] - steps[path[:-1], path[1:]].sum()
        # How much more often each chapter, and each border, is expected than it is labelled.
        excess = np.triu(np.exp(np.minimum(before[:, None] + steps + after - before[-1], 0)), 1)
        excess[path[:-1], path[1:]] -= 1
        at = excess.sum(axis=0)[1:-1]
        slopes = {name: np.vdot(excess, each) for name, each in found.chapters.items()}
        slopes |= {name: at @ each for name, each in found.signs.items()}
        gradient += [slopes[name] for name in WEIGHTS]
    return total / len(videos), gradient / len(videos)


def fit(lectures: Sequence[Outline]) -> dict[str, float]:
    videos = []
    for video in lectures:
        if found := topics.evidence(sentences(video.cues), 0, video.duration):
            borders = [0, *video.starts, video.duration]
            videos.append((found, sorted({int(abs(found.times - t).argmin()) for t in borders})))
    best = minimize(loss, list(WEIGHTS.values()), (videos,), "L-BFGS-B", jac=True, tol=1e-5)
    return dict(zip(WEIGHTS, best.x.round(2).tolist(), strict=True))


if __name__ == "__main__":
    tuned_on = [each for each in read_outlines(Path(sys.argv[1])) if each.name.startswith(TUNED_ON)]
    for name, weight in fit(tuned_on).items():
        print(f'"{name}": {weight},')
