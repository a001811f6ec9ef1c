"""How speech is stored: cues in Transcripts, and the passages and shares derived from them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import mode

from vtgraph.store.graph import Query, Row, Step
from vtgraph.store.lease import Lease
from vtgraph.text import language_of
from vtgraph.tree.ids import node_id
from vtgraph.tree.plan import PlannedNode
from vtgraph.tree.speech import Cue, coverage, passages, sentences, share_out, timed_parts


def transcripts(lease: Lease) -> list[Row]:
    return [row["transcript"] for row in lease.read("speech.transcripts")]


def cues_of(transcript: Row) -> list[Cue]:
    return list(
        map(Cue, transcript["starts"], transcript["ends"], transcript["texts"], strict=False)
    )


def stored_cues(lease: Lease) -> list[Cue]:
    cues = (cue for transcript in transcripts(lease) for cue in cues_of(transcript))
    return sorted(cues, key=lambda cue: cue.start)


def add_transcript(
    video_id: str,
    source: str,
    start: float,
    end: float,
    cues: Sequence[Cue],
    language: str | None = None,
) -> Step:
    transcript = {
        "id": node_id(video_id, source, start),
        "source": source,
        "start": float(start),
        "end": end,
        "language": language,
        "starts": [float(cue.start) for cue in cues],
        "ends": [float(cue.end) for cue in cues],
        "texts": [cue.text for cue in cues],
    }
    return "speech.add_transcript", {"transcript": transcript}


def new_subtitles(
    video_id: str, duration: float, source: str, cues: Sequence[Cue]
) -> tuple[Row, list[Step]]:
    """The Video's properties and the steps by which these cues replace all its speech."""
    share, longest_gap = coverage(cues, duration) if cues else (None, None)
    steps: list[Step] = [("speech.drop_transcripts", {"only_recognised": False})]
    steps += [add_transcript(video_id, source, 0, duration, cues)] if cues else []
    covered = {"subtitle_coverage": share, "longest_subtitle_gap": longest_gap}
    return covered | {"recogniser_inputs": None}, steps


def speech_properties(spoken: Sequence[Row], cues: Sequence[Cue]) -> Row:
    """`spoken` are the Transcripts that have words."""
    heard = [transcript["language"] for transcript in spoken if "language" in transcript]
    return {
        "speech_sources": sorted({transcript["source"] for transcript in spoken}),
        "language": mode(heard) if heard else language_of(" ".join(cue.text for cue in cues)),
    }


def passage_rows(video_id: str, duration: float, cues: Sequence[Cue]) -> list[Row]:
    said = sentences(cues)
    return [
        {
            "id": node_id(video_id, "P", passage.start, passage.end),
            **passage._asdict(),
            **timed_parts(passage, said),
        }
        for passage in passages(said, duration)
    ]


def set_passages(said: Sequence[Row]) -> Step:
    return "speech.set_passages", {"passages": said, "ids": [row["id"] for row in said]}


def attach(nodes: Sequence[PlannedNode], cues: Sequence[Cue], said: Sequence[Row]) -> list[Step]:
    """Give events and frames their speech, and tie the passages in `said` to their events."""
    rows = [{"id": id_, "speech": speech} for id_, speech in shares(nodes, cues).items()]
    return [("speech.share_out", {"rows": rows}), link_passages(nodes, said)]


def shares(nodes: Sequence[PlannedNode], cues: Sequence[Cue]) -> dict[str, str]:
    events, frames = _in_order(nodes, 2), _in_order(nodes, 3)
    borders = [event.start for event in events[1:]]
    midpoints = [(a + b) / 2 for a, b in pairwise(frame.timestamp or 0 for frame in frames)]
    return {
        node.id: speech
        for level, cuts in ((events, borders), (frames, midpoints))
        for node, speech in zip(level, share_out(cues, cuts), strict=False)
    }


def link_passages(nodes: Sequence[PlannedNode], said: Sequence[Row]) -> Query:
    events = _in_order(nodes, 2)
    borders, links = [event.start for event in events[1:]], []
    for passage in said:
        first = bisect_right(borders, passage["start"])
        last = max(first, bisect_left(borders, passage["end"]))
        links += [[passage["id"], event.id] for event in events[first : last + 1]]
    return "speech.link_passages", {"links": links}


def _in_order(nodes: Sequence[PlannedNode], level: int) -> list[PlannedNode]:
    found = (node for node in nodes if node.level == level)
    return sorted(found, key=lambda node: node.start if node.timestamp is None else node.timestamp)
