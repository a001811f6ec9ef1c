"""Embeds queries with a hosted model, a model that this process has loaded, or the keeper's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL.Image import Image

from vtgraph.keeper.client import KeeperClient
from vtgraph.models.registry import Registry
from vtgraph.models.roles import TextEmbedder
from vtgraph.settings import Settings
from vtgraph.store.spaces import PROBE_TEXT, Space, SpaceModel, check_model
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.usage import ModelName


@dataclass(frozen=True)
class QueryVectors:
    models: Registry
    keeper: KeeperClient
    settings: Settings

    def checked(self, space: Space, recorded: SpaceModel, texts: Sequence[str]) -> Matrix:
        """Return the texts' vectors. Raise ModelError if another model made the space's."""
        vectors = self.of_texts(space, ModelName(recorded.name, recorded.url), [PROBE_TEXT, *texts])
        check_model(space, recorded._replace(probe=vectors[0]), recorded)
        return vectors[1:]

    def of_texts(self, space: Space, model: ModelName, texts: Sequence[str]) -> Matrix:
        if model.url:  # in one call
            return self._text_model(model).embed_texts(texts)
        if embedder := self.models.idle_embedder(space, model.name):
            return np.stack([embedder.embed_query(text) for text in texts])
        return self.keeper.embed(space, model.name, texts)

    def of_documents(self, model: ModelName, texts: Sequence[str]) -> Matrix:
        """Return vectors for texts to be stored, which some models embed unlike queries."""
        if model.url or self.models.idle_embedder("text", model.name):
            return self._text_model(model).embed_texts(texts)
        return self.keeper.embed_documents(model.name, texts)

    def of_image(self, model: ModelName, image: Image) -> Matrix:
        if embedder := self.models.idle_embedder("image", model.name):
            return np.asarray(embedder.embed_images([image])[0])
        return self.keeper.embed_image(model.name, image)

    def _text_model(self, model: ModelName) -> TextEmbedder:
        embedder: TextEmbedder = self.models.embedder("text", model, self.settings)
        return embedder


@dataclass
class WarmTextEmbedder:
    """A text embedder that borrows the keeper's model, so a small job need not load its own."""

    vectors: QueryVectors
    model: ModelName

    def __post_init__(self) -> None:
        self.name = self.model.name

    def embed_query(self, text: str) -> Matrix:
        return self.vectors.of_texts("text", self.model, [text])[0, :]

    def embed_texts(self, texts: Sequence[str]) -> Matrix:
        return self.vectors.of_documents(self.model, texts)
