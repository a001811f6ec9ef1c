"""Whisper over batches of chunks, with the checks that faster-whisper's batched path lacks.

That path keeps one language, stops at 224 tokens a chunk, and returns a loop as it comes. Here a
chunk that shows any of this is halved and heard again.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
from faster_whisper import BatchedInferencePipeline
from faster_whisper.transcribe import restore_speech_timestamps
from numpy.typing import NDArray

from vtgraph.tree.speech import SAMPLE_RATE as RATE

CHUNK_SECONDS = 30
_SHORTEST_TO_HALVE = 6
_TOKEN_CAP = 220
_LOOP = 2.4
"""The ratio by which a text compresses, from which Whisper's makers take it for a loop."""
_GUESSED = -1
"""The mean log probability below which they take a text for a failure."""
_MISSED_SECONDS = 3
"""This much voice with no word in it was skipped, as another language often is."""
_OTHER_LANGUAGE, _NOT_THIS_LANGUAGE = 0.5, 0.1
"""A chunk changes language if another's chance is above the first, and its own below the last."""
_OTHER_LANGUAGE_IF_SHORT = 0.75
# Left alone, Whisper switches between simplified and traditional characters.
_SIMPLIFIED = "这是一段普通话录音，请记录下来。"


@dataclass
class Chunk:
    """Up to 30 s of voice. Its times are those of the sound with its silences taken out."""

    start: float
    end: float
    language: str
    """The language in which it is heard."""
    likeliest: str | None = None
    """Another language, if the sound is clearly in that."""
    segments: list[Any] = field(default_factory=list)
    is_heard: bool = False

    @property
    def spoken(self) -> str:
        return self.likeliest or self.language

    @property
    def loops(self) -> bool:
        return any(each.compression_ratio > _LOOP for each in self.segments)

    @property
    def is_incomplete(self) -> bool:
        words = (word for each in self.segments for word in each.words)
        times = [self.start, *(time for word in words for time in (word.start, word.end)), self.end]
        is_cut_off = sum(len(each.tokens) for each in self.segments) >= _TOKEN_CAP
        return is_cut_off or max(b - a for a, b in pairwise(times)) >= _MISSED_SECONDS


class _Pipeline(BatchedInferencePipeline):  # type: ignore[misc]
    """Also notes each chunk's languages, which costs little once the chunk has been encoded."""

    def __init__(self, model: Any, *, detects: bool) -> None:
        super().__init__(model)
        self._detects = detects
        self.chances: list[dict[str, float]] = []

    def generate_segment_batched(self, *arguments: Any) -> Any:
        encoded, outputs = super().generate_segment_batched(*arguments)
        for found in self.model.model.detect_language(encoded) if self._detects else ():
            self.chances.append({token.strip("<|>"): chance for token, chance in found})
        return encoded, outputs


class Listener:
    """Transcribes one window of sound. With no `language`, it follows the one that is spoken."""

    def __init__(
        self,
        model: Any,
        samples: NDArray[np.float32],
        voiced: Sequence[tuple[float, float]],
        language: str | None,
        vocabulary: str | None,
        batch: int,
    ) -> None:
        self._model, self._language, self._batch = model, language, batch
        self._options = {"hotwords": vocabulary, "word_timestamps": True}
        self._parts = [{"start": round(a * RATE), "end": round(b * RATE)} for a, b in voiced]
        self._sound = np.concatenate([samples[part["start"] : part["end"]] for part in self._parts])
        self._joins = list(accumulate((p["end"] - p["start"]) / RATE for p in self._parts))
        self._pauses = [after[0] - before[1] for before, after in pairwise(voiced)]

    def words(self) -> tuple[list[Any], str]:
        """Return the words with their times, and the language that is spoken for longest."""
        detect = partial(self._model.detect_language, language_detection_segments=3)
        language = self._language or detect(self._sound)[0]
        chunks = [Chunk(start, end, language) for start, end in self._spans()]
        while due := [chunk for chunk in chunks if not chunk.is_heard]:
            for _, group in groupby(sorted(due, key=lambda c: c.language), lambda c: c.language):
                self._hear(list(group))
            chunks = list(self._revised(chunks))
        seconds: Counter[str] = Counter()
        for chunk in chunks:
            seconds[chunk.language] += round(1000 * (chunk.end - chunk.start))
        found = (each for c in chunks for each in (self._unlooped(c) if c.loops else c.segments))
        segments = restore_speech_timestamps(found, self._parts, RATE)
        return [word for each in segments for word in each.words], seconds.most_common(1)[0][0]

    def _spans(self) -> Iterator[tuple[float, float]]:
        start = 0.0
        for end, following in pairwise([*self._joins, np.inf]):
            if following - start > CHUNK_SECONDS:
                yield start, end
                start = end

    def _hear(self, chunks: Sequence[Chunk]) -> None:
        language = chunks[0].language
        pipeline = _Pipeline(self._model, detects=not self._language)
        segments, _ = pipeline.transcribe(
            self._sound,
            **self._in(language),
            clip_timestamps=[{"start": chunk.start, "end": chunk.end} for chunk in chunks],
            batch_size=self._batch,
        )
        starts = [chunk.start for chunk in chunks]
        for segment in segments:
            offset = segment.seek / self._model.frames_per_second
            chunks[bisect_right(starts, offset + 0.02) - 1].segments.append(segment)
        for chunk in chunks:
            chunk.is_heard = True
        for chunk, chances in zip(chunks, pipeline.chances, strict=False):
            best = max(chances, key=chances.__getitem__)
            is_short = chunk.end - chunk.start < _SHORTEST_TO_HALVE
            needed = _OTHER_LANGUAGE_IF_SHORT if is_short else _OTHER_LANGUAGE
            if chances[best] > needed and chances[language] < _NOT_THIS_LANGUAGE:
                chunk.likeliest = best

    def _revised(self, chunks: Sequence[Chunk]) -> Iterator[Chunk]:
        """Yield the chunks, with new ones in place of those that must be heard again."""
        for place, chunk in enumerate(chunks):
            near = {each.spoken for each in chunks[max(place - 1, 0) : place + 2]}
            # The language changes somewhere in it or in its neighbour.
            is_doubtful = len(near) > 1 or chunk.loops
            is_doubtful |= chunk.is_incomplete and not chunk.likeliest
            if is_doubtful and chunk.end - chunk.start >= _SHORTEST_TO_HALVE:
                middle = self._best_cut(chunk)
                yield Chunk(chunk.start, middle, chunk.spoken)
                yield Chunk(middle, chunk.end, chunk.spoken)
            elif chunk.likeliest:
                yield Chunk(chunk.start, chunk.end, chunk.likeliest)
            else:
                yield chunk

    def _best_cut(self, chunk: Chunk) -> float:
        """Return the time of a long pause near the chunk's middle, or of its quietest moment."""
        length = chunk.end - chunk.start
        pauses = [
            ((0.3 + pause) * min(time - chunk.start, chunk.end - time), time)
            for time, pause in zip(self._joins, self._pauses, strict=False)
            if chunk.start + length / 6 < time < chunk.end - length / 6
        ]
        if pauses:
            return max(pauses)[1]
        times = np.arange(chunk.start + length / 3, chunk.end - length / 3, 0.1).tolist()
        return float(min(times, key=lambda t: np.abs(self._between(t - 0.1, t + 0.1)).sum()))

    def _unlooped(self, chunk: Chunk) -> Iterator[Any]:
        """Yield its segments from the sequential path, which tries higher temperatures."""
        sound = self._between(chunk.start, chunk.end)
        for segment in self._model.transcribe(sound, **self._in(chunk.language))[0]:
            for word in segment.words:
                word.start, word.end = word.start + chunk.start, word.end + chunk.start
            if segment.compression_ratio <= _LOOP and segment.avg_logprob > _GUESSED:
                yield segment

    def _between(self, start: float, end: float) -> NDArray[np.float32]:
        return self._sound[round(start * RATE) : round(end * RATE)]

    def _in(self, language: str) -> dict[str, Any]:
        prompt = _SIMPLIFIED if language in ("zh", "zh-cn", "zh-hans") else None
        return self._options | {"language": language.partition("-")[0], "initial_prompt": prompt}
