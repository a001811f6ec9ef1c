"""Image vectors, and query vectors in the same space, from a SigLIP or CLIP model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from vtgraph.models.local.runtime import LocalModel, choose_dtype
from vtgraph.tree.nodes import Matrix, unit_rows


class DualEncoder(LocalModel):
    def embed_images(self, images: Sequence[Image]) -> Matrix:
        def embed(part: Sequence[Image]) -> Matrix:
            return self._embed(self._model.get_image_features, images=list(part))

        return np.concatenate(self._run_in_parts(embed, images))

    def embed_query(self, text: str) -> Matrix:
        # SigLIP learned on lower-case text padded to its whole window; anything else is noise.
        padding = {"padding": "max_length", "max_length": self._window, "truncation": True}
        return self._run(
            lambda: self._embed(self._model.get_text_features, text=[text.lower()], **padding)
        )[0, :]

    def _load(self, folder: Path, device: str) -> Any:
        from transformers import AutoModel, AutoProcessor

        self._processor = AutoProcessor.from_pretrained(folder)
        model = AutoModel.from_pretrained(folder, dtype=choose_dtype(device))
        self._window = model.config.text_config.max_position_embeddings
        return model.to(device)

    def _embed(self, tower: Any, **content: Any) -> Matrix:
        import torch

        with torch.inference_mode():
            inputs = self._processor(**content, return_tensors="pt")
            features = tower(**inputs.to(self._model.device, self._model.dtype)).pooler_output
            return unit_rows(features.float().cpu().numpy())
