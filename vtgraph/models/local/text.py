"""Text vectors from any sentence-transformers model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vtgraph.models.local.runtime import LocalModel, choose_dtype
from vtgraph.tree.nodes import Matrix, unit_rows

_LONGEST_PIECE = 512
"""Tokens. Longer windows cost time by the square and blur what a vector says."""
_RESERVED_TOKENS = 16


class SentenceEmbedder(LocalModel):
    _batch_factor = 2

    def embed_query(self, text: str) -> Matrix:
        return unit_rows(self._run(lambda: self._model.encode_query(text, show_progress_bar=False)))

    def embed_texts(self, texts: Sequence[str]) -> Matrix:
        return self._run(lambda: pooled(texts, self._split, self._encode))

    def _load(self, folder: Path, device: str) -> Any:
        from sentence_transformers import SentenceTransformer

        options = {"dtype": choose_dtype(device)}
        return SentenceTransformer(str(folder), device=device, model_kwargs=options)

    def _encode(self, pieces: list[str]) -> Any:
        return self._model.encode_document(pieces, batch_size=self.batch, show_progress_bar=False)

    def _split(self, text: str) -> list[str]:
        window = min(self._model.max_seq_length, _LONGEST_PIECE) - _RESERVED_TOKENS
        tokens = self._model.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        return split_evenly(text, [start for start, _ in tokens], -(-len(tokens) // window))


def split_evenly(text: str, starts: Sequence[int], count: int) -> list[str]:
    """Return the text in `count` pieces of equally many tokens, which begin at `starts`."""
    cuts = [starts[len(starts) * i // count] for i in range(1, count)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def pooled(
    texts: Sequence[str], split: Callable[[str], list[str]], embed: Callable[[list[str]], Matrix]
) -> Matrix:
    """Return each text's vector as the mean of its pieces', so that no long text is cut off."""
    pieces = [(row, piece) for row, text in enumerate(texts) for piece in split(text)]
    vectors = embed([piece for _, piece in pieces])
    sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
    np.add.at(sums, [row for row, _ in pieces], unit_rows(vectors))
    return unit_rows(sums)
