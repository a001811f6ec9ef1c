"""The voices stage: who speaks when, for speech that has no labels. No voice's vector is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from vtgraph.errors import ModelError
from vtgraph.media import audio
from vtgraph.models.registry import Registry
from vtgraph.stages.base import Cost, Policy, Skipped, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.lease import Lease
from vtgraph.store.records import Inputs
from vtgraph.store.speakers import set_speakers
from vtgraph.store.transcripts import all_cues, derive_speech
from vtgraph.store.videos import set_video
from vtgraph.tree.voices import Voice, voice_turns

_SECONDS_A_SECOND = 0.04


@dataclass
class VoiceStage(Stage[Inputs]):
    """Its work is the model and the count to use, or nothing if voices are to be taken away."""

    # A video without speakers is not broken, so `repair` lists no issue for it.
    name, until, has_own_issues = "voices", "speech", True

    policy: Policy
    models: Registry
    embedders: Embedders

    def __post_init__(self) -> None:
        self._failure: Skipped | None = None

    def due(self, video: VideoView) -> list[Inputs]:
        record, asked = video.record, self.policy.settings.speakers
        done, model = record.voice_inputs, self.policy.models.get("voices")
        if asked == "off":
            return [{}] * bool(done and self.policy.replaces)
        if not (model and video.stamp and record.has_audio) or (done and not self.policy.replaces):
            return []
        # A default never replaces what a user named.
        inputs = {"model": model.name, "count": None} | (done or {})
        inputs |= {"model": model.name} if model.is_named else {}
        inputs |= {"count": None if asked == "auto" else asked} if asked else {}
        if inputs == done or (video.speakers.source == "labels" and video.speakers.turns):
            return []
        return [inputs] * bool(all_cues(video.transcripts))

    def cost(self, work: Sequence[Inputs], video: VideoView) -> Cost:
        seconds = _SECONDS_A_SECOND * video.record.duration
        return Cost.of(self.policy.models["voices"], seconds) if work[0] else Cost()

    def run(self, work: Sequence[Inputs], job: Job, lease: Lease) -> None:
        (inputs,) = work
        voices = self._voices(job, inputs["model"]) if inputs else []
        job.speakers = job.speakers.replaced_by("voices", voice_turns(voices, inputs.get("count")))
        steps = derive_speech(job.id, job.record.duration, job.outline, job.cues)
        record = set_video({"voice_inputs": inputs or None})
        lease.write_all([*steps, set_speakers(job.id, job.speakers), record])
        self.embedders.embed_texts(lease, report=partial(job.report, self.name))

    def _voices(self, job: Job, name: str) -> list[Voice]:
        """Return the voices on the video's clock. A model that failed is not tried again."""
        if self._failure:
            raise self._failure
        choice = self.policy.models["voices"]
        try:
            choice = replace(choice, name=name) if choice.is_local else choice
            model = self.models.load(choice, self.policy.settings, job.reporter)
        except ModelError as error:
            self._failure = Skipped(f"Its voices were not told apart. {error}")
            raise self._failure from None
        voices: list[Voice] = []
        for window in audio.windows(job.source.path, job.record.language):
            job.report(self.name, window.start, job.record.duration)
            heard = model.voices(window.samples)
            voices += (Voice(window.start + a, window.start + b, vector) for a, b, vector in heard)
        job.check_unchanged()
        return voices
