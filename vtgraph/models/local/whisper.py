"""Speech to text with Whisper, run by faster-whisper on the makers' own weights."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from vtgraph.errors import ModelError
from vtgraph.models.local import hub
from vtgraph.models.local.devices import whisper_device
from vtgraph.models.local.runtime import LocalModel, loading
from vtgraph.models.roles import Transcription
from vtgraph.settings import cache_folder
from vtgraph.tree.speech import SAMPLE_RATE, Cue, ends_sentence

_CUE_SECONDS = 8
_PAUSE_SECONDS = 1
_LONGEST_UTTERANCE, _ENOUGH_TO_TELL = 30, 3
_VOICE = {"min_silence_duration_ms": 160, "min_speech_duration_ms": 250}


def voiced_spans(
    samples: NDArray[np.float32], longest: float = np.inf
) -> list[tuple[float, float]]:
    """Return the spans with a voice, in seconds. Over music, Whisper would make up words."""
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    found = get_speech_timestamps(samples, VadOptions(**_VOICE, max_speech_duration_s=longest))
    return [(part["start"] / SAMPLE_RATE, part["end"] / SAMPLE_RATE) for part in found]


def language_code(tag: str) -> str:
    return tag.replace("_", "-").partition("-")[0]


class Whisper(LocalModel):
    """A transcriber that fetches and loads its model only once a voice has been heard."""

    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, None, device)
        self._setting = device

    def transcribe(
        self, samples: NDArray[np.float32], language: str | None, vocabulary: str | None
    ) -> Transcription:
        if not (heard := voiced_spans(samples, _LONGEST_UTTERANCE)):
            return Transcription([], None)
        self._prepare()
        return self._run(lambda: self._transcribe(samples, heard, language, vocabulary))

    def languages(self, samples: NDArray[np.float32]) -> list[tuple[str, float]]:
        """Return each language with the chance that it is spoken, or none if too little is said."""
        spans = (
            slice(round(a * SAMPLE_RATE), round(b * SAMPLE_RATE)) for a, b in voiced_spans(samples)
        )
        spoken = np.concatenate([samples[:0], *(samples[span] for span in spans)])
        if len(spoken) < _ENOUGH_TO_TELL * SAMPLE_RATE:
            return []
        self._prepare()
        if len(self._model.supported_languages) == 1:
            return []
        return list(self._run(lambda: self._model.detect_language(spoken)[2]))

    def _prepare(self) -> None:
        with self._lock:
            if self._model is None:
                device = whisper_device(self._setting)
                weights = hub.fetch(hub.absolute_name(self.name), self._report)
                self._start(_converted(self.name, weights), device)

    def _transcribe(
        self,
        samples: NDArray[np.float32],
        heard: list[tuple[float, float]],
        language: str | None,
        vocabulary: str | None,
    ) -> Transcription:
        from vtgraph.models.local.whisper_chunks import Listener

        known = self._model.supported_languages
        language = language.replace("_", "-") if language else None if known[1:] else "en"
        if language and (code := language_code(language)) not in known:
            raise ModelError(f"{self.name} has no language {code!r}. Use a code such as en or zh.")
        listener = Listener(self._model, samples, heard, language, vocabulary, self.batch)
        words, spoken = listener.words()
        return Transcription(_cues(words), language_code(spoken))

    def _load(self, folder: Path, device: str) -> Any:
        import torch
        from faster_whisper import WhisperModel

        if device == "cpu":
            threads = torch.get_num_threads()
            return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)
        model = WhisperModel(str(folder), "cuda", torch.device(device).index, compute_type="auto")
        # CTranslate2 opens CUDA's libraries on first use: fail before the device is reported.
        model.encode(np.zeros((model.model.n_mels, 3000), np.float32))
        return model


def _converted(name: str, weights: Path) -> Path:
    """Return the folder of the weights in CTranslate2's format, made again if they changed."""
    folder = cache_folder() / "whisper" / hashlib.sha256(bytes(weights)).hexdigest()[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    source, stamp = hub.file_stamps(weights), folder / "source.txt"
    with FileLock(folder.with_suffix(".lock")):
        if not stamp.exists() or stamp.read_text() != source:
            with loading(name):
                from ctranslate2.converters import TransformersConverter

                stamp.unlink(missing_ok=True)
                beside = ["tokenizer.json", "preprocessor_config.json"]
                converter = TransformersConverter(str(weights), copy_files=beside)
                converter.convert(str(folder), quantization="float16", force=True)
            stamp.write_text(source)  # last, so that an interrupted conversion is done again
    return folder


def _cues(words: Iterable[Any]) -> list[Cue]:
    cues: list[Cue] = []
    for word in words:
        start, end = float(word.start), float(max(word.start, word.end))
        last = cues[-1] if cues else None
        if (
            last
            and not ends_sentence(last.text)
            and start - last.end < _PAUSE_SECONDS
            and end - last.start < _CUE_SECONDS
        ):
            cues[-1] = Cue(last.start, max(end, last.end), last.text + word.word)
        elif word.word.strip():
            cues.append(Cue(start, end, word.word.strip()))
    return cues
