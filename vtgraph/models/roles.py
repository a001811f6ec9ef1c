"""What vtgraph asks of a model. All vectors have unit length."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from vtgraph.tree.nodes import Matrix
from vtgraph.tree.speech import Cue


class QueryEmbedder(Protocol):
    name: str

    def embed_query(self, text: str) -> Matrix: ...


class TextEmbedder(QueryEmbedder, Protocol):
    def embed_texts(self, texts: Sequence[str]) -> Matrix: ...


class ImageEmbedder(QueryEmbedder, Protocol):
    def embed_images(self, images: Sequence[Image]) -> Matrix: ...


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
        """`samples` is a few minutes of mono sound at 16 kHz."""


@dataclass(frozen=True)
class Models:
    """Objects to use in place of the models that the settings name."""

    text: TextEmbedder | None = None
    image: ImageEmbedder | None = None
    captioner: Captioner | None = None
    reader: TextReader | None = None
    transcriber: Transcriber | None = None
