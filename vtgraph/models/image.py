"""Image vectors, and query vectors in the same space, from a SigLIP or CLIP model."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from PIL.Image import Image

from vtgraph.models.runtime import choose_batch, choose_device, choose_dtype, loading
from vtgraph.tree.nodes import Matrix, unit_rows


class DualEncoder:
    def __init__(self, name: str, folder: Path, device: str) -> None:
        self.name = name
        self._lock = Lock()
        device = choose_device(device)
        self.batch = choose_batch(device)
        with loading(name):
            from transformers import AutoModel, AutoProcessor

            self._processor = AutoProcessor.from_pretrained(folder)
            self._model = AutoModel.from_pretrained(folder, dtype=choose_dtype(device)).to(device)
            self._window = self._model.config.text_config.max_position_embeddings

    def embed_images(self, images: Sequence[Image]) -> Matrix:
        return self._embed(self._model.get_image_features, images=list(images))

    def embed_query(self, text: str) -> Matrix:
        # SigLIP learned on lower-case text padded to its whole window; anything else is noise.
        padding = {"padding": "max_length", "max_length": self._window, "truncation": True}
        return self._embed(self._model.get_text_features, text=[text.lower()], **padding)[0, :]

    def _embed(self, tower: Any, **content: Any) -> Matrix:
        import torch

        with self._lock, torch.inference_mode():
            inputs = self._processor(**content, return_tensors="pt")
            features = tower(**inputs.to(self._model.device, self._model.dtype)).pooler_output
            return unit_rows(features.float().cpu().numpy())
