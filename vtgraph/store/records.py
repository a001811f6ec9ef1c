"""The shapes in which videos and tree nodes are read from the graph."""

from typing import Any, TypedDict

from vtgraph.text import as_line, shorten
from vtgraph.tree.chapters import Chapter
from vtgraph.tree.nodes import Video

Inputs = dict[str, Any]
"""The files and settings from which a video's subtitles, or its transcription, were made."""


class VideoRecord(Video):
    """A video with what the stages record about it."""

    has_audio: bool = False
    speech_ready: bool = False
    subtitle_inputs: Inputs | None = None
    recogniser_inputs: Inputs | None = None
    recogniser_done: bool = False
    draft_inputs: Inputs | None = None
    """Those of a transcription that has heard some words and was then interrupted."""
    voice_inputs: Inputs | None = None
    """The model and the count with which its voices were told apart."""
    metadata_inputs: Inputs | None = None
    cuts: tuple[float, ...] = ()
    stated_language: str | None = None
    chapter_starts: tuple[float, ...] = ()
    chapter_titles: tuple[str, ...] = ()
    awaiting: int = 0
    """How many of its texts have no current vector."""

    @property
    def chapters(self) -> list[Chapter]:
        """The publisher's chapters."""
        return list(map(Chapter, self.chapter_starts, self.chapter_titles, strict=True))

    @property
    def about(self) -> str:
        """Its title, its author and the start of its description, as context for a model."""
        parts = (self.title, self.author, shorten(as_line(self.description), 300))
        return " — ".join(filter(None, parts))

    @property
    def keeps_every_frame(self) -> bool:
        """True for `--detail full`, in which look-alike frames share no image or caption."""
        return not self.plan or self.plan.sensitivity is None


class NodeRow(TypedDict, total=False):
    """A tree node's properties, or a Video's. Each query gives those that its callers need."""

    id: str
    level: int
    start: float
    end: float
    duration: float
    timestamp: float
    frame: str
    speech: str
    summary: str
    text: str
    entities: list[str]
    ocr_text: list[str]
    dominant_colors: list[str]
    image_embedding: Any
    written: str
    leaf: bool
    stale: bool
    unverified: bool
    card_model: str
    card_prompt: int
    card_language: str
    card_inputs: list[str]
    title: str
    stated_title: str
    kind: str
    has_unread_text: bool
    ocr_script: str
    summarised_by: str
    concepts: str
    mentions_model: str
    gleanings: int
    gleaned_out: bool
    # Derived by the query:
    parent_id: str
    has_frames: bool
    has_speech: bool
    has_image_vector: bool
    has_sound_vector: bool
