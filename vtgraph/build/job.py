"""One video on its way through `add`, and the tools that every pass works with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from vtgraph.errors import MediaError
from vtgraph.media.sources import Source
from vtgraph.models import hub
from vtgraph.models.roles import ImageEmbedder, QueryEmbedder, TextEmbedder
from vtgraph.models.shelf import Shelf
from vtgraph.progress import Reporter, Stage
from vtgraph.settings import Settings
from vtgraph.store import schema
from vtgraph.store.frames import FrameStore
from vtgraph.store.graph import Graph, Row
from vtgraph.tree.cards import Frozen
from vtgraph.tree.nodes import Video

T = TypeVar("T")
Embedder = TypeVar("Embedder", bound=QueryEmbedder)
Until = Literal["speech", "frames", "captions"]
AddState = Literal["added", "updated", "unchanged", "failed", "cancelled"]


class AddResult(Frozen):
    """What became of one file."""

    path: Path
    id: str | None = None
    state: AddState
    error: str | None = None
    notes: tuple[str, ...] = ()
    video: Video | None = None


@dataclass(frozen=True)
class Request:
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


def file_stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def space_model_name(
    space: schema.Space, settings: Settings, recorded: dict[schema.Space, schema.SpaceModel]
) -> str:
    """The model that the user named, else the library's, else the default."""
    named = settings.text_model if space == "text" else settings.image_model
    default = hub.TEXT_MODEL if space == "text" else hub.IMAGE_MODEL
    return hub.absolute_name(named or (recorded[space].name if space in recorded else default))


@dataclass
class Workshop:
    graph: Graph
    frames: FrameStore
    shelf: Shelf
    settings: Settings
    request: Request
    report: Reporter
    schema_lock: Path

    @cached_property
    def text_embedder(self) -> TextEmbedder:
        return self._claimed("text", self.shelf.text(self._model_name("text"), self.report))

    @cached_property
    def image_embedder(self) -> ImageEmbedder:
        return self._claimed("image", self.shelf.image(self._model_name("image"), self.report))

    def batches(self, stage: Stage, job: Job, items: Sequence[T], size: int) -> Iterator[list[T]]:
        """The items a few at a time, with progress reported in between."""
        for start in range(0, len(items), size):
            self.report(stage, job.name, start, len(items))
            yield list(items[start : start + size])
        if items:
            self.report(stage, job.name, len(items), len(items))

    def _model_name(self, space: schema.Space) -> str:
        return space_model_name(space, self.settings, schema.space_models(self.graph))

    def _claimed(self, space: schema.Space, embedder: Embedder) -> Embedder:
        model = schema.SpaceModel(embedder.name, embedder.embed_query(schema.PROBE_TEXT))
        schema.claim_space(self.graph, space, model, self.schema_lock)
        return embedder
