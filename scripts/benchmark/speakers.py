"""Speakers by voice, scored on labelled turns, and timed beside Whisper.

BENCHMARK_SPEAKER_MODEL names the voice model, if it is not the default.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from scipy.optimize import linear_sum_assignment

from scripts.benchmark.bench import Bench, say, seconds
from vtgraph.media import audio
from vtgraph.models.local import hub
from vtgraph.models.local.voices import VoiceFinder
from vtgraph.models.local.whisper import Whisper
from vtgraph.progress import Reporter
from vtgraph.tree.speakers import Timeline, Turn, talk_time
from vtgraph.tree.voices import Voice, voice_turns


def run(bench: Bench) -> None:
    model = VoiceFinder(os.environ.get("BENCHMARK_SPEAKER_MODEL", hub.VOICE_MODEL), Reporter())
    folder = bench.data / "labelled" / "speakers"
    for name, labelled in read_turns(folder).items():
        found = voice_turns(voices_of(model, folder / name))
        people = f"{len(talk_time(found))} of {len(talk_time(labelled))} people"
        say(f"{name}: {people}, {share_right(found, labelled):.1%} of the time right")
    for file in (bench.lecture, *sorted((bench.data / "long").glob("*.mp4"))):
        say(f"{file.name}: {talk_time(voice_turns(voices_of(model, file)))}")
    whisper, windows = (
        Whisper(hub.whisper_name(hub.WHISPER), "cpu"),
        [*audio.windows(bench.lecture)],
    )
    whisper.transcribe(windows[0].samples[:160_000], None, None)  # which loads it
    ours = seconds(lambda: voice_turns(voices_of(model, bench.lecture)))
    theirs = seconds(lambda: [whisper.transcribe(each.samples, None, None) for each in windows])
    say(f"{bench.lecture.name}: voices {ours:.1f} s, Whisper {theirs:.1f} s")


def read_turns(folder: Path) -> dict[str, list[Turn]]:
    turns: dict[str, list[Turn]] = {}
    for row in map(json.loads, (folder / "turns.jsonl").read_text("utf-8").splitlines()):
        turns.setdefault(row["video"], []).append(Turn(row["start"], row["end"], row["speaker"]))
    return turns


def voices_of(model: VoiceFinder, file: Path) -> list[Voice]:
    return [
        Voice(window.start + start, window.start + end, vector)
        for window in audio.windows(file)
        for start, end, vector in model.voices(window.samples)
    ]


def share_right(found: Sequence[Turn], labelled: Sequence[Turn]) -> float:
    """Return the share of the found time that is the right person's, under the best naming."""
    timeline, people = Timeline(labelled), list(talk_time(labelled))
    table = [
        [
            sum(timeline.overlaps(t.start, t.end)[person] for t in found if t.speaker == name)
            for person in people
        ]
        for name in talk_time(found)
    ]
    rows, columns = linear_sum_assignment(table, maximize=True)
    right: float = sum(table[row][column] for row, column in zip(rows, columns, strict=True))
    return right / sum(talk_time(found).values())
