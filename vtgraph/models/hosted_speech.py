"""Speech to text from a transcriptions endpoint."""

import io
import wave
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vtgraph.models.connection import Connection, Rejected
from vtgraph.models.roles import Transcription
from vtgraph.models.whisper import language_code, voiced_spans
from vtgraph.tree.speech import SAMPLE_RATE, Cue
from vtgraph.tree.usage import Usage

_PAUSE_SECONDS = 10
"""A longer silence is not sent: it costs money, and models write words over it."""
_UNTIMED_SECONDS = 20
"""A model that gives no times is sent pieces this short, and its words take their span."""


class HostedTranscriber:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.name = connection.endpoint.model
        self._gives_times = True

    def transcribe(
        self, samples: NDArray[np.float32], language: str | None, vocabulary: str | None
    ) -> Transcription:
        code = language and language_code(language)
        hints = {
            name: hint for name, hint in {"language": code, "prompt": vocabulary}.items() if hint
        }
        voiced = voiced_spans(samples, longest=_UNTIMED_SECONDS)
        if self._gives_times:
            try:
                cues = [
                    Cue(start + part.start, start + max(part.start, part.end), part.text.strip())
                    for start, end in _joined(voiced, np.inf)
                    for part in self._timed_parts(samples, start, end, hints)
                ]
                return Transcription([cue for cue in cues if cue.text], code)
            except Rejected:
                self._gives_times = False
        cues = [
            Cue(start, end, (self._send(samples, start, end, "json", hints).text or "").strip())
            for start, end in _joined(voiced, _UNTIMED_SECONDS)
        ]
        return Transcription([cue for cue in cues if cue.text], code)

    def _timed_parts(
        self, samples: NDArray[np.float32], start: float, end: float, hints: dict[str, str]
    ) -> Any:
        reply = self._send(samples, start, end, "verbose_json", hints)
        if reply.text and not getattr(reply, "segments", None):
            raise Rejected("The reply has no times.")
        return getattr(reply, "segments", None) or []

    def _send(
        self, samples: NDArray[np.float32], start: float, end: float, form: Any, hints: Any
    ) -> Any:
        file = io.BytesIO()
        with wave.open(file, "wb") as sound:
            sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            part = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
            sound.writeframes((np.clip(part, -1, 1) * 32767).astype("<i2").tobytes())
        usage = Usage(calls=1, audio_seconds=end - start)

        def attempt() -> tuple[Any, Usage]:
            reply = self._connection.client.audio.transcriptions.create(
                model=self.name, file=("sound.wav", file.getvalue()), response_format=form, **hints
            )
            if not isinstance(reply.text, str | None):
                raise ValueError
            return reply, usage

        return self._connection.call(attempt, usage)


def _joined(spans: list[tuple[float, float]], longest: float) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for start, end in spans:
        if joined and start - joined[-1][1] < _PAUSE_SECONDS and end - joined[-1][0] <= longest:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
