"""One video on its way through `add`, and what became of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from vtgraph.errors import CallError, LeaseLostError, MediaError, NotFoundError
from vtgraph.media.sources import Source, find_sources
from vtgraph.store.graph import Graph, Row
from vtgraph.store.videos import file_stamp, intact_file
from vtgraph.times import clock
from vtgraph.tree.cards import Frozen
from vtgraph.tree.nodes import Video

Until = Literal["speech", "frames", "captions"]
AddState = Literal["added", "updated", "unchanged", "failed", "cancelled", "paused"]
# These fail one file. Any other error, such as a missing model, would fail every one, and stops.
FILE_ERRORS = (MediaError, CallError, LeaseLostError, NotFoundError, OSError)


class Pending(Frozen):
    """A node whose Card could not be written. The next `add` tries it again."""

    id: str
    start: float
    end: float
    reason: str


class AddResult(Frozen):
    """What became of one file."""

    path: Path
    id: str | None = None
    state: AddState
    error: str | None = None
    notes: tuple[str, ...] = ()
    pending: tuple[Pending, ...] = ()
    video: Video | None = None


@dataclass(frozen=True)
class AddRequest:
    """The arguments of one `add` that are not settings."""

    until: Until = "captions"
    subtitles: Path | None = None
    replan: bool = False
    attach_to: str | None = None
    """The id of the imported video whose file is being added."""
    replaces: bool = True
    """Whether a named model replaces other models' sound Cards. In a repair it does not."""


@dataclass
class Job:
    source: Source
    video_id: str
    stamp: tuple[int, int] | None
    """The file's size and modification time when it was hashed. None if it is not at hand."""
    is_new: bool = False
    changed: bool = False
    has_grown: bool = False
    """The file has, since it was hashed."""
    error: str | None = None
    passes_done: int = 0
    with_crew: bool = False
    """Its last pass has been handed over, and has not ended."""
    pending: list[Pending] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lost_frames: set[str] = field(default_factory=set)
    """The keys of the JPEGs that are gone, with no file to take them from."""
    video: Row = field(default_factory=dict)
    """The stored video, read afresh before each pass."""

    @classmethod
    def of_stored(cls, graph: Graph, video: Row) -> Self:
        if not (path := intact_file(graph, video["id"])):
            return cls(Source(Path(video["name"])), video["id"], None, video=video)
        return cls(find_sources([path])[0], video["id"], file_stamp(path), video=video)

    @property
    def name(self) -> str:
        return self.source.path.name

    def check_unchanged(self) -> None:
        """What is read from the file may be stored only if it is still the file that was hashed."""
        if (stamp := file_stamp(self.source.path)) != self.stamp:
            self.has_grown = self.stamp is not None and stamp[0] > self.stamp[0]
            raise MediaError(f"{self.name} changed while it was read. Add it once it is complete.")


def pending_message(pending: Sequence[Pending]) -> str:
    named = [f"{clock(node.start)}-{clock(node.end)} ({node.reason})" for node in pending[:5]]
    more = f" and {len(pending) - 5} more" if pending[5:] else ""
    return f"These have no new Card yet: {'; '.join(named)}{more}."
