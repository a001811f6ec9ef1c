"""The speech stage: cues from subtitles or from the sound, and the passages made of them.

A video's speech is replaced in one transaction. Until then, what has been transcribed waits in
draft Transcripts, so a failure loses neither the old speech nor the work done so far.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from vtgraph.errors import MediaError
from vtgraph.media import audio
from vtgraph.media.languages import language_name
from vtgraph.media.tracks import speech_tracks
from vtgraph.models.registry import Registry
from vtgraph.models.roles import Transcriber
from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.job import Job, VideoView
from vtgraph.stages.listening import transcribe_tracks
from vtgraph.stages.subtitles import Subtitles, current_subtitles, subtitle_inputs
from vtgraph.store import transcripts
from vtgraph.store.graph import Step
from vtgraph.store.lease import Lease
from vtgraph.store.notes import note_row, set_notes
from vtgraph.store.records import Inputs
from vtgraph.store.speakers import for_speech, set_speakers
from vtgraph.store.transcripts import DRAFT, RECOGNISED, Transcript, all_cues
from vtgraph.store.videos import set_video
from vtgraph.text import token_count
from vtgraph.tree.speech import Cue, coverage, gaps, passages, sentences
from vtgraph.tree.usage import Usage

Spans = list[tuple[float, float]]
_DROP_DRAFTS: Step = ("speech.drop_transcripts", {"drafts": True})
_SHORTEST_GAP = 3
"""Seconds. Between subtitles, a shorter gap holds only the edges of the words around it."""
_SECONDS_A_SECOND = 0.05
_TYPICAL_SECONDS, _TYPICAL_WORDS = 20, "word " * 52


@dataclass
class SpeechStage(Stage[Inputs]):
    name, until, has_own_issues = "speech", "speech", True

    policy: Policy
    models: Registry
    embedders: Embedders

    def due(self, video: VideoView) -> list[Inputs]:
        record = video.record
        if not video.stamp or (record.speech_ready and not self.policy.replaces):
            return []  # a repair finishes speech, and does not look for other subtitles
        inputs = subtitle_inputs(video, self.policy)
        model = self.policy.models.get("transcriber")
        is_due = (
            not record.speech_ready
            or inputs != record.subtitle_inputs
            or (record.draft_inputs and model and model.is_named)
            or self._transcription_due(video, record.subtitle_coverage, has_new_gaps=False)
        )
        return [inputs] if is_due else []

    def run(self, work: Sequence[Inputs], job: Job, lease: Lease) -> None:
        subtitles = current_subtitles(job, self.policy, self.models, work[0])
        job.notes += subtitles.notes
        inputs, heard = self._plan(job, subtitles)
        properties: dict[str, object] = {"subtitle_inputs": subtitles.inputs}
        if heard is None:
            heard = self._transcribe(job, lease, inputs, subtitles)
            properties |= {"recogniser_inputs": inputs, "recogniser_done": True}
        elif subtitles.are_new and not (heard and inputs.get("outside")):
            properties |= {"recogniser_inputs": None, "recogniser_done": None}
        job.check_unchanged()
        speech, duration = [*subtitles.transcripts, *heard], job.record.duration
        speakers, cues = for_speech(job.speakers, speech)
        if job.speakers.source != speakers.source:
            properties["voice_inputs"] = None
        steps = [
            *transcripts.replace_speech(job.id, duration, speech),
            *transcripts.derive_speech(job.id, duration, job.outline, cues),
            set_speakers(job.id, speakers),
            set_video(properties),
        ]
        if subtitles.translation is not None:
            texts = passages(sentences(subtitles.translation), duration)
            notes = [note_row(job.id, "translation", *text[:3]) for text in texts]
            steps.append(set_notes("translation", notes))
        lease.write_all([*steps, _DROP_DRAFTS] if "transcriber" in self.policy.models else steps)
        self.embedders.embed_texts(lease, report=partial(job.report, self.name))

    def cost(self, work: Sequence[Inputs], video: VideoView) -> Cost:
        duration, cost = video.record.duration, Cost()
        if video.is_guess and not video.record.speech_ready:
            has_file = video.source.is_subtitles or video.source.sidecars or self.policy.subtitles
            guessed = [_typical_speech("file", [(0, duration)])] if has_file else []
            subtitles = Subtitles(guessed, work[0], bool(has_file), [])
        else:
            policy = self.policy.without("transcriber") if video.is_guess else self.policy
            subtitles = current_subtitles(video, policy, self.models, work[0])
        inputs, heard = self._plan(video, subtitles)
        if heard is None:
            heard, cost = self._predict_transcription(video, inputs, subtitles)
        speech, old_cues = [*subtitles.transcripts, *heard], video.cues
        before = transcripts.speech_by_node(video.outline, old_cues)
        video.speakers, cues = for_speech(video.speakers, speech)
        after = transcripts.speech_by_node(video.outline, cues)
        for node in video.nodes:
            if node.get("level") == 2 and before[node["id"]] != after[node["id"]]:
                node.update({"stale": True, "has_speech": bool(after[node["id"]])})
        video.transcripts = speech
        if not video.is_guess:
            rows = (transcripts.passage_rows(video.id, duration, c) for c in (old_cues, cues))
            old, new = ({(row["id"], row["text"]) for row in each} for each in rows)
            return cost + self.embedders.cost([token_count(text) for _, text in new - old])
        return cost + self.embedders.cost([token_count(cue.text) for cue in cues])

    def _plan(self, video: VideoView, subs: Subtitles) -> tuple[Inputs, list[Transcript] | None]:
        """Return the transcription's inputs, and its stored part that stays, or None to redo it."""
        record, cues = video.record, all_cues(subs.transcripts)
        share = coverage(cues, record.duration)[0] if cues else None
        if inputs := self._transcription_due(video, share, has_new_gaps=subs.are_new):
            return inputs, None
        heard = [each for each in video.transcripts if each.source == RECOGNISED]
        if subs.are_new:  # with no model to fill their gaps again, what was heard there stays
            is_sparse = (share or 0) < self.policy.settings.min_coverage
            spans = _open_spans(video, subs)
            heard = [_within(spans, each) for each in heard if is_sparse]
        return record.recogniser_inputs or {}, heard

    def _transcription_due(
        self, video: VideoView, subtitle_share: float | None, *, has_new_gaps: bool
    ) -> Inputs | None:
        """Return the inputs of the transcription that the video needs, if it needs one."""
        record, settings = video.record, self.policy.settings
        if not (model := self.policy.models.get("transcriber")) or not record.has_audio:
            return None
        if subtitle_share is not None and subtitle_share >= settings.min_coverage:
            return None
        # Only what has worked is remembered, and a default never replaces what a user named.
        done = record.recogniser_inputs if record.recogniser_done else None
        before = record.draft_inputs or done or {"model": model.name}
        if before.get("outside") and not model.is_named:
            return None if done else before  # this run has no way to call that model
        inputs = before | settings.model_dump(include={"language", "vocabulary"}, exclude_none=True)
        if model.is_named:
            inputs.pop("outside", None)
            inputs |= {"model": model.name} | ({} if model.is_local else {"outside": True})
        return inputs if has_new_gaps or inputs != done else None

    def _transcribe(
        self, job: Job, lease: Lease, inputs: Inputs, subtitles: Subtitles
    ) -> list[Transcript]:
        """Return what is said outside the subtitles. Each window is stored as a draft."""
        spans = _open_spans(job, subtitles)
        key = json.dumps(inputs, sort_keys=True), hashlib.sha256(repr(spans).encode()).hexdigest()
        stored = transcripts.read_transcripts(job.graph, job.id, drafts=True)
        drafts = [each for each in stored if (each.inputs, each.gaps) == key]
        tracks = speech_tracks(job.source.path, inputs.get("language"))
        if tracks.dubs:
            names = ", ".join(map(str, map(language_name, tracks.dubs)))
            job.notes.append(f"Its sound in {names} was left out; --language picks another track.")
        done = max((each.end for each in drafts), default=0)
        for window in self._listen(job, inputs, spans, after=done):
            job.check_unchanged()
            draft = window._replace(source=DRAFT, inputs=key[0], gaps=key[1])
            lease.write_all([*[_DROP_DRAFTS] * (not drafts), draft.step(job.id)])
            drafts.append(draft)
        if not (all_cues(drafts) or subtitles.are_new) and RECOGNISED in job.record.speech_sources:
            lease.write_all([_DROP_DRAFTS])
            raise MediaError(f"{inputs['model']} heard no words, so the transcript was kept.")
        return [each._replace(source=RECOGNISED, inputs=None, gaps=None) for each in drafts]

    def _listen(
        self, video: VideoView, inputs: Inputs, spans: Spans, after: float = 0
    ) -> Iterator[Transcript]:
        """Yield what is said in the spans, a few minutes at a time, on the video's clock."""
        model, duration = self.policy.models["transcriber"], video.record.duration
        if not model.is_named and not inputs.get("outside"):
            model = replace(model, name=inputs["model"])
        transcriber: Transcriber = self.models.load(model, self.policy.settings, video.reporter)
        language, vocabulary = inputs.get("language"), inputs.get("vocabulary")
        for window in audio.windows(video.source.path, language):
            if window.end <= after:
                continue
            video.report("listen", window.start, duration)
            tracks = (window if spans == [(0, duration)] else window.only(spans)).tracks
            heard = transcribe_tracks(transcriber, tracks, language, vocabulary)
            cues = [
                Cue(round(window.start + start, 3), round(window.start + end, 3), text)
                for start, end, text, _ in heard.cues
            ]
            yield Transcript(RECOGNISED, window.start, window.end, cues, heard.language)
        video.report("listen", duration, duration)

    def _predict_transcription(
        self, video: VideoView, inputs: Inputs, subtitles: Subtitles
    ) -> tuple[list[Transcript], Cost]:
        model, spans = self.policy.models["transcriber"], _open_spans(video, subtitles)
        usage = Usage()
        if model.url and not video.is_guess:
            hosted = self.models.load(model, self.policy.settings, video.reporter)
            windows = audio.windows(video.source.path, inputs.get("language"))
            tracks = (track for window in windows for track in window.only(spans).tracks)
            usage = sum(map(hosted.usage_for, tracks), usage)
        cost = Cost.of(model, _SECONDS_A_SECOND * sum(b - a for a, b in spans), usage)
        if model.is_local and not video.is_guess:
            # Events end at pauses, and where they end decides which of them fit in one call.
            return list(self._listen(video, inputs, spans)), cost
        return [_typical_speech(RECOGNISED, spans)], cost


def _open_spans(video: VideoView, subtitles: Subtitles) -> Spans:
    """Return the spans that the subtitles leave to be transcribed."""
    spans = gaps(cues := all_cues(subtitles.transcripts), video.record.duration)
    return [(start, end) for start, end in spans if end - start >= _SHORTEST_GAP or not cues]


def _within(spans: Spans, transcript: Transcript) -> Transcript:
    cues = [cue for cue in transcript.cues if any(a <= cue.middle <= b for a, b in spans)]
    return transcript._replace(cues=cues)


def _typical_speech(source: str, spans: Spans) -> Transcript:
    """Return as many words as people say in the spans, to stand for speech not yet known."""
    starts = ((at, b) for a, b in spans for at in range(int(a), int(b) + 1, _TYPICAL_SECONDS))
    cues = [Cue(at, min(at + _TYPICAL_SECONDS, end), _TYPICAL_WORDS) for at, end in starts]
    return Transcript(source, 0, 0, cues)
