"""On-screen text, by RapidOCR. Its wheel has the model for Latin, Chinese and Japanese."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from PIL.Image import Image

from vtgraph.models.local.devices import OCR_DEVICE
from vtgraph.models.local.runtime import LocalModel
from vtgraph.settings import cache_folder
from vtgraph.text import UNSPACED

SCRIPTS = {
    language: script
    for script, languages in {
        "eslav": "ru uk be",
        "cyrillic": "bg sr mk kk ky mn tg tt ba",
        "korean": "ko",
        "el": "el",
        "th": "th",
        "arabic": "ar fa ur ps ug sd",
        "devanagari": "hi mr ne sa",
        "ta": "ta",
        "te": "te",
    }.items()
    for language in languages.split()
}
"""RapidOCR's model for each language that the one in its wheel cannot read."""
_CONFIDENCE, _SURE = 0.7, 0.95
_FILLED, _UNREAD_SHARE = 0.45, 0.25
"""A line is unread if its letters would fill less of its box than the first. A frame is in another
script if more of its lines than the second are."""
_LIKE_CYRILLIC = re.compile(r"[ABCEHKMOPTXYaceopxy\W\d]*[A-Za-z][ABCEHKMOPTXYaceopxy\W\d]*")
_GREEK_WORD = re.compile("[α-ωά-ώ]{3}")


class Line(NamedTuple):
    text: str
    confidence: float
    length: float
    """Its box's width, in heights."""

    @property
    def is_unread(self) -> bool:
        """True if most of its letters were skipped, as those that the model lacks are."""
        filled = (
            len(self.text.replace(" ", "")) / 2 + len(re.findall(f"[{UNSPACED}]", self.text)) / 2
        )
        is_spaced_out = self.confidence >= _SURE and sum(map(str.isalnum, self.text)) > 2
        return self.length >= 3 and filled < _FILLED * self.length and not is_spaced_out


class Reading(list[str]):
    """A frame's lines of text."""

    has_unread_text = False
    """True if it has writing in a script that the model cannot read."""


class ScreenReader(LocalModel):
    def __init__(self, script: str | None = None) -> None:
        super().__init__(f"RapidOCR ({script})" if script else "RapidOCR", None, "cpu")
        self._script = script
        self._start(Path(), OCR_DEVICE)

    def _load(self, folder: Path, device: str) -> Any:
        from rapidocr import ModelType, OCRVersion, RapidOCR

        params: dict[str, Any] = {
            "Global.log_level": "critical",
            "Global.use_cls": False,  # frames are upright
            "Det.limit_type": "max",  # or small frames are enlarged, at four times the cost
            "Det.limit_side_len": 1280,
            "Rec.rec_img_shape": [3, 48, 96],  # short words are padded less
            "Rec.rec_batch_num": 3,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            # Left to itself, ONNX Runtime pins each thread to a core, however busy that is.
            "EngineConfig.onnxruntime.intra_op_num_threads": psutil.cpu_count(False) or 1,
        }
        if self._script:
            params |= {"Rec.ocr_version": OCRVersion.PPOCRV5, "Rec.model_type": ModelType.MOBILE}
            params |= {"Rec.lang_type": self._script, "Rec.model_path": _fetched(self._script)}
        return RapidOCR(params=params)

    def read(self, image: Image) -> Reading:
        def lines() -> list[Line]:
            prepared = self._model.preprocess_img(self._model.load_img(image))
            *_, found, crops = self._model.run_ocr_steps(*prepared)
            lengths = (crop.shape[1] / crop.shape[0] for crop in crops)
            return list(map(Line, found.txts or (), found.scores or (), lengths, strict=False))

        return legible(self._run(lines), is_latin=not self._script)


def legible(lines: Sequence[Line], *, is_latin: bool = True) -> Reading:
    """Return the lines that were really read. Letters that a model lacks come out as others."""
    foreign = [x for x in lines if x.is_unread or (is_latin and _GREEK_WORD.search(x.text))]
    is_foreign = sum(x.length for x in foreign) > _UNREAD_SHARE * sum(x.length for x in lines)

    def is_read(line: Line) -> bool:
        may_be_cyrillic = is_latin and _LIKE_CYRILLIC.fullmatch(line.text)
        needed = _SURE if is_foreign or may_be_cyrillic else _CONFIDENCE
        # A lone character is nearly always a texture or an icon.
        has_words = sum(map(str.isalnum, line.text)) > 1 and line not in foreign
        return has_words and line.confidence >= needed and not (is_foreign and may_be_cyrillic)

    reading = Reading(dict.fromkeys(line.text.strip() for line in lines if is_read(line)))
    reading.has_unread_text = is_foreign
    return reading


def model_file(script: str) -> Path:
    return cache_folder() / "ocr" / f"{script}_PP-OCRv5_rec_mobile.onnx"


def _fetched(script: str) -> str:
    """Return the script's model, fetched from where RapidOCR keeps it unless it is in the cache."""
    from rapidocr import EngineType, ModelType, OCRVersion
    from rapidocr.inference_engine.base import FileInfo, InferSession
    from rapidocr.utils.download_file import DownloadFile, DownloadFileInput
    from rapidocr.utils.log import logger
    from rapidocr.utils.typings import TaskType

    if not (file := model_file(script)).exists():
        logger.setLevel("CRITICAL")
        kind = EngineType.ONNXRUNTIME, OCRVersion.PPOCRV5, TaskType.REC, script, ModelType.MOBILE
        found, part = InferSession.get_model_url(FileInfo(*kind)), file.with_suffix(".part")
        wanted = {"file_url": found["model_dir"], "sha256": found["SHA256"], "save_path": part}
        DownloadFile.run(DownloadFileInput(**wanted, logger=logger, verbose=False))
        if not DownloadFile.check_file_sha256(part, found["SHA256"]):
            raise OSError("its download was damaged")
        part.replace(file)
    return str(file)
