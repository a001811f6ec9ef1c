"""The model for each role: the user's own object, else the hosted one named, else a local one.

Each is made on first use and then kept.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal

from vtgraph.models import hub
from vtgraph.models.caption import LocalCaptioner
from vtgraph.models.endpoints import Endpoint, Role, endpoint, endpoint_at, prices
from vtgraph.models.governor import Governor
from vtgraph.models.image import DualEncoder
from vtgraph.models.ocr import ScreenReader
from vtgraph.models.own import OwnChat, OwnModel
from vtgraph.models.roles import (
    Captioner,
    ChatModel,
    ImageEmbedder,
    ModelName,
    Models,
    SoundEmbedder,
    TextEmbedder,
    TextReader,
    Transcriber,
)
from vtgraph.models.runtime import LocalModel
from vtgraph.models.sound import Clap
from vtgraph.models.text import SentenceEmbedder
from vtgraph.models.whisper import Whisper
from vtgraph.progress import Reporter
from vtgraph.settings import Settings

if TYPE_CHECKING:
    from vtgraph.models.connection import Connection

ChatRole = Literal["vlm", "llm", "answer"]
_CHAT_ROLES: tuple[ChatRole, ...] = ("answer", "llm", "vlm")
"""Each stands in for the one before it."""


class Shelf:
    def __init__(self, given: Models, device: str) -> None:
        objects = {field.name: getattr(given, field.name) for field in fields(given)}
        wrapped: dict[str, Any] = {
            role: OwnModel(o) for role, o in objects.items() if o is not None
        }
        self.given = Models(**wrapped)
        self._device = device
        self._made: dict[Hashable, Any] = {}
        self._builds: set[object] = set()
        self._lock = RLock()
        self._last_report = Reporter()

    def text(self, model: ModelName, settings: Settings, report: Reporter) -> TextEmbedder:
        if model.url and not self.given.text:
            from vtgraph.models.hosted_text import HostedEmbedder

            hosted = endpoint_at(settings, "embedding", model.name, model.url)
            return HostedEmbedder(self._connection(hosted, settings))
        return self.given.text or self._from_hub("text", model.name, SentenceEmbedder, report)

    def image(self, model: ModelName, report: Reporter) -> ImageEmbedder:
        return self.given.image or self._from_hub("image", model.name, DualEncoder, report)

    def sound(self, model: ModelName, report: Reporter) -> SoundEmbedder:
        return self.given.sound or self._from_hub("sound", model.name, Clap, report)

    def embedder(self, space: str, model: ModelName, settings: Settings, report: Reporter) -> Any:
        """That of a vector space, by the space's name."""
        if space == "text":
            return self.text(model, settings, report)
        return self.image(model, report) if space == "image" else self.sound(model, report)

    def captioner(self, name: str, report: Reporter) -> Captioner:
        return self.given.captioner or self._from_hub("caption", name, LocalCaptioner, report)

    def reader(self) -> TextReader:
        """Return the OCR model, which reports to whoever last asked for another local model."""
        return self.given.reader or self._local("reader", ScreenReader, self._last_report)

    def named_transcriber(self, settings: Settings) -> Transcriber | None:
        """The user's own or a hosted one, if there is either."""
        if not self.given.transcriber and (hosted := endpoint(settings, "transcription")):
            from vtgraph.models.hosted_speech import HostedTranscriber

            connection = self._connection(hosted, settings)
            return self._once(connection, lambda: HostedTranscriber(connection))
        return self.given.transcriber

    def whisper(self, name: str, report: Reporter) -> Transcriber:
        return self._local(("speech", name), lambda: Whisper(name, self._device), report)

    def chat(self, role: ChatRole, settings: Settings) -> ChatModel | None:
        for each in _CHAT_ROLES[_CHAT_ROLES.index(role) :]:
            if own := getattr(self.given, each):
                return OwnChat(own, self._governor(None, settings), prices(settings, each))
            if hosted := endpoint(settings, each):
                from vtgraph.models.hosted_chat import HostedChat

                connection = self._connection(hosted, settings)
                make = partial(HostedChat, connection, may_raise_limit=not settings.max_tokens)
                return self._once((connection, settings.max_tokens), make)
        return None

    def check_servers(self, settings: Settings) -> None:
        """Raise now for a hosted model that cannot be reached or refuses the key."""
        own = self.given
        roles: dict[Role, object] = {"vlm": own.vlm, "llm": own.llm}
        roles |= {"embedding": own.text, "transcription": own.transcriber}
        for role, given in roles.items():
            if not given and (hosted := endpoint(settings, role)):
                self._connection(hosted, settings).check()

    def at_hand(self, space: str, name: str) -> Any:
        """The embedder of a vector space, if this process has it and no build is using it."""
        return getattr(self.given, space) or (not self._builds and self._made.get((space, name)))

    @contextmanager
    def building(self) -> Iterator[None]:
        """Meanwhile queries go to the keeper's models, and so never wait for a batch."""
        self._builds.add(build := object())
        try:
            yield
        finally:
            self._builds.remove(build)
            if not self._builds:  # the models are kept, but their caller has gone
                self._last_report = Reporter()
                for model in list(self._made.values()):
                    if isinstance(model, LocalModel):
                        model.report_to(self._last_report)

    def clear(self) -> None:
        self._made.clear()

    def _connection(self, hosted: Endpoint, settings: Settings) -> Connection:
        from vtgraph.models.connection import Connection

        governor = self._governor((hosted.url, hosted.model), settings)
        parts = (hosted, governor, prices(settings, hosted.role), settings.timeout)
        return self._once(parts, lambda: Connection(*parts))

    def _governor(self, server: Hashable, settings: Settings) -> Governor:
        key = ("governor", server, settings.concurrency)
        return self._once(key, lambda: Governor(settings.concurrency))

    def _from_hub[T: LocalModel](
        self, role: str, name: str, load: Callable[[str, Path, str], T], report: Reporter
    ) -> T:
        return self._local(
            (role, name), lambda: load(name, hub.fetch(name, report), self._device), report
        )

    def _local[T: LocalModel](self, key: Hashable, make: Callable[[], T], report: Reporter) -> T:
        model = self._once(key, make)
        model.report_to(report)
        self._last_report = report
        return model

    def _once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            with self._lock:
                if key not in self._made:
                    self._made[key] = make()
        made: T = self._made[key]
        return made
