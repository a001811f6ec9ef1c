"""The Cards stage: the Cards of frames, events and scenes, and the overview."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from PIL import Image

from vtgraph.cards import prompts
from vtgraph.cards.author import Author
from vtgraph.cards.calls import event_calls
from vtgraph.cards.caption_check import CaptionCheck
from vtgraph.cards.drafts import Draft, extractive_draft, store_cards
from vtgraph.cards.due import CardRules
from vtgraph.models.meter import Meter
from vtgraph.models.registry import Choice, Registry
from vtgraph.models.roles import image_tokens
from vtgraph.stages.base import Cost, Policy, Stage
from vtgraph.stages.captions import caption_frames
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.frames import FrameStage, decode, extract_all
from vtgraph.stages.job import Job, VideoView
from vtgraph.stages.pool import Pool
from vtgraph.stages.writer import CardWriter, Failures
from vtgraph.store.frames import FrameStore
from vtgraph.store.lease import Lease
from vtgraph.store.records import NodeRow
from vtgraph.store.transcripts import speech_by_node
from vtgraph.text import token_count
from vtgraph.tree.cards import Card, L1Card, L2Card
from vtgraph.tree.usage import Usage

# Typical sizes in tokens, and times in seconds, for what is not known before the models have run.
_CARD, _FRAME_CARD, _FRAME_TEXT, _FINDINGS = 220, 120, 50, 450
_CAPTION_SECONDS, _CALL_SECONDS = 2.7, 15


@dataclass
class CardStage(Stage[NodeRow]):
    name, has_own_issues = "cards", True

    policy: Policy
    frames: FrameStore
    models: Registry
    embedders: Embedders
    meter: Meter

    def __post_init__(self) -> None:
        policy = self.policy
        self._rules = CardRules(policy.settings, policy.models, policy.replaces, policy.only)
        self._reading = FrameStage(policy, self.frames, self.models, self.embedders)
        self._pool = Pool(policy.settings.concurrency, self.meter, self.embedders)
        self._failures = Failures()

    def due(self, video: VideoView) -> list[NodeRow]:
        return list(filter(self._rules.has_work, video.nodes)) if video.record.plan else []

    def run(self, work: Sequence[NodeRow], job: Job, lease: Lease) -> None:
        settings = self.policy.settings
        vlm, llm = (
            self.models.load(self.policy.models[role], settings, job.reporter)
            if role in self.policy.models
            else None
            for role in ("vlm", "llm")
        )
        if vlm:  # any frame may be shown, as context or for its event
            extract_all(self.frames, job, [n for n in job.nodes if n.get("has_image_vector")])
        elif frames := {node["id"] for node in work if node.get("level") == 3}:
            captioner = self.policy.models["captioner"]
            load = partial(self.models.load, captioner, settings, job.reporter)
            # The check's limits suit vtgraph's own kinds of model only.
            check = CaptionCheck(lambda text: self.embedders.get("image").embed_query(text))
            is_checked = captioner.is_local and self.policy.models["image"].is_local
            parts = self.frames, job, frames, captioner.name, load, check if is_checked else None
            for drafts in caption_frames(*parts):
                self._store(job, lease, drafts)
        if not llm:
            return self._write_without_a_model(job, lease)
        author = Author(
            vlm, llm, settings, self.frames, job.cues, job.record.language, job.record.about
        )
        video = self._pool.add(CardWriter(job, lease, self._rules, author, self._failures))
        for time in self._reading.read(self._reading.unread(job) if vlm else [], job, lease):
            self._pool.start(video, before=time)
        return None

    def finish(self) -> None:
        self._pool.finish()

    def abort(self, error: BaseException) -> None:
        self._pool.abort(wait=not isinstance(error, KeyboardInterrupt))

    def _write_without_a_model(self, job: Job, lease: Lease) -> None:
        for level in (2, 1, None):  # each level makes the one above it stale
            job.forget(keep_record=True)
            due = [n["id"] for n in job.nodes if n.get("level") == level and self._rules.is_due(n)]
            for batch in job.batches("cards", due, 32):
                self._store(
                    job, lease, [extractive_draft(job.graph, self.frames, i) for i in batch]
                )
        self.embedders.embed_texts(lease)

    def _store(self, job: Job, lease: Lease, drafts: Sequence[Draft]) -> None:
        job.written.update(store_cards(lease, drafts))
        self.embedders.embed_texts(lease, whole_batches=True)

    def cost(self, work: Sequence[NodeRow], video: VideoView) -> Cost:
        has_vlm, rules = "vlm" in self.policy.models, self._rules
        cost, written = (
            self._reading.reading_cost(self._reading.unread(video) if has_vlm else []),
            list[int](),
        )
        children: dict[str, list[NodeRow]] = defaultdict(list)
        for node in video.nodes:
            children[node.get("parent_id", "")].append(node)
        speech = speech_by_node(video.outline, video.cues)
        self._predict_vectors(
            video, [children[n["id"]] for n in video.nodes if n.get("level") == 2]
        )
        for node in sorted(video.nodes, key=lambda node: -(node.get("level") or 0)):
            below = children[node["id"]]
            changed = [child for child in below if rules.is_due(child)]
            if any(c.get("stale") or c["id"] in (node.get("card_inputs") or ()) for c in changed):
                node["stale"] = True
            if node.get("level") == 2:
                said = token_count(speech[node["id"]]) * self.policy.settings.speech_in_prompts
                cost = sum(self._event_costs(video, node, below, said), cost)
            if not rules.is_due(node):
                continue
            level, author = node.get("level"), rules.author(node)
            written += [_FRAME_CARD if level == 3 else _CARD] * bool(level)
            if level == 3 and not author:
                cost += Cost.of(self.policy.models["captioner"], _CAPTION_SECONDS)
            elif author and (level == 1 or (not level and len(below) > 1)):
                kind = L1Card if level else prompts.Overview
                cost += self._call(author, kind, _CARD * len(below))
        for event in [n for n in video.nodes if n.get("level") == 2 and rules.is_due(n)]:
            event.update({"card_model": "predicted", "mentions_model": ""})
        return cost + self.embedders.cost(written)

    def _event_costs(
        self, video: VideoView, event: NodeRow, frames: list[NodeRow], said: int
    ) -> Iterator[Cost]:
        """Yield the cost of each call for an event, whose speech has `said` tokens."""
        rules, settings, vlm = self._rules, self.policy.settings, self.policy.models.get("vlm")
        shown = [frame for frame in frames if vlm and frame.get("frame")]
        every_image = video.record.keeps_every_frame
        batches, images, is_one_call = event_calls(event, shown, rules, every_image=every_image)
        near = said * 2 * settings.frame_speech_seconds / max(event["end"] - event["start"], 1)
        for batch in batches:
            assert vlm
            text = round((_FRAME_TEXT + near) * len(batch)) + (said if is_one_call else _CARD // 2)
            sent = len({each.image for each in batch})
            yield self._call(vlm, L2Card if is_one_call else None, text, sent, len(batch))
        if not (author := rules.author(event)):
            return
        if (is_due := rules.is_due(event)) and not is_one_call:
            text = said + (_FRAME_TEXT * len(images) or _FRAME_CARD * len(frames))
            yield self._call(author, L2Card, text, len(images))
        rounds = settings.gleaning if is_due else rules.gleanings_left(event)
        sent = min(len(shown), settings.event_frames)
        yield from [self._call(author, None, _FINDINGS + said, sent)] * rounds

    def _call(
        self, model: Choice, card: type[Card] | None, text: int, images: int = 0, frames: int = 0
    ) -> Cost:
        form, side = prompts.Form(card=card, frames=frames), self.policy.settings.image_side
        tokens = token_count(form.instructions("English")) + text
        usage = Usage(
            calls=1,
            images=images,
            input_tokens=tokens + images * image_tokens(side, side * 9 // 16),
            output_tokens=_CARD * bool(card) + _FRAME_CARD * frames + _FINDINGS * form.has_findings,
        )
        return Cost.of(model, _CALL_SECONDS / self.policy.settings.concurrency, usage)

    def _predict_vectors(self, video: VideoView, events: Sequence[list[NodeRow]]) -> None:
        """Give frames image vectors in memory, which decide the frames that share an image."""
        models = self.policy.models
        shares_images = "vlm" in models and not (video.record.keeps_every_frame or video.is_guess)
        crowded = []
        for frames in events:
            is_crowded = shares_images and len(frames) > self.policy.settings.batch_frames
            crowded += frames if is_crowded and any(map(self._rules.is_due, frames)) else []
            for frame in frames:
                frame["image_embedding"] = [1.0]
        images = decode(video, [frame["timestamp"] for frame in crowded])
        for (frame,) in video.batches("frames", crowded, 1):
            embedder = self.models.load(models["image"], self.policy.settings, video.reporter)
            frame["image_embedding"] = embedder.embed_images(
                [Image.fromarray(next(images).pixels)]
            )[0]
