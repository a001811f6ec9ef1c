"""Writes a made-up TRM4 store, to try and to time imports.

python scripts/make_store.py FOLDER [VIDEOS]
"""

import io
import json
import random
import sys
from itertools import accumulate
from pathlib import Path
from typing import Any

from PIL import Image

from vtgraph.exchange.formats.srt import srt
from vtgraph.tree.speech import Cue

_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "or")]
_UNSUPPORTED = 0.1
"""The share of an event's claims that nothing below it has."""


class _Writer:
    """Words are as unevenly common as those of a language."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        words = ("".join(self.chance.choices(_SYLLABLES, k=3)) for _ in range(20_000))
        self._words = list(dict.fromkeys(words))
        self._weights = list(accumulate(1 / (rank + 10) for rank in range(len(self._words))))

    def words(self, count: int) -> str:
        return " ".join(self.chance.choices(self._words, cum_weights=self._weights, k=count))

    def sentence(self, count: int) -> str:
        return self.words(count).capitalize() + "."

    def frame(self) -> dict[str, Any]:
        return {
            "frame_summary": self.sentence(22),
            "visible_entities": [self.words(2) for _ in range(3)],
            "ongoing_actions": [self.words(2)],
            "visible_text": [self.words(3).upper() for _ in range(self.chance.randrange(3))],
            "spatial_layout": self.sentence(8),
            "visual_attributes": {"lighting": "bright", "dominant_colors": ["grey", "blue"]},
        }

    def claims(self, below: list[dict[str, Any]], field: str, count: int) -> list[str]:
        """Half of them are worded otherwise than below, which makes `verify` work for them."""
        found = [item for card in below for item in card[field]]
        picked = self.chance.sample(found, min(count, len(found)))
        picked = [self.chance.choice([item, item.title()]) for item in picked]
        return [self.words(2) if self.chance.random() < _UNSUPPORTED else item for item in picked]

    def event(self, frames: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            "event_description": self.sentence(45),
            "entities": self.claims(frames, "visible_entities", 6),
            "actions": [self.words(2)],
            "visible_text": self.claims(frames, "visible_text", 3),
            "state_changes": None,
            "named_entities": [self.words(2).title()],
        }

    def scene(self, events: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            "scene_summary": self.sentence(60),
            "main_setting": self.words(3),
            "key_entities": self.claims(events, "entities", 8),
            "topic_keywords": self.words(5).split(),
            "visible_text": self.claims(events, "visible_text", 4),
        }


def write_store(root: Path, videos: int, shape: tuple[int, int, int] = (4, 8, 30)) -> list[str]:
    """`shape` is the children of a video, a scene and an event: by default 996 nodes."""
    writer, names = _Writer(0), [f"v_{number:04}-x" for number in range(videos)]
    Image.linear_gradient("L").resize((96, 54)).save(jpeg := io.BytesIO(), "JPEG")
    questions = root / "store/questions/benchmarks/Video-MME"
    for folder in (questions, root / "data/subtitles"):
        folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (frames := root / "store/videos" / name / "frames").mkdir(parents=True)
        nodes: dict[str, Any] = {}
        _branch(writer, nodes, name, 0, 0, shape)
        duration = nodes.pop(name)["time_range"][1]
        tree = {"videoID": name, "duration_seconds": duration, "duration_category": "long"}
        (frames.parent / "tree.json").write_text(json.dumps(tree | {"nodes": nodes}))
        for id_ in (id_ for id_, node in nodes.items() if node["level"] == 3):
            (frames / f"{id_.removeprefix(name + '_')}.jpg").write_bytes(jpeg.getvalue())
        cues = [Cue(at, at + 3.9, writer.sentence(10)) for at in range(0, duration - 3, 4)]
        (root / "data/subtitles" / f"{name}.srt").write_text(srt(cues))
        asked = {"question_id": f"{name}-1", "task_type": "Counting", "answer": "B"}
        asked |= {"question": f"What is {writer.words(2)}?"}
        options = {"options": [f"{letter}. {writer.words(2)}" for letter in "ABCD"]}
        (questions / f"{name}.json").write_text(json.dumps([asked | options]))
    return names


def _branch(
    writer: _Writer, nodes: dict[str, Any], id_: str, level: int, start: int, shape: tuple[int, ...]
) -> int:
    """Adds a node and all below it, and returns where it ends."""
    children = [f"{id_}_L{level + 1}_{n:03}" for n in range(shape[level])] if level < 3 else []
    end = start if children else start + 2
    for child in children:
        end = _branch(writer, nodes, child, level + 1, end, shape)
    below = [nodes[child]["card"] for child in children]
    above = writer.scene if level == 1 else writer.event
    card = writer.frame() if level == 3 else above(below) if level else {}
    nodes[id_] = {
        "level": level,
        "time_range": [start, end],
        "card": card,
        "children_ids": children,
    }
    return end


if __name__ == "__main__":
    write_store(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 300)
