"""Chapters, key-phrase titles and model-free overviews, scored on the labelled outlines.

None of them needs a model or a library.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import mean
from typing import Any

from scripts.benchmark.bench import Bench, say
from scripts.benchmark.outlines import (
    TUNED_ON,
    Outline,
    boundary_f1,
    pk,
    read_outlines,
    rouge_1,
    short_videos,
)
from vtgraph.cards import extractive
from vtgraph.cards.titles import Material, key_phrase_titles
from vtgraph.tree.cards import L1Card, L2Card
from vtgraph.tree.chapters import chapter_starts
from vtgraph.tree.nodes import L1Node, L2Node
from vtgraph.tree.plan import GRID, plan_tree
from vtgraph.tree.speech import split_speech


def run(bench: Bench) -> None:
    lectures = list(read_outlines(bench.data / "labelled" / "lectures"))
    held_out = [each for each in lectures if not each.name.startswith(TUNED_ON)]
    meetings = list(read_outlines(bench.data / "labelled" / "qmsum"))
    found = {each.name: _starts(each) for each in lectures + meetings}
    scenes = {each.name: scenes_of(each, found[each.name]) for each in lectures + meetings}
    sets = {
        "lectures, tuned on": [each for each in lectures if each.name.startswith(TUNED_ON)],
        "lectures, held out": held_out,
        "all lectures": lectures,
        "meetings": meetings,
    }
    for name, videos in sets.items():
        titles = mean(
            rouge_1(" ".join(each.titles), " ".join(s["title"] for s in scenes[each.name]))
            for each in videos
        )
        overviews = mean(rouge_1(v.summary, extractive.overview(scenes[v.name])) for v in videos)
        say(f"{name} ({len(videos)}): {_scores(videos, [found[each.name] for each in videos])}")
        say(f"  on the grid: {_scores(videos, list(map(_grid, videos)))}")
        say(f"  ROUGE-1 of titles {titles:.3f}, of overviews {overviews:.3f}")
    one, three = zip(*map(short_videos, held_out), strict=True)
    say(f"one held-out chapter alone: {mean(not _starts(each) for each in one):.0%} stay whole")
    say(f"the starts of three, joined: {_scores(three, list(map(_starts, three)))}")


def scenes_of(video: Outline, starts: Sequence[float]) -> list[dict[str, Any]]:
    """Return the title and the summary of each chapter."""
    speech, scenes = split_speech(video.cues, starts), []
    titles = key_phrase_titles(list(map(Material, speech)), None)
    for title, said, span in zip(
        titles, speech, pairwise([0, *starts, video.duration]), strict=True
    ):
        place: dict[str, Any] = {"id": "", "video_id": "", "start": span[0], "end": span[1]}
        scene = L1Node(
            **place, card=L1Card(), children=(L2Node(**place, card=L2Card(), speech=said),)
        )
        scenes.append({"title": title, "summary": extractive.scene_card(scene).summary})
    return scenes


def _starts(video: Outline) -> list[float]:
    return chapter_starts(video.duration, [], video.cues)


def _grid(video: Outline) -> list[float]:
    nodes = plan_tree("", video.duration, [], video.cues, GRID)
    return [node.start for node in nodes if node.level == 1][1:]


def _scores(videos: Sequence[Outline], found: Sequence[Sequence[float]]) -> str:
    counts = mean(map(len, found)) + 1, mean(len(each.starts) for each in videos) + 1
    return (
        f"F1 {boundary_f1(videos, found):.3f}, Pk {mean(map(pk, videos, found, strict=True)):.3f}, "
        f"{counts[0]:.1f} chapters for {counts[1]:.1f} labelled"
    )
