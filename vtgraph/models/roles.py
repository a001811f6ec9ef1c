"""What vtgraph asks of a model. All vectors have unit length."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from PIL.Image import open as open_image

from vtgraph.errors import CallError
from vtgraph.text import token_count
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.speech import Cue
from vtgraph.tree.usage import Usage

SOUND_RATE = 48_000
_PIXELS_PER_TOKEN = 780


def image_tokens(width: int, height: int) -> int:
    """Return about how many tokens most servers count for an image."""
    return max(85, width * height // _PIXELS_PER_TOKEN)


class TooManyImages(CallError):
    """The request was not answered, since the model takes at most `limit` images in a call."""

    def __init__(self, model: str, limit: int) -> None:
        super().__init__(f"{model} takes at most {limit} images in a call.")
        self.limit = limit


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """A JSON object, as text."""


@dataclass(frozen=True)
class ChatReply:
    text: str
    truncated: bool = False
    refused: bool = False
    tool_calls: Sequence[ToolCall] = ()
    reasoning: Mapping[str, Any] = field(default_factory=dict)
    """The fields in which the server sent its reasoning. It wants them back in later turns."""
    signatures: Mapping[str, Any] = field(default_factory=dict)
    """Each tool call's `extra_content`, by the call's id. Gemini wants that back too."""


class ToolTurn(NamedTuple):
    reply: ChatReply
    results: Sequence[str]
    """One for each of the reply's tool calls."""


@dataclass(frozen=True)
class ChatRequest:
    system: str
    parts: Sequence[str | bytes]
    """The user's message: texts, and images as JPEG."""
    schema: dict[str, Any] | None
    """The JSON Schema that the reply should follow, which `system` also puts in words."""
    max_tokens: int
    on_text: Callable[[str], object] | None = None
    """May be given the reply's text piece by piece, as it is written."""
    tools: Sequence[dict[str, Any]] = ()
    """The tools that the model may call, in OpenAI's form."""
    turns: Sequence[ToolTurn] = ()
    """The tool calls since the user's message."""
    last_word: str | None = None
    """A last message from the user, after which the model may call no more tools."""
    fields: Sequence[tuple[str, int]] = ()
    """The text before each field of the reply, and its most tokens. A local model is held to these.
    A field ends with its line, or at the first character of the text before the next."""

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    def at_most(self) -> Usage:
        """Return the most that the request is expected to use."""
        sizes = [open_image(BytesIO(part)).size for part in self.parts if isinstance(part, bytes)]
        rest = [str(tool) for tool in self.tools] + [self.last_word or ""]
        for reply, results in self.turns:
            rest += [
                reply.text,
                *map(str, [*reply.tool_calls, *reply.reasoning.values()]),
                *results,
            ]
        tokens = token_count("".join([self.system, self.text, *rest]))
        tokens += sum(image_tokens(*size) for size in sizes)
        return Usage(calls=1, images=len(sizes), input_tokens=tokens, output_tokens=self.max_tokens)


class ChatModel(Protocol):
    name: str

    def chat(self, request: ChatRequest) -> ChatReply: ...


class QueryEmbedder(Protocol):
    name: str

    def embed_query(self, text: str) -> Matrix: ...


class TextEmbedder(QueryEmbedder, Protocol):
    def embed_texts(self, texts: Sequence[str]) -> Matrix: ...


class ImageEmbedder(QueryEmbedder, Protocol):
    def embed_images(self, images: Sequence[Image]) -> Matrix: ...


class SoundEmbedder(QueryEmbedder, Protocol):
    def embed_sound(self, samples: NDArray[np.float32]) -> Matrix:
        """Return one vector for an event's mono sound, which is sampled at `SOUND_RATE`."""


class Captioner(Protocol):
    name: str

    def caption(self, images: Sequence[Image]) -> list[str]: ...


class TextReader(Protocol):
    def read(self, image: Image) -> list[str]: ...


class Transcription(NamedTuple):
    cues: list[Cue]
    language: str | None


class Transcriber(Protocol):
    name: str

    def transcribe(
        self, samples: NDArray[np.float32], language: str | None, vocabulary: str | None
    ) -> Transcription:
        """Return what is said in a few minutes of mono sound at 16 kHz."""


class VoiceModel(Protocol):
    name: str

    def voices(self, samples: NDArray[np.float32]) -> Sequence[tuple[float, float, Any]]:
        """Return the start, end and voice vector of each few seconds in which one person speaks."""


@dataclass(frozen=True)
class Models:
    """Objects to use in place of the models that the settings name. Any method may be async."""

    text: TextEmbedder | None = None
    image: ImageEmbedder | None = None
    captioner: Captioner | None = None
    reader: TextReader | None = None
    transcriber: Transcriber | None = None
    vlm: ChatModel | None = None
    llm: ChatModel | None = None
    answer: ChatModel | None = None
    sound: SoundEmbedder | None = None
    local_llm: ChatModel | None = None
    voices: VoiceModel | None = None
