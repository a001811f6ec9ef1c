"""Sound vectors, and query vectors in the same space, from a CLAP model."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vtgraph.models.local.runtime import LocalModel
from vtgraph.models.roles import SOUND_RATE
from vtgraph.tree.nodes import Matrix, unit_rows


class Clap(LocalModel):
    def embed_query(self, text: str) -> Matrix:
        def embed() -> Matrix:
            inputs = self._processor.tokenizer(
                [text], truncation=True, max_length=77, return_tensors="pt"
            )
            return self._embed(self._model.get_text_features, inputs)[0, :]

        return self._run(embed)

    def embed_sound(self, samples: NDArray[np.float32]) -> Matrix:
        """Return the mean vector of ten-second pieces. CLAP would crop a longer one at random."""
        extractor = self._processor.feature_extractor
        pieces = np.array_split(samples, -(-len(samples) // extractor.nb_max_samples))

        def embed(batch: Sequence[NDArray[np.float32]]) -> Matrix:
            inputs = extractor(list(batch), sampling_rate=SOUND_RATE, return_tensors="pt")
            inputs["is_longer"][:] = False  # it marks one piece at random if none is
            return self._embed(self._model.get_audio_features, inputs)

        vectors = self._run(lambda: [embed(batch) for batch in batched(pieces, self.batch)])
        return unit_rows(np.concatenate(vectors).sum(axis=0))

    def _load(self, folder: Path, device: str) -> Any:
        from transformers import AutoConfig, ClapModel, ClapProcessor

        if AutoConfig.from_pretrained(folder).model_type != "clap":
            raise ValueError("it is not a CLAP model")
        self._processor = ClapProcessor.from_pretrained(folder)
        return ClapModel.from_pretrained(folder).to(device)

    def _embed(self, tower: Any, inputs: Any) -> Matrix:
        import torch

        with torch.inference_mode():
            return unit_rows(tower(**inputs.to(self._model.device)).pooler_output.cpu().numpy())
