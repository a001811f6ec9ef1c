"""One video on its way through `add`, and what became of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vtgraph.errors import CallError, LeaseLostError, MediaError, NotFoundError
from vtgraph.media.sources import Source
from vtgraph.store.graph import Row
from vtgraph.store.videos import file_stamp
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


@dataclass
class Job:
    source: Source
    video_id: str
    stamp: tuple[int, int]
    """The file's size and modification time when it was hashed."""
    is_new: bool = False
    changed: bool = False
    error: str | None = None
    passes_done: int = 0
    with_crew: bool = False
    """Its last pass has been handed over, and has not ended."""
    pending: list[Pending] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    video: Row = field(default_factory=dict)
    """The stored video, read afresh before each pass."""

    @property
    def name(self) -> str:
        return self.source.path.name

    def check_unchanged(self) -> None:
        """What is read from the file may be stored only if it is still the file that was hashed."""
        if file_stamp(self.source.path) != self.stamp:
            raise MediaError(f"{self.name} changed while it was read. Add it once it is complete.")


def explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return str(error)
