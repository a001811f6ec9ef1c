"""What an `add` would ask of hosted models, worked out with local ones only and not stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from vtgraph.build import planning, prompts, speech
from vtgraph.build.batches import frame_batches, representatives
from vtgraph.build.embedders import TEXT_BATCH, chosen_model
from vtgraph.build.intake import KnownFiles, describe, identify
from vtgraph.build.job import FILE_ERRORS, Job
from vtgraph.build.transcripts import stored_cues
from vtgraph.build.wanted import Wanted
from vtgraph.build.workshop import Workshop
from vtgraph.errors import explained
from vtgraph.media import audio
from vtgraph.media.frames import Sampling, decoder
from vtgraph.media.sources import Source, choose_sidecar, digest, find_sources
from vtgraph.media.subtitles import embedded_cues, read_subtitles
from vtgraph.models.endpoints import Role, prices
from vtgraph.models.meter import priced
from vtgraph.models.roles import image_tokens
from vtgraph.store.videos import file_stamp, video_rows
from vtgraph.text import token_count
from vtgraph.tree.cards import Card, Frozen, L1Card, L2Card
from vtgraph.tree.ids import VIDEO_ID_LENGTH
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.plan import Plan, PlannedNode, plan_tree
from vtgraph.tree.speech import Cue, coverage
from vtgraph.tree.usage import Usage

# Typical sizes in tokens, for what cannot be known before the models have run.
_CARD, _FRAME_CARD, _FRAME_TEXT, _SPEECH_A_SECOND = 220, 120, 50, 4
_FINDINGS = 450
_EVENTS_A_QUESTION = 20
"""About one call on close names or long descriptions follows from this many events."""


class Estimate(Frozen):
    path: Path
    usage: Usage = Usage()
    error: str | None = None


def estimate(shop: Workshop, paths: Sequence[Path]) -> list[Estimate]:
    known = KnownFiles(shop.graph)
    counted: set[str] = set()
    estimates = []
    for source in find_sources(paths, known):
        try:
            job = _job(shop, source, known)
            usage = Usage()
            if job.video_id not in counted:
                calls = _Video(shop, job).calls()
                usage = sum(
                    (priced(use, prices(shop.settings, role)) for role, use in calls), usage
                )
            counted.add(job.video_id)
            estimates.append(Estimate(path=source.path, usage=usage))
        except FILE_ERRORS as error:
            estimates.append(Estimate(path=source.path, error=explained(error)))
    return estimates


def _job(shop: Workshop, source: Source, known: KnownFiles) -> Job:
    video = describe(source, shop.settings.encoding)
    stamp = file_stamp(source.path)
    if not (video_id := known.video_at(source.path, stamp)):
        content_id = digest([source.path])[:VIDEO_ID_LENGTH]
        video_id = identify(shop, source, content_id, video["duration"]).video_id
    for stored in video_rows(shop.graph, [video_id]):
        return Job(source, video_id, stamp, video=stored | {"has_audio": video["has_audio"]})
    return Job(source, video_id, stamp, is_new=True, video=video)


class _Video:
    def __init__(self, shop: Workshop, job: Job) -> None:
        self._shop, self._job, self._settings = shop, job, shop.settings
        self._lease = shop.lease(job.video_id)  # only read through, never acquired
        self._cues = self._known_speech()
        share = coverage(self._cues, job.video["duration"])[0]
        self._to_transcribe = 0.0
        if job.video["has_audio"] and self._settings.whisper != "off":
            done_by = job.video.get("recogniser_done") and job.video["recogniser_inputs"]["model"]
            share = job.video.get("subtitle_coverage", 0) if done_by else share
            is_done = done_by and self._settings.transcription_model in (None, done_by)
            if share < self._settings.min_coverage and not is_done:
                self._to_transcribe = job.video["duration"] * (1 - share)
        self._image_tokens = image_tokens(
            self._settings.image_side, self._settings.image_side * 9 // 16
        )

    def calls(self) -> Iterator[tuple[Role, Usage]]:
        if self._settings.transcription_model and self._to_transcribe:
            calls = -(-self._job.video["duration"] // audio.WINDOW_SECONDS)
            yield "transcription", Usage(calls=calls, audio_seconds=self._to_transcribe)
        written = self._speech_tokens(0, self._job.video["duration"]) if self._job.is_new else 0
        if self._shop.llm and self._shop.request.until == "captions":
            for role, usage in self._card_calls():
                written += usage.output_tokens
                yield role, usage
        if self._settings.embedding_model and written:
            yield "embedding", Usage(calls=1 + written // (TEXT_BATCH * 50), input_tokens=written)

    def _known_speech(self) -> list[Cue]:
        source, settings = self._job.source, self._settings
        file = self._shop.request.subtitles or choose_sidecar(source, settings.language)
        if file := source.path if source.is_subtitles else file:
            return read_subtitles(file, settings.encoding).cues
        return stored_cues(self._lease) or embedded_cues(source.path, settings.language)

    def _speech_tokens(self, start: float, end: float) -> int:
        if self._to_transcribe:
            return round((end - start) * _SPEECH_A_SECOND)
        return sum(token_count(cue.text) for cue in self._cues if start <= cue.middle < end)

    def _card_calls(self) -> Iterator[tuple[Role, Usage]]:
        plan, nodes = self._tree()
        children: dict[str, list[PlannedNode]] = defaultdict(list)
        for node in nodes:
            children[node.parent_id].append(node)
        stored = {row["node"]["id"]: row["node"] for row in self._lease.read("build.provenance")}
        wanted = Wanted.of(self._shop)
        due = {
            id_
            for id_ in (self._job.video_id, *(node.id for node in nodes))
            if wanted.is_due(stored.get(id_, {}))
        }
        events = [
            n for n in nodes if n.level == 2 and due & {n.id, *(f.id for f in children[n.id])}
        ]
        crowded = [
            frame
            for event in events
            if self._shop.vlm and len(children[event.id]) > self._settings.batch_frames
            for frame in children[event.id]
        ]
        vectors = self._vectors(plan, crowded if plan.sensitivity else [])
        for event in events:
            yield from self._event_calls(plan, event, children[event.id], due, vectors)
        for event in (n for n in nodes if n.level == 2):
            node = stored.get(event.id, {})
            if event.id in due or wanted.needs_gleaning(node):
                done = 0 if event.id in due else node["gleanings"] or 0
                rounds = self._settings.gleaning - done
                images = min(len(children[event.id]), self._settings.event_frames)
                text = _FINDINGS + self._speech_tokens(event.start, event.end)
                images *= bool(self._shop.vlm)
                for _ in range(rounds):
                    yield "vlm" if images else "llm", self._call(None, text, images)
        for _ in range(len(events) // _EVENTS_A_QUESTION):
            yield "llm", Usage(calls=1, input_tokens=6000, output_tokens=1500)

        def has_material(node: PlannedNode) -> bool:
            said = self._settings.speech_in_prompts and self._speech_tokens(node.start, node.end)
            return bool(said or any(children[event.id] for event in children[node.id]))

        rewritten = {event.parent_id for event in events if event.id in due}
        scenes = [scene for scene in children[self._job.video_id] if scene.id in due | rewritten]
        scenes = list(filter(has_material, scenes))
        for scene in scenes:
            yield "llm", self._call(L1Card, text=_CARD * len(children[scene.id]))
        if (count := len(children[self._job.video_id])) > 1 and (
            scenes or self._job.video_id in due
        ):
            yield "llm", self._call(prompts.Overview, text=_CARD * count)

    def _event_calls(
        self,
        plan: Plan,
        event: PlannedNode,
        shown: Sequence[PlannedNode],
        due: set[str],
        vectors: dict[float | None, Matrix],
    ) -> Iterator[tuple[Role, Usage]]:
        speaks = self._settings.speech_in_prompts
        said = self._speech_tokens(event.start, event.end) * speaks
        if not shown or not self._shop.vlm:
            if event.id in due and (shown or said):
                yield "llm", self._call(L2Card, text=said + _FRAME_CARD * len(shown))
            return
        matrix = np.array([vectors.get(frame.timestamp, np.ones(1)) for frame in shown])
        batches = frame_batches(matrix, self._settings, every_image=plan.sensitivity is None)
        batches = [[each for each in batch if shown[each.frame].id in due] for batch in batches]
        together = event.id in due and [len(batch) for batch in batches] == [len(shown)]
        if event.id in due and not together:
            images = len(representatives(matrix, self._settings))
            yield "vlm", self._call(L2Card, text=said + _FRAME_TEXT * images, images=images)
        near = said * 2 * self._settings.frame_speech_seconds / (event.end - event.start)
        for batch in filter(None, batches):
            text = round((_FRAME_TEXT + near) * len(batch)) + (said if together else _CARD // 2)
            images = len({each.image for each in batch})
            yield "vlm", self._call(L2Card if together else None, text, images, len(batch))

    def _call(self, card: type[Card] | None, text: int, images: int = 0, frames: int = 0) -> Usage:
        form = prompts.Form(card=card, frames=frames)
        rules = token_count(form.instructions("English"))
        return Usage(
            calls=1,
            images=images,
            input_tokens=rules + text + images * self._image_tokens,
            output_tokens=_CARD * bool(card) + _FRAME_CARD * frames + _FINDINGS * form.has_findings,
        )

    def _tree(self) -> tuple[Plan, list[PlannedNode]]:
        job = self._job
        if job.video.get("plan") and not self._shop.request.replan:
            outline = self._lease.read("build.outline")
            return Plan(**job.video["plan"]), [PlannedNode(**row) for row in outline]
        plan = self._settings.plan
        inputs = speech.recogniser_inputs(self._shop, job)
        if self._to_transcribe and not inputs.get("outside"):  # which might be paid for
            # Events end at pauses, and where they end decides which of them fit in one call.
            heard = speech.listen(self._shop, job, inputs, self._cues)
            self._cues = self._cues + [cue for _, said in heard for cue in said.cues]
            self._to_transcribe = 0
        samples = planning.scan(self._shop, job, plan)
        return plan, plan_tree(job.video_id, job.video["duration"], samples, self._cues, plan)

    def _vectors(self, plan: Plan, nodes: Sequence[PlannedNode]) -> dict[float | None, Matrix]:
        """Which frames share an image depends on their vectors, so those have to be made."""
        shop, times = self._shop, frozenset(node.timestamp or 0 for node in nodes)
        vectors: dict[float | None, Matrix] = {}
        if times:
            model = chosen_model("image", self._settings, shop.shelf.given, shop.graph)
            embedder = shop.shelf.image(model, shop.report)
            sampling = Sampling(1 / plan.sample_rate, times, self._settings.image_side)
            for time, pixels in decoder(plan.decoder)(self._job.source.path, sampling):
                shop.report("frames", self._job.name, len(vectors), len(times))
                vectors[time] = embedder.embed_images([Image.fromarray(pixels)])[0]
        return vectors
