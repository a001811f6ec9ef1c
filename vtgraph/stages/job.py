"""One video as the stages read it, and what becomes of it in one run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, Self

from vtgraph.errors import LeaseLostError, MediaError
from vtgraph.progress import Activity, Reporter
from vtgraph.sources.files import Source, find_sources
from vtgraph.store.graph import Graph
from vtgraph.store.lease import REMOVED
from vtgraph.store.records import NodeRow, VideoRecord
from vtgraph.store.speakers import read_speakers
from vtgraph.store.transcripts import Transcript, labelled_cues, read_transcripts
from vtgraph.store.videos import file_stamp, intact_file, video_records
from vtgraph.times import clock
from vtgraph.tree.cards import Frozen
from vtgraph.tree.plan import PlannedNode
from vtgraph.tree.speakers import Speakers
from vtgraph.tree.speech import Cue


class Pending(Frozen):
    """A node whose Card could not be written. The next `add` tries it again."""

    id: str
    start: float
    end: float
    reason: str


@dataclass
class VideoView:
    """A video's stored state, each part read when first needed. A prediction overwrites parts."""

    graph: Graph
    id: str
    source: Source
    stamp: tuple[int, int] | None
    """The file's size and modification time when it was hashed, or None if there is no file."""
    reporter: Reporter
    is_guess: bool = False
    """True if a prediction must be quick, and so may not decode the file."""

    @classmethod
    def of_stored(cls, graph: Graph, video_id: str, reporter: Reporter) -> Self:
        """Return a video of the library, with its file if that is still in place."""
        if path := intact_file(graph, video_id):
            return cls(graph, video_id, find_sources([path])[0], file_stamp(path), reporter)
        video = cls(graph, video_id, Source(Path()), None, reporter)
        video.source = Source(Path(video.record.name))
        return video

    @property
    def name(self) -> str:
        return self.source.path.name

    @cached_property
    def record(self) -> VideoRecord:
        for record in video_records(self.graph, [self.id]):
            return record
        raise LeaseLostError(REMOVED)

    @cached_property
    def nodes(self) -> list[NodeRow]:
        """The tree's nodes in time order and then the Video, each with what made its Card."""
        return [row["node"] for row in self.read("build.provenance")]

    @cached_property
    def transcripts(self) -> list[Transcript]:
        return read_transcripts(self.graph, self.id)

    @cached_property
    def speakers(self) -> Speakers:
        return read_speakers(self.graph, self.id)

    @property
    def cues(self) -> list[Cue]:
        """Its speech, with the speakers' names."""
        return self.speakers.attributed(labelled_cues(self.transcripts))

    @property
    def outline(self) -> list[PlannedNode]:
        """The tree's nodes with only their places."""
        places = ([node.get(name) for name in PlannedNode._fields] for node in self.nodes[:-1])
        return list(map(PlannedNode._make, places))

    def read(self, query: str, /, **parameters: Any) -> list[Any]:
        """Return the rows of a named query about this video."""
        return self.graph.run(query, video_id=self.id, **parameters)

    def forget(self, *, keep_record: bool = False) -> None:
        """Drop what has been read, so that it is read afresh."""
        for part in ("nodes", "transcripts", "speakers", *["record"] * (not keep_record)):
            vars(self).pop(part, None)

    def report(self, activity: Activity, done: float = 0, total: float = 0) -> None:
        """Report progress on this video. It raises if the run has been cancelled."""
        self.reporter(activity, self.name, done, total)

    def batches[T](
        self, activity: Activity, items: Sequence[T], size: int
    ) -> Iterator[Sequence[T]]:
        """Yield the items a few at a time, and report progress in between."""
        for number, batch in enumerate(batched(items, size)):
            self.report(activity, number * size, len(items))
            yield batch
        if items:
            self.report(activity, len(items), len(items))


@dataclass
class Job(VideoView):
    """A video that a run is working on."""

    is_new: bool = False
    changed: bool = False
    has_grown: bool = False
    """True if the file grew after it was hashed."""
    error: str | None = None
    is_finished: bool = False
    """True once it has been through every stage."""
    pending: list[Pending] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    written: set[str] = field(default_factory=set)
    """The ids of the nodes that this run has given a Card."""
    lost_frames: set[str] = field(default_factory=set)
    """The keys of the JPEGs that are gone, with no file to take them from."""

    @property
    def problem(self) -> str | None:
        """The error that stopped it, or else the first few Cards that could not be written."""
        pending = sorted(self.pending, key=lambda node: (node.start, node.end))
        named = [f"{clock(node.start)}-{clock(node.end)} ({node.reason})" for node in pending[:5]]
        more = f" and {len(pending) - 5} more" if pending[5:] else ""
        unwritten = f"These have no new Card yet: {'; '.join(named)}{more}. Run it again to retry."
        return self.error or (unwritten if pending else None)

    def check_unchanged(self) -> None:
        """Raise unless the file is still the one that was hashed. Call it before each write."""
        if (stamp := file_stamp(self.source.path)) != self.stamp:
            self.has_grown = self.stamp is not None and stamp[0] > self.stamp[0]
            raise MediaError(f"{self.name} changed while it was read. Add it once it is complete.")
