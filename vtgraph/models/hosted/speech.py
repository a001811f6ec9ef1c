"""Speech to text from a transcriptions endpoint."""

import io
import re
import wave
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vtgraph.models.hosted.connection import Connection, Rejected, raise_if_error
from vtgraph.models.local.whisper import language_code, voiced_spans
from vtgraph.models.roles import Transcription
from vtgraph.tree.speech import SAMPLE_RATE, Cue
from vtgraph.tree.usage import Usage

_PAUSE_SECONDS = 10
"""A longer silence is not sent: it costs money, and models write words over it."""
_UNTIMED_SECONDS = 20
"""A model that gives no times is sent pieces this short, and its words take their span."""
_NO_TIMES = re.compile("response_format|json|timestamp")


class HostedTranscriber:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.name = connection.endpoint.model
        self._gives_times = True
        # No refusal shows these two: OpenAI suggests plain JSON, and ignores the wrong field.
        self._diarizes = "diarize" in self.name
        self._takes_languages = "gpt-transcribe" in self.name
        self._refused_hints: set[tuple[str, str]] = set()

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
            except Rejected as error:  # whatever the reason, short pieces may still pass
                self._gives_times &= not _NO_TIMES.search(error.said)
        cues = [
            Cue(start, end, (self._send(samples, start, end, "json", hints).text or "").strip())
            for start, end in _joined(voiced, _UNTIMED_SECONDS)
        ]
        return Transcription([cue for cue in cues if cue.text], code)

    def usage_for(self, samples: NDArray[np.float32]) -> Usage:
        """Return what `transcribe` would use, taking it that OpenAI's GPT models give no times."""
        is_untimed = not self._gives_times or ("gpt" in self.name and not self._diarizes)
        voiced = voiced_spans(samples, longest=_UNTIMED_SECONDS)
        spans = _joined(voiced, _UNTIMED_SECONDS if is_untimed else np.inf)
        return Usage(calls=len(spans), audio_seconds=sum(end - start for start, end in spans))

    def _timed_parts(
        self, samples: NDArray[np.float32], start: float, end: float, hints: dict[str, str]
    ) -> Any:
        reply = self._send(
            samples, start, end, "diarized_json" if self._diarizes else "verbose_json", hints
        )
        if reply.text and not getattr(reply, "segments", None):
            raise Rejected("The reply has no times.", "no timestamps")
        return getattr(reply, "segments", None) or []

    def _send(
        self,
        samples: NDArray[np.float32],
        start: float,
        end: float,
        form: str,
        hints: dict[str, str],
    ) -> Any:
        file = io.BytesIO()
        with wave.open(file, "wb") as sound:
            sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            part = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
            sound.writeframes((np.clip(part, -1, 1) * 32767).astype("<i2").tobytes())
        usage = Usage(calls=1, audio_seconds=end - start)

        hints = dict(hints.items() - self._refused_hints)
        options: dict[str, Any] = {"response_format": form, **hints}
        if self._takes_languages and "language" in options:
            options["languages"] = [options.pop("language")]
        if self._diarizes:
            options["chunking_strategy"] = "auto"

        def attempt() -> tuple[Any, Usage]:
            reply = self._connection.client.audio.transcriptions.create(
                model=self.name, file=("sound.wav", file.getvalue()), **options
            )
            raise_if_error(reply)
            if not isinstance(reply.text, str | None):
                raise ValueError
            # For gpt-transcribe under another name: only it answers with this field.
            self._takes_languages |= getattr(reply, "languages", None) is not None
            return reply, usage

        try:
            return self._connection.call(attempt, usage)
        except Rejected as error:
            if not (refused := {hint for hint in hints.items() if hint[0] in error.said}):
                raise
            self._refused_hints |= refused
        return self._send(samples, start, end, form, hints)


def _joined(spans: list[tuple[float, float]], longest: float) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for start, end in spans:
        if joined and start - joined[-1][1] < _PAUSE_SECONDS and end - joined[-1][0] <= longest:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
