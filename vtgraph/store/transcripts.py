"""How speech is stored: cues in Transcripts, and the passages derived from them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

from vtgraph.keywords import searchable
from vtgraph.store.graph import Graph, Query, Row, Step
from vtgraph.text import language_of
from vtgraph.tree.ids import node_id
from vtgraph.tree.labels import labelled
from vtgraph.tree.plan import PlannedNode
from vtgraph.tree.speech import Cue, coverage, passages, sentence_times, sentences, split_speech

RECOGNISED, DRAFT = "recognised", "draft"


class Transcript(NamedTuple):
    """The cues of a subtitle file, or of a few minutes of transcription."""

    source: str
    start: float
    end: float
    cues: Sequence[Cue]
    language: str | None = None
    inputs: str | None = None
    """For a draft, the model and hints that made it, as JSON."""
    gaps: str | None = None
    """For a draft, a hash of the spans that the subtitles left to it."""

    def step(self, video_id: str) -> Step:
        """Return the step that stores it."""
        row = self._asdict() | {"id": node_id(video_id, self.source, self.start)}
        del row["cues"]
        row |= {
            "start": float(self.start),
            "starts": [float(cue.start) for cue in self.cues],
            "ends": [float(cue.end) for cue in self.cues],
            "texts": [cue.text for cue in self.cues],
            "speakers": speakers if any(speakers := [cue.speaker for cue in self.cues]) else None,
        }
        return "speech.add_transcript", {"transcript": row}


def read_transcripts(graph: Graph, video_id: str, *, drafts: bool = False) -> list[Transcript]:
    """Return the video's Transcripts, or only those of a transcription that is not finished."""
    rows = graph.run("speech.transcripts", video_id=video_id, drafts=drafts)
    return [Transcript(**row | {"cues": list(map(Cue._make, row["cues"]))}) for row in rows]


def all_cues(transcripts: Iterable[Transcript]) -> list[Cue]:
    """Return their cues in time order."""
    return sorted((cue for each in transcripts for cue in each.cues), key=lambda cue: cue.start)


def labelled_cues(transcripts: Iterable[Transcript]) -> list[Cue]:
    """Return their cues in time order, with the subtitles' labels as speakers."""
    return all_cues(
        each if each.source == RECOGNISED else each._replace(cues=labelled(each.cues))
        for each in transcripts
    )


def replace_speech(video_id: str, duration: float, transcripts: Sequence[Transcript]) -> list[Step]:
    """Return the steps that make these the video's Transcripts. Drafts stay."""
    subtitles = all_cues(each for each in transcripts if each.source != RECOGNISED)
    share, longest_gap = coverage(subtitles, duration) if subtitles else (None, None)
    spoken = [each for each in transcripts if each.cues]
    heard = [each.language for each in spoken if each.language]
    words = " ".join(cue.text for cue in all_cues(spoken))
    properties = {
        "speech_ready": True,
        "subtitle_coverage": share,
        "longest_subtitle_gap": longest_gap,
        "speech_sources": sorted({each.source for each in spoken}),
        "language": mode(heard) if heard else language_of(words),
    }
    return [
        ("speech.drop_transcripts", {"drafts": False}),
        *(each.step(video_id) for each in transcripts),
        ("build.set_video", {"properties": properties}),
    ]


def passage_rows(video_id: str, duration: float, cues: Sequence[Cue]) -> list[Row]:
    """Return the properties of the passages that the cues make."""
    said = sentences(cues)
    return [
        {"id": node_id(video_id, "P", each.start, each.end), **searchable(each.text)}
        | {"start": each.start, "end": each.end, **sentence_times(each, said)}
        for each in passages(said, duration)
    ]


def derive_speech(
    video_id: str, duration: float, nodes: Sequence[PlannedNode], cues: Sequence[Cue]
) -> list[Step]:
    """Return the steps that store the passages and give the tree's nodes their speech."""
    rows = passage_rows(video_id, duration, cues)
    return [set_passages(rows), share_out(nodes, cues), link_passages(nodes, rows)]


def share_out(nodes: Sequence[PlannedNode], cues: Sequence[Cue], *, is_new: bool = True) -> Query:
    """Return the step that gives the nodes their speech. If it `is_new`, Cards become stale."""
    rows = [{"id": id_, "speech": text} for id_, text in speech_by_node(nodes, cues).items()]
    return "speech.share_out", {"rows": rows, "is_new": is_new}


def set_passages(rows: Sequence[Row]) -> Step:
    return "speech.set_passages", {"passages": rows, "ids": [row["id"] for row in rows]}


def speech_by_node(nodes: Sequence[PlannedNode], cues: Sequence[Cue]) -> dict[str, str]:
    """Return what is said in each event, and nearest to each frame, by their ids."""
    events, frames = _in_order(nodes, 2), _in_order(nodes, 3)
    borders = [event.start for event in events[1:]]
    midpoints = [(a + b) / 2 for a, b in pairwise(frame.timestamp or 0 for frame in frames)]
    return {
        node.id: speech
        for level, cuts in ((events, borders), (frames, midpoints))
        for node, speech in zip(level, split_speech(cues, cuts), strict=False)
    }


def link_passages(nodes: Sequence[PlannedNode], rows: Sequence[Row]) -> Query:
    """Return the step that links each passage to the events that it overlaps."""
    events = _in_order(nodes, 2)
    borders, links = [event.start for event in events[1:]], []
    for passage in rows:
        first = bisect_right(borders, passage["start"])
        last = max(first, bisect_left(borders, passage["end"]))
        links += [[passage["id"], event.id] for event in events[first : last + 1]]
    return "speech.link_passages", {"links": links}


def _in_order(nodes: Sequence[PlannedNode], level: int) -> list[PlannedNode]:
    found = (node for node in nodes if node.level == level)
    return sorted(found, key=lambda node: node.start if node.timestamp is None else node.timestamp)
