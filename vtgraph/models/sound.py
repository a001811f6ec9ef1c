"""Sound vectors, and query vectors in the same space, from a CLAP model."""

from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vtgraph.models.roles import SOUND_RATE
from vtgraph.models.runtime import choose_device, loading
from vtgraph.tree.nodes import Matrix, unit_rows

_BATCH = 8


class Clap:
    def __init__(self, name: str, folder: Path, device: str) -> None:
        self.name = name
        self._lock = Lock()
        device = choose_device(device)
        with loading(name):
            from transformers import AutoConfig, ClapModel, ClapProcessor

            if AutoConfig.from_pretrained(folder).model_type != "clap":
                raise ValueError("it is not a CLAP model")
            self._processor = ClapProcessor.from_pretrained(folder)
            self._model = ClapModel.from_pretrained(folder).to(device)

    def embed_query(self, text: str) -> Matrix:
        with self._lock:
            inputs = self._processor.tokenizer(
                [text], truncation=True, max_length=77, return_tensors="pt"
            )
            return self._embed(self._model.get_text_features, inputs)[0, :]

    def embed_sound(self, samples: NDArray[np.float32]) -> Matrix:
        """The mean of its pieces. Given more than ten seconds, CLAP would crop it at random."""
        extractor = self._processor.feature_extractor
        pieces = np.array_split(samples, -(-len(samples) // extractor.nb_max_samples))
        vectors = []
        with self._lock:
            for start in range(0, len(pieces), _BATCH):
                batch = pieces[start : start + _BATCH]
                inputs = extractor(batch, sampling_rate=SOUND_RATE, return_tensors="pt")
                inputs["is_longer"][:] = False  # it marks one piece at random if none is
                vectors.append(self._embed(self._model.get_audio_features, inputs))
        return unit_rows(np.concatenate(vectors).sum(axis=0))

    def _embed(self, tower: Any, inputs: Any) -> Matrix:
        import torch

        with torch.inference_mode():
            return unit_rows(tower(**inputs.to(self._model.device)).pooler_output.cpu().numpy())
