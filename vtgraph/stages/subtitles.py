"""Which subtitles a video should have: those given, or the best of those beside and in it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vtgraph.errors import MediaError, ModelError
from vtgraph.media.languages import language_name
from vtgraph.media.subtitles import read_subtitles
from vtgraph.media.subtitles.blocks import is_telemetry
from vtgraph.media.subtitles.embedded import text_tracks
from vtgraph.media.tracks import speech_tracks
from vtgraph.models.registry import Registry
from vtgraph.sources.files import digest
from vtgraph.sources.sidecars import tags_of
from vtgraph.stages.base import Policy
from vtgraph.stages.job import VideoView
from vtgraph.stages.listening import heard_languages
from vtgraph.stages.subtitle_choice import Chances, Option, certain, chance_of, choose
from vtgraph.store.records import Inputs
from vtgraph.store.transcripts import RECOGNISED, Transcript, all_cues
from vtgraph.times import clock
from vtgraph.tree.speech import Cue

_RULES = 2
"""The version of the rules for reading and choosing subtitles. A new one has them read again."""
_HOUR, _SLACK = 3600, 120
_CONFIRMED = 0.8


class Subtitles(NamedTuple):
    transcripts: list[Transcript]
    inputs: Inputs
    are_new: bool
    notes: list[str]
    translation: Sequence[Cue] | None = None
    """Subtitles that are not the speech, to keep beside it. With None, those stored stay."""


def subtitle_inputs(video: VideoView, policy: Policy) -> Inputs:
    """Return what the subtitles should be made from. What the run does not name stays as it was."""
    recorded = video.record.subtitle_inputs or {}
    beside = (video.source.path,) if video.source.is_subtitles else video.source.sidecars
    inputs = dict(recorded)
    if beside and (found := digest(beside)) != recorded.get("beside"):
        inputs = {"beside": found} | {name: recorded.get(name) for name in ("language", "unused")}
    if policy.subtitles and (found := digest([policy.subtitles])) != inputs.get("given"):
        inputs |= {"given": found, "encoding": None}
    if "transcriber" in policy.models:
        inputs.pop("stand_in", None)
    inputs |= policy.settings.model_dump(include={"language", "encoding"}, exclude_none=True)
    return {name: value for name, value in inputs.items() if value} | {"rules": _RULES}


def current_subtitles(
    video: VideoView, policy: Policy, models: Registry, inputs: Inputs
) -> Subtitles:
    """Return the subtitles that these inputs give. If they give no words, the stored ones stay."""
    return _Reader(video, policy, models, dict(inputs)).subtitles()


@dataclass
class _Reader:
    video: VideoView
    policy: Policy
    models: Registry
    inputs: Inputs
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._recorded = self.video.record.subtitle_inputs or {}
        self._stored = [each for each in self.video.transcripts if each.source != RECOGNISED]
        self._stored_cues, self._duration = all_cues(self._stored), self.video.record.duration

    def subtitles(self) -> Subtitles:
        source = self.video.source
        if self.inputs == self._recorded:
            return self._unchanged()
        if file := source.path if source.is_subtitles else self.policy.subtitles:
            if not (given := self._file(file)).cues and self.policy.subtitles:
                raise MediaError(f"{file.name} has no words in it.")
            return self._as_speech(given) if given.cues else self._unchanged()
        if "given" in self.inputs:
            return self._unchanged()
        if options := [option for option in self._options() if option.cues]:
            return self._best_of(options)
        return self._as_stored()

    def _best_of(self, options: Sequence[Option]) -> Subtitles:
        language, record = self.inputs.get("language"), self.video.record
        chances = self._spoken(options)
        best, is_speech = choose(options, chances, self._duration, language)
        # If the subtitles in use have been deleted or damaged, lesser ones do not take their place.
        keys = {option.key for option in options}
        is_lesser = best.key in self.inputs.get("unused", ()) or not is_speech
        is_lesser |= best.source == "embedded" and any(x.source != "embedded" for x in self._stored)
        is_here = any(option.cues == self._stored_cues for option in options)
        is_same_language = language == self._recorded.get("language")
        if self._stored_cues and not is_here and is_lesser and is_same_language:
            return self._as_stored()
        self.inputs |= {"unused": sorted(keys - {best.key})} if options[1:] else {}
        can_hear = record.has_audio and "transcriber" in self.policy.models
        if not is_speech and can_hear:
            spoken = language_name(max(chances, key=chances.__getitem__, default=None))
            self.notes.append(
                f"{best.name} is not the full {f'{spoken} ' if spoken else ''}dialogue, so it is "
                "kept for search beside what is heard. --language overrules the language."
            )
            return self._without_speech(best.cues)
        self.inputs |= {"stand_in": True} if record.has_audio and not is_speech else {}
        if options[1:] and best.cues != self._stored_cues:
            self.notes.append(f"Its speech is from {best.name}; --language picks another.")
        return self._as_speech(best)

    def _options(self) -> Iterator[Option]:
        for sidecar in self.video.source.sidecars:
            try:
                yield (option := self._file(sidecar))
                if not option.cues:
                    raise MediaError(f"{sidecar.name} has no words in it.")
            except MediaError as error:
                if self.policy.settings.encoding and "--encoding" in str(error):
                    raise
                self.notes.append(f"{error} It was passed over.")
        tracks = text_tracks(self.video.source.path, self.inputs.get("encoding"))
        for number, track in enumerate(tracks, start=1):
            flags = ["forced"] * track.is_forced + ["default"] * track.is_default
            tags = [track.language or "", *re.findall(r"[\w-]+", track.title.lower()), *flags]
            if track.cues and not is_telemetry(track.cues):
                cues = _on_timeline(track.cues, self._duration)
                yield Option(f"Subtitle track {number}", "embedded", str(number), cues, tags)

    def _file(self, file: Path) -> Option:
        cues, warnings = read_subtitles(file, self.inputs.get("encoding"))
        if cues and not self.video.source.is_subtitles:
            if (moved := _on_timeline(cues, self._duration)) != cues:
                warnings.append("the times begin at a whole hour, which was taken for 0:00.")
            cues = moved
        tags = tags_of(file, self.video.source.path)
        return Option(file.name, "file", digest([file]), cues, tags, warnings)

    def _spoken(self, options: Sequence[Option]) -> Chances:
        """Return what the user or the publisher says is spoken, or else what Whisper hears."""
        record, path = self.video.record, self.video.source.path
        original = next((option.stated_language for option in options if option.is_original), None)
        if stated := self.inputs.get("language") or original or record.stated_language:
            return certain(stated, options)
        tracks, model = speech_tracks(path, None), self.policy.models.get("transcriber")
        if model and model.is_local and tracks.indexes and any(x.languages for x in options):
            whisper = self.models.load(model, self.policy.settings, self.video.reporter)
            with suppress(ModelError):  # the subtitles are of use without it
                for chances in heard_languages(whisper, path, tracks.indexes[0], self._duration):
                    if any(chance_of(option, chances) > _CONFIRMED for option in options):
                        break
                # With no voice to hear, the track's mark may choose, but makes none a translation.
                return chances or {tracks.language or "": 1}
        return certain(tracks.language, options)

    def _as_speech(self, option: Option) -> Subtitles:
        cues = option.cues
        if cues == self._stored_cues:
            return self._unchanged()
        self.notes += [f"In {option.name}, {warning}" for warning in option.warnings]
        if late := [cue for cue in cues if cue.start >= self._duration + 1]:
            self.notes.append(f"Its subtitles go on to {clock(late[-1].end)}, past its end.")
        transcript = Transcript(option.source, 0, self._duration, cues)
        return Subtitles([transcript], self.inputs, True, self.notes, [])

    def _without_speech(self, translation: Sequence[Cue] | None) -> Subtitles:
        return Subtitles([], self.inputs, bool(self._stored), self.notes, translation)

    def _as_stored(self) -> Subtitles:
        """Return what is stored, unless that is a camera's readings."""
        return self._without_speech(None) if is_telemetry(self._stored_cues) else self._unchanged()

    def _unchanged(self) -> Subtitles:
        return Subtitles(self._stored, self.inputs, False, self.notes)


def _on_timeline(cues: list[Cue], duration: float) -> list[Cue]:
    """Return the cues from 0, if they are on an editor's timeline, which starts at a whole hour."""
    offset, end = (cues[0].start + _SLACK) // _HOUR * _HOUR, max(cue.end for cue in cues)
    if not offset or not duration + 1 < end <= offset + duration + _SLACK or end < offset:
        return cues
    return [
        cue._replace(
            start=round(max(cue.start - offset, 0), 3), end=round(max(cue.end - offset, 0), 3)
        )
        for cue in cues
    ]
