"""Text vectors from any sentence-transformers model."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from vtgraph.models.runtime import choose_device, choose_dtype, loading
from vtgraph.tree.nodes import Matrix, unit_rows

_LONGEST_PIECE = 512
"""Tokens. Longer windows cost time by the square and blur what a vector says."""
_RESERVED_TOKENS = 16


class SentenceEmbedder:
    def __init__(self, name: str, folder: Path, device: str) -> None:
        self.name = name
        self._lock = Lock()  # fast tokenizers are not safe across threads
        device = choose_device(device)
        with loading(name):
            from sentence_transformers import SentenceTransformer

            self._model = SentenceTransformer(
                str(folder), device=device, model_kwargs={"dtype": choose_dtype(device)}
            )

    def embed_query(self, text: str) -> Matrix:
        with self._lock:
            return unit_rows(self._model.encode_query(text, show_progress_bar=False))

    def embed_texts(self, texts: Sequence[str]) -> Matrix:
        """A text longer than the model's window gets the mean of its pieces, so none is cut off."""
        with self._lock:
            pieces = [(row, piece) for row, text in enumerate(texts) for piece in self._split(text)]
            vectors = self._model.encode_document(
                [piece for _, piece in pieces], batch_size=16, show_progress_bar=False
            )
        sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
        np.add.at(sums, [row for row, _ in pieces], unit_rows(vectors))
        return unit_rows(sums)

    def _split(self, text: str) -> list[str]:
        window = min(self._model.max_seq_length, _LONGEST_PIECE) - _RESERVED_TOKENS
        tokens = self._model.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        count = -(-len(tokens) // window)
        cuts = [tokens[len(tokens) * i // count][0] for i in range(1, count)]
        return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
