"""In place of every local model, where the time or the memory of the rest is what is measured."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL.Image import Image

from vtgraph import Models
from vtgraph.models.roles import Transcription
from vtgraph.tree.speech import SAMPLE_RATE, Cue


class Light:
    name = "light"

    def embed_query(self, text: str) -> Any:
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=768)

    def embed_texts(self, texts: Sequence[str]) -> Any:
        return list(map(self.embed_query, texts))

    def embed_images(self, images: Sequence[Image]) -> Any:
        return self.embed_texts([str(image.resize((2, 2)).tobytes()) for image in images])

    def caption(self, images: Sequence[Image]) -> list[str]:
        return ["A red boat is sailing past a lighthouse in a small harbour."] * len(images)

    def read(self, image: Image) -> list[str]:
        return ["Harbour Guide", "High water 06:40"]

    def transcribe(self, samples: Any, *_: object) -> Transcription:
        starts = range(0, len(samples) // SAMPLE_RATE - 4, 4)
        said = "Then Ann Lee takes ferry number {} across the harbour."
        return Transcription([Cue(at, at + 3.5, said.format(at)) for at in starts], "en")


def light_models() -> Models:
    return Models(Light(), Light(), Light(), Light(), Light())
