"""Listening to a file: what its tracks say, each thing once, and in which language."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from rapidfuzz.distance import LCSseq

from vtgraph.media.audio import Samples, sound_at
from vtgraph.media.languages import same_language
from vtgraph.models.local.whisper import Whisper
from vtgraph.models.roles import Transcriber, Transcription
from vtgraph.text import terms
from vtgraph.tree.speech import SAMPLE_RATE, Cue

_SAME_WORDS, _SLACK_SECONDS = 0.6, 1.5
"""A cue is a repeat if other tracks have this share of its words, in order and at its time."""
_AT_THE_SAME_TIME = 0.6
"""The share of a dub's speech during which the original speaks too."""
_PLACES, _SECONDS_AT_A_PLACE = (0.5, 0.85, 0.1), 40


def transcribe_tracks(
    transcriber: Transcriber,
    tracks: Sequence[Samples],
    language: str | None,
    vocabulary: str | None,
) -> Transcription:
    """Return what is said on any of the tracks. Among dubs, `language` picks; else the first."""
    if len(tracks) == 1:
        return transcriber.transcribe(tracks[0], language, vocabulary)
    # Told the language, Whisper would translate a dub into it, and none could be told apart.
    heard = [(track, transcriber.transcribe(track, None, vocabulary)) for track in tracks]
    kept: list[tuple[Samples, Transcription]] = []
    for track, said in sorted(heard, key=lambda t: not same_language(t[1].language, language)):
        if said.cues and not any(_is_dub(said, other) for _, other in kept):
            if language and not same_language(said.language, language):
                said = transcriber.transcribe(track, language, vocabulary)
            kept.append((track, said))
    main = max(kept, key=lambda each: len(each[1].cues))[1].language if kept else None
    return Transcription(_each_once(kept), main)


def heard_languages(
    whisper: Whisper, path: Path, index: int, duration: float
) -> Iterator[dict[str, float]]:
    """Listen at a few places of a track. After each, yield every language's highest chance yet."""
    chances: dict[str, float] = {}
    latest = max(duration - _SECONDS_AT_A_PLACE, 0)
    for start in dict.fromkeys(share * latest for share in _PLACES):
        for code, chance in whisper.languages(sound_at(path, index, start, _SECONDS_AT_A_PLACE)):
            chances[code] = max(chances.get(code, 0), chance)
        yield chances


def _is_dub(said: Transcription, other: Transcription) -> bool:
    if not (said.language and other.language) or same_language(said.language, other.language):
        return False
    shared = sum(
        max(min(a.end, b.end) - max(a.start, b.start), 0) for a in said.cues for b in other.cues
    )
    return shared > _AT_THE_SAME_TIME * sum(cue.end - cue.start for cue in said.cues)


def _each_once(tracks: Sequence[tuple[Samples, Transcription]]) -> list[Cue]:
    """Return the tracks' cues. What several have comes from the one on which it is loudest."""
    ranked = sorted(
        (-_loudness(samples, cue), cue, number)
        for number, (samples, said) in enumerate(tracks)
        for cue in said.cues
    )
    kept: list[tuple[Cue, int]] = []
    for _, cue, number in ranked:
        start, end = cue.start - _SLACK_SECONDS, cue.end + _SLACK_SECONDS
        near = sorted(c for c, track in kept if track != number and c.start < end and c.end > start)
        words, others = terms(cue.text), [word for each in near for word in terms(each.text)]
        if LCSseq.similarity(words, others) < _SAME_WORDS * len(words):
            kept.append((cue, number))
    return sorted(cue for cue, _ in kept)


def _loudness(samples: Samples, cue: Cue) -> float:
    part = samples[round(cue.start * SAMPLE_RATE) : round(cue.end * SAMPLE_RATE)]
    return float(np.abs(part).sum() / max(len(part), 1))
