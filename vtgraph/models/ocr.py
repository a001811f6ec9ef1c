"""On-screen text, in Latin and Chinese scripts, from the models inside RapidOCR's wheel."""

from threading import Lock

import psutil
from PIL.Image import Image

_CONFIDENCE = 0.7


class ScreenReader:
    def __init__(self) -> None:
        from rapidocr import RapidOCR

        self._lock = Lock()
        self._engine = RapidOCR(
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
        with self._lock:
            lines = self._engine(image).txts or ()
        # A lone character is nearly always a texture or an icon.
        kept = (line.strip() for line in lines if sum(map(str.isalnum, line)) > 1)
        return list(dict.fromkeys(kept))
