"""Models by role, each loaded on first use and then kept."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from vtgraph.models import hub
from vtgraph.models.caption import LocalCaptioner
from vtgraph.models.image import DualEncoder
from vtgraph.models.ocr import ScreenReader
from vtgraph.models.roles import (
    Captioner,
    ImageEmbedder,
    Models,
    QueryEmbedder,
    TextEmbedder,
    TextReader,
    Transcriber,
)
from vtgraph.models.text import SentenceEmbedder
from vtgraph.models.whisper import Whisper
from vtgraph.progress import Reporter

T = TypeVar("T")


class Shelf:
    def __init__(self, given: Models, device: str) -> None:
        self.given = given
        self._device = device
        self._loaded: dict[tuple[str, str], Any] = {}
        self._lock = Lock()

    def text(self, name: str, report: Reporter) -> TextEmbedder:
        return self.given.text or self._from_hub("text", name, SentenceEmbedder, report)

    def image(self, name: str, report: Reporter) -> ImageEmbedder:
        return self.given.image or self._from_hub("image", name, DualEncoder, report)

    def captioner(self, name: str, report: Reporter) -> Captioner:
        return self.given.captioner or self._from_hub("caption", name, LocalCaptioner, report)

    def reader(self) -> TextReader:
        return self.given.reader or self._once("reader", "", ScreenReader)

    def transcriber(self, name: str, report: Reporter) -> Transcriber:
        return self.given.transcriber or self._once(
            "speech", name, lambda: Whisper(name, self._device, report)
        )

    def at_hand(self, space: str, name: str) -> QueryEmbedder | None:
        """The embedder of a vector space, if this process already has it."""
        given = self.given.text if space == "text" else self.given.image
        return given or self._loaded.get((space, name))

    def clear(self) -> None:
        self._loaded.clear()

    def _from_hub(
        self, role: str, name: str, load: Callable[[str, Path, str], T], report: Reporter
    ) -> T:
        return self._once(role, name, lambda: load(name, hub.fetch(name, report), self._device))

    def _once(self, role: str, name: str, load: Callable[[], T]) -> T:
        if (role, name) not in self._loaded:
            with self._lock:
                if (role, name) not in self._loaded:
                    self._loaded[role, name] = load()
        model: T = self._loaded[role, name]
        return model
