"""Which model plays each role, and loading it.

A role goes to the user's own object, else to the hosted or the local model that a setting names,
else to the model that the library remembers, else to the default.
"""

import logging
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from threading import RLock
from typing import TYPE_CHECKING, Any, NamedTuple

from vtgraph.memory import release_memory
from vtgraph.models.hosted import endpoints
from vtgraph.models.local import hub, language_files, voices
from vtgraph.models.local.caption import LocalCaptioner
from vtgraph.models.local.image import DualEncoder
from vtgraph.models.local.language import LocalChat
from vtgraph.models.local.ocr import ScreenReader
from vtgraph.models.local.runtime import LocalModel
from vtgraph.models.local.sound import Clap
from vtgraph.models.local.text import SentenceEmbedder
from vtgraph.models.local.whisper import Whisper
from vtgraph.models.meter import priced
from vtgraph.models.own import OwnChat, OwnModel
from vtgraph.models.rate_limit import RateLimiter
from vtgraph.models.roles import ChatModel, Models
from vtgraph.progress import Reporter
from vtgraph.settings import Settings
from vtgraph.tree.usage import ModelName, Usage

if TYPE_CHECKING:
    from vtgraph.models.hosted.connection import Connection

LoadLocal = Callable[[str, str, Reporter], Any]
"""Returns a local model, given its name, the device setting, and where to report a download."""
logger = logging.getLogger(__name__)


class Role(NamedTuple):
    """The ways in which one role can be filled, apart from the user's own object."""

    local: LoadLocal | None = None
    setting: str | None = None
    """The setting that names a local model."""
    default: str | None = None
    full_name: Callable[[str], str] = hub.absolute_name
    hosted: str | None = None
    """The adapter in `models/hosted`, as module:Class. It is imported when first used."""
    endpoint: endpoints.Role | None = None
    """The prefix of the settings that name a hosted model."""
    falls_back_to: tuple[str, ...] = ()
    """The roles whose model is taken, the first that has one, if the user names none for this."""
    unless: str | None = None
    """The role that does this one's work too, if it has a model."""
    chats: bool = False
    is_downloaded: Callable[[str], object] = hub.cached


def _from_hub(kind: Callable[[str, Path, str], LocalModel]) -> LoadLocal:
    return lambda name, device, report: kind(name, hub.fetch(name, report), device)


_CHAT = "chat:HostedChat"
ROLES = {
    "text": Role(
        _from_hub(SentenceEmbedder),
        "text_model",
        hub.TEXT_MODEL,
        hosted="embeddings:HostedEmbedder",
        endpoint="embedding",
    ),
    "image": Role(_from_hub(DualEncoder), "image_model", hub.IMAGE_MODEL),
    "sound": Role(_from_hub(Clap), "sound_model"),
    "captioner": Role(_from_hub(LocalCaptioner), "caption_model", hub.CAPTION_MODEL),
    "reader": Role(
        lambda name, *_: ScreenReader(name.partition("/")[2] or None), default="RapidOCR"
    ),
    "transcriber": Role(
        lambda name, device, _: Whisper(name, device),
        "whisper",
        hub.WHISPER,
        hub.whisper_name,
        hosted="speech:HostedTranscriber",
        endpoint="transcription",
    ),
    "voices": Role(
        lambda name, _, report: voices.VoiceFinder(name, report),
        "speaker_model",
        hub.VOICE_MODEL,
        is_downloaded=voices.is_ready,
    ),
    "vlm": Role(hosted=_CHAT, endpoint="vlm", chats=True),
    "llm": Role(hosted=_CHAT, endpoint="llm", falls_back_to=("vlm",), chats=True),
    "local_llm": Role(
        LocalChat,
        "local_llm",
        hub.LANGUAGE_MODEL,
        unless="llm",
        chats=True,
        is_downloaded=language_files.is_ready,
    ),
    "answer": Role(hosted=_CHAT, endpoint="answer", falls_back_to=("llm", "local_llm"), chats=True),
}


@dataclass(frozen=True)
class Choice:
    """The model that is chosen for a role. Choosing loads nothing and needs no key."""

    role: str
    name: str
    url: str | None = None
    is_named: bool = False
    """True if the user named it. Only then does it replace another model's work."""
    is_hosted: bool = False
    """True if its calls count as usage, and against a budget."""
    is_own: bool = False
    prices: endpoints.Prices | None = None

    @property
    def is_local(self) -> bool:
        """True if vtgraph itself downloads and runs it."""
        return not (self.url or self.is_own)

    @property
    def must_download(self) -> bool:
        return self.is_local and not ROLES[self.role].is_downloaded(self.name)

    def billed(self, usage: Usage) -> Usage:
        """Return the usage with its price, or none at all if the model is not hosted."""
        return priced(usage, self.prices) if self.is_hosted else Usage()


class Registry:
    """The models of one process. Each is loaded on first use, and then kept."""

    def __init__(self, own: Models, device: str) -> None:
        self.own, self._device = own, device
        self._loaded: dict[Hashable, Any] = {}
        self._builds: set[object] = set()
        self._lock = RLock()

    def choose_all(
        self, settings: Settings, remembered: Mapping[Any, ModelName]
    ) -> dict[str, Choice]:
        """Return the model of each role that has one. `remembered` has the library's embedders."""
        chosen = {role: self.choose(role, settings, remembered.get(role)) for role in ROLES}
        return {role: choice for role, choice in chosen.items() if choice}

    def choose(
        self, role: str, settings: Settings, remembered: ModelName | None = None
    ) -> Choice | None:
        """Return the role's model, or None if it has none or is switched off."""
        entry = ROLES[role]
        name = entry.setting and getattr(settings, entry.setting)
        prices = entry.endpoint and endpoints.prices(settings, entry.endpoint)
        hosted = endpoints.named_model(settings, entry.endpoint) if entry.endpoint else None
        is_off = "off" in (name, hosted and hosted.name.lower())
        if is_off or (entry.unless and self.choose(entry.unless, settings)):
            return None
        if (own := getattr(self.own, role, None)) is not None:
            is_hosted = entry.hosted == _CHAT and getattr(own, "hosted", True)
            return Choice(role, OwnModel(own).name, None, True, is_hosted, True, prices)
        if hosted:
            return Choice(role, *hosted, is_named=True, is_hosted=True, prices=prices)
        if name:
            return Choice(role, entry.full_name(name), is_named=True)
        if remembered:
            return Choice(role, *remembered, is_hosted=bool(remembered.url), prices=prices)
        if entry.default:
            return Choice(role, entry.full_name(entry.default))
        return next(filter(None, (self.choose(r, settings) for r in entry.falls_back_to)), None)

    def get(self, role: str, settings: Settings, report: Reporter | None = None) -> Any:
        """Return the role's model, loaded, or None if it has none."""
        choice = self.choose(role, settings)
        return choice and self.load(choice, settings, report)

    def chat(self, role: str, settings: Settings) -> ChatModel | None:
        """Return the language model of `vlm`, `llm` or `answer`, if there is one."""
        model: ChatModel | None = self.get(role, settings)
        return model

    def embedder(self, space: str, model: ModelName, settings: Settings) -> Any:
        """Return the model that made a vector space, or the user's own object for that space."""
        is_own = getattr(self.own, space) is not None
        return self.load(Choice(space, *model, is_own=is_own), settings)

    def load(self, choice: Choice, settings: Settings, report: Reporter | None = None) -> Any:
        """Return the chosen model, ready to be called."""
        entry, report = ROLES[choice.role], report or Reporter()
        if choice.is_own:
            own = OwnModel(getattr(self.own, choice.role))
            if not entry.chats:
                return own
            return OwnChat(own, self._limiter(choice, settings), choice.prices)
        if choice.url:
            connection = self._connection(choice, settings)
            adapter = resolve_name(f"vtgraph.models.hosted.{entry.hosted}")
            return self._once(connection, lambda: adapter(connection))

        def load_local() -> Any:
            assert entry.local
            started, model = time.perf_counter(), entry.local(choice.name, self._device, report)
            logger.info("Loaded %s in %.2f s", choice.name, time.perf_counter() - started)
            return model

        model = self._once((choice.role, choice.name), load_local)
        model.report_to(report)
        return model

    def check_servers(self, chosen: Mapping[str, Choice], settings: Settings) -> None:
        """Raise now if a named model for indexing cannot be reached, or refuses the key."""
        for choice in dict.fromkeys(chosen[role] for role in chosen if role != "answer"):
            if choice.url and choice.is_named:
                self._connection(choice, settings).check()

    def idle_embedder(self, space: str, name: str) -> Any:
        """Return a space's embedder if this process has it and no build is using it."""
        if (own := getattr(self.own, space)) is not None:
            return OwnModel(own)
        return None if self._builds else self._loaded.get((space, name))

    @contextmanager
    def building(self) -> Iterator[None]:
        """Mark the models as busy, so that queries use the keeper's and never wait for a batch."""
        self._builds.add(build := object())
        try:
            yield
        finally:
            self._builds.remove(build)
            for model in list(self._loaded.values()) if not self._builds else ():
                if isinstance(model, LocalModel):  # it is kept, but its caller has gone
                    model.report_to(Reporter())

    def unload(self, *roles: str) -> None:
        """Drop these roles' local models, and give their memory back."""
        with self._lock:
            for key in [k for k in self._loaded if isinstance(k, tuple) and k[0] in roles]:
                del self._loaded[key]
        release_memory()

    def clear(self) -> None:
        self._loaded.clear()

    def _connection(self, choice: Choice, settings: Settings) -> Connection:
        from vtgraph.models.hosted.connection import Connection

        role = ROLES[choice.role].endpoint
        assert role and choice.url
        server = endpoints.endpoint_at(settings, role, choice.name, choice.url)
        limiter, prices = self._limiter(choice, settings), endpoints.prices(settings, role)
        parts = (server, limiter, prices, settings.timeout, settings.max_tokens)
        return self._once(parts, lambda: Connection(*parts))

    def _limiter(self, choice: Choice, settings: Settings) -> RateLimiter:
        """Roles that one server's model plays share its limit, and so do the user's own objects."""
        server = (choice.url, choice.name) if choice.url else None
        is_metered, most = bool(choice.url) or choice.is_hosted, settings.concurrency
        return self._once((server, most, is_metered), lambda: RateLimiter(most, is_metered))

    def _once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._loaded:
            with self._lock:
                if key not in self._loaded:
                    self._loaded[key] = make()
        made: T = self._loaded[key]
        return made
