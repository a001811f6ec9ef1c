"""On-screen text, in Latin and Chinese scripts, from the models inside RapidOCR's wheel."""

from pathlib import Path
from typing import Any

import psutil
from PIL.Image import Image

from vtgraph.models.local.devices import OCR_DEVICE
from vtgraph.models.local.runtime import LocalModel

_CONFIDENCE = 0.7


class ScreenReader(LocalModel):
    def __init__(self) -> None:
        super().__init__("RapidOCR", None, "cpu")
        self._start(Path(), OCR_DEVICE)

    def _load(self, folder: Path, device: str) -> Any:
        from rapidocr import RapidOCR

        return RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.text_score": _CONFIDENCE,
                "Global.use_cls": False,  # frames are upright
                "Det.limit_type": "max",  # or small frames are enlarged, at four times the cost
                "Det.limit_side_len": 1280,
                "Rec.rec_img_shape": [3, 48, 96],  # short words are padded less
                "Rec.rec_batch_num": 3,
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
                # Left to itself, ONNX Runtime pins each thread to a core, however busy that is.
                "EngineConfig.onnxruntime.intra_op_num_threads": psutil.cpu_count(False) or 1,
            }
        )

    def read(self, image: Image) -> list[str]:
        lines = self._run(lambda: self._model(image).txts) or ()
        # A lone character is nearly always a texture or an icon.
        kept = (line.strip() for line in lines if sum(map(str.isalnum, line)) > 1)
        return list(dict.fromkeys(kept))
