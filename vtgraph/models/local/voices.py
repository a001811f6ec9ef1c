"""Finds the stretches in which one person speaks, and a vector of the voice in each.

One model tells where a speaker changes within ten seconds, and another makes the vectors.
"""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vtgraph.errors import ModelError
from vtgraph.models.local import hub
from vtgraph.models.local.devices import Device
from vtgraph.models.local.runtime import LocalModel, onnx_session
from vtgraph.progress import Reporter
from vtgraph.tree.speech import SAMPLE_RATE as RATE
from vtgraph.tree.voices import Voice

_SEGMENTER, _SEGMENTER_FILE = "onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx"
_OWN_SEGMENTER = "segmentation.onnx"
_CHUNK, _CONTEXT = 10 * RATE, RATE
_FRAME, _FIRST_FRAME = 270, 495
"""The samples between the segmenter's frames, and the middle of its first."""
_WHO = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
"""Which of a chunk's three speakers talk, in each of the segmenter's classes."""
_SHORTEST, _LONGEST, _PAUSE = 0.3, 4, 0.6


def is_ready(name: str) -> bool:
    try:
        _files(name, None)
    except ModelError:
        return False
    return True


def _files(name: str, report: Reporter | None) -> tuple[Path, Path]:
    """Return the voice model's file and the segmenter's. With no `report`, nothing is fetched."""
    if (path := Path(name).expanduser()).is_dir():
        found = sorted(file for file in path.glob("*.onnx") if file.name != _OWN_SEGMENTER)
        found = [file for file in found if file.name == Path(hub.VOICE_MODEL).name] or found
        if len(found) != 1:
            raise ModelError(f"{name} must hold one .onnx voice model, and has {len(found)}.")
        path = found[0]
    elif not path.is_file():
        owner, model, file, *_ = *name.split("/", 2), "", ""
        usual = Path(hub.VOICE_MODEL).name if hub.VOICE_MODEL.startswith(f"{name}/") else None
        path = hub.fetch_file(f"{owner}/{model}", file or usual or "onnx/model.onnx", report)
    own = path.with_name(_OWN_SEGMENTER)
    return path, own if own.exists() else hub.fetch_file(_SEGMENTER, _SEGMENTER_FILE, report)


class VoiceFinder(LocalModel):
    def __init__(self, name: str, report: Reporter) -> None:
        super().__init__(name, None, "cpu")
        self._files = _files(name, report)
        self._start(Path(), Device("cpu", "it is small enough"))

    def voices(self, samples: NDArray[np.float32]) -> list[Voice]:
        """Return the stretches of a few seconds each, in mono sound at 16 kHz."""
        return self._run(lambda: self._voices(samples))

    def _load(self, folder: Path, device: str) -> Any:
        self._embedder, self._segmenter = map(onnx_session, self._files)
        # A model of another kind fails here, and so is reported as one that cannot be loaded.
        self._vector(np.random.default_rng(0).normal(size=RATE).astype(np.float32))
        return self._embedder

    def _voices(self, samples: NDArray[np.float32]) -> list[Voice]:
        found = []
        for start, end in self._stretches(samples):
            cuts = np.linspace(start, end, math.ceil((end - start) / _LONGEST) + 1).tolist()
            for a, b in pairwise(cuts if end - start >= _SHORTEST else ()):
                found.append(Voice(a, b, self._vector(samples[round(a * RATE) : round(b * RATE)])))
        return found

    def _stretches(self, samples: NDArray[np.float32]) -> list[tuple[float, float]]:
        """Return the spans of one speaker each. Chunks overlap, to see across their borders."""
        spans: list[tuple[float, float]] = []
        padded, step = np.pad(samples, (_CONTEXT, _CHUNK)), _CHUNK - 2 * _CONTEXT
        for first in range(0, len(samples), step):
            low, high = first / RATE, min(first + step, len(samples)) / RATE
            for a, b in self._runs(padded[first : first + _CHUNK], (first - _CONTEXT) / RATE):
                if a < low - _SHORTEST and b > low and spans and spans[-1][1] > low - _PAUSE:
                    spans[-1] = spans[-1][0], min(b, high)
                elif max(a, low) < min(b, high):
                    spans.append((max(a, low), min(b, high)))
        return spans

    def _runs(self, chunk: NDArray[np.float32], offset: float) -> Iterator[tuple[float, float]]:
        """Yield the spans in which one speaker goes on. An overlap goes to the likelier one."""
        scores = _output(self._segmenter, chunk[None, None])
        chances = np.exp(scores - scores.max(1, keepdims=True)) @ _WHO
        who = np.where(scores.argmax(1) == 0, -1, chances.argmax(1))
        times = (offset + (_FIRST_FRAME + _FRAME * (np.arange(len(who) + 1) - 0.5)) / RATE).tolist()
        for _, run in groupby(np.flatnonzero(who >= 0).tolist(), who.__getitem__):
            frames = np.array(list(run))
            for part in np.split(
                frames, np.flatnonzero(np.diff(frames) > _PAUSE * RATE / _FRAME) + 1
            ):
                yield times[part[0]], times[part[-1] + 1]

    def _vector(self, samples: NDArray[np.float32]) -> Any:
        import kaldi_native_fbank as kaldi

        options = kaldi.FbankOptions()
        options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
        bank = kaldi.OnlineFbank(options)
        bank.accept_waveform(RATE, samples.tolist())
        frames = np.array([bank.get_frame(i) for i in range(bank.num_frames_ready)], np.float32)
        return _output(self._embedder, (frames - frames.mean(0))[None])


def _output(session: Any, values: Any) -> Any:
    return session.run(None, {session.get_inputs()[0].name: values})[0][0]
