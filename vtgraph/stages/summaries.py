"""The summaries stage: scenes' titles, Cards and concepts, and overviews, by a local model.

The model writes several replies in the time of one, so requests wait until there is a batch of
them, across videos. A video keeps its lease until its overview is stored.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from vtgraph.cards import extractive, summaries
from vtgraph.cards.drafts import Draft, extractive_draft, store_cards
from vtgraph.cards.prompts import Overview
from vtgraph.entities import concepts
from vtgraph.errors import FILE_ERRORS, CallError, ModelError, error_message
from vtgraph.media.languages import language_name
from vtgraph.models.registry import Registry
from vtgraph.models.roles import ChatRequest
from vtgraph.stages.base import Cost, Policy, Skipped, Stage
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.entities import find_mentions, link_names
from vtgraph.stages.job import Job, VideoView
from vtgraph.store.frames import FrameStore
from vtgraph.store.lease import Lease
from vtgraph.store.nodes import read_node
from vtgraph.store.records import NodeRow
from vtgraph.text import language_of, word_count
from vtgraph.tree.cards import IMPORTED, L1Card
from vtgraph.tree.nodes import L1Node
from vtgraph.tree.speech import sentences

_BATCH = 6
_FEWEST_WORDS = 30
"""Given less than this, a model makes things up, and the words themselves are the better Card."""
_SECONDS_A_WORD, _SCENE_SECONDS, _OVERVIEW_SECONDS = 0.027, 12, 30


@dataclass
class _Video:
    job: Job
    lease: Lease
    language: str
    scenes_left: int
    held: ExitStack = field(default_factory=ExitStack)


class _Task(NamedTuple):
    video: _Video
    request: ChatRequest
    store: Callable[[str], None]


@dataclass
class SummaryStage(Stage[NodeRow]):
    # A video without summaries is not broken, so `repair` lists no issue for it.
    name, until, has_own_issues = "summaries", "summaries", True

    policy: Policy
    frames: FrameStore
    models: Registry
    embedders: Embedders

    def __post_init__(self) -> None:
        self._choice = self.policy.models.get("local_llm")
        self._model: Any = None
        self._tasks: list[_Task] = []
        self._leases = ExitStack()
        self._written: Counter[str] = Counter()

    def due(self, video: VideoView) -> list[NodeRow]:
        """Return the scenes to write, and then the Video. A repair only redoes what was there."""
        if not self._choice or not video.record.plan:
            return []
        scenes, whole = [n for n in video.nodes if n.get("level") == 1], video.nodes[-1]
        has_begun = any(scene.get("concepts") for scene in scenes)
        due = list(filter(self._is_due, scenes)) if has_begun or self.policy.replaces else []
        return [*due, whole] if due or (has_begun and self._is_due(whole)) else []

    def cost(self, work: Sequence[NodeRow], video: VideoView) -> Cost:
        assert self._choice
        words = sum(summaries.words_to_read(n["end"] - n["start"]) for n in work[:-1])
        seconds = _SECONDS_A_WORD * words + _SCENE_SECONDS * len(work[:-1]) + _OVERVIEW_SECONDS
        return Cost.of(self._choice, seconds)

    def run(self, work: Sequence[NodeRow], job: Job, lease: Lease) -> None:
        self._load(job)
        language = self.policy.settings.card_language or job.record.language
        language = language or language_of(" ".join(cue.text for cue in job.cues))
        video = _Video(job, lease, language_name(language) or "English", len(work) - 1)
        self._leases.push(video.held)
        video.held.enter_context(lease)
        with self._failing(video):
            self._add_scenes(video, {node["id"] for node in work})
        while len(self._tasks) >= _BATCH:
            self._write_batch()

    def finish(self) -> None:
        while self._tasks:
            self._write_batch()
        self._close()

    def abort(self, error: BaseException) -> None:
        self._close()

    def _is_due(self, node: NodeRow) -> bool:
        assert self._choice
        only, reader = self.policy.only, node.get("summarised_by")
        has_material = node.get("has_speech") or node.get("has_frames")
        if _is_written_elsewhere(node) or not has_material or (only and node["id"] not in only):
            return False
        is_renamed = self._choice.is_named and reader != self._choice.name
        in_language = self.policy.settings.card_language in (None, node.get("card_language"))
        return not reader or (self.policy.replaces and (is_renamed or not in_language))

    def _load(self, job: Job) -> None:
        """Load the model in place of the other stages' own."""
        if self._choice and not self._model:
            self.embedders.unload("captioner", "image", "reader", "sound", "transcriber", "voices")
            try:
                self._model = self.models.load(self._choice, self.policy.settings, job.reporter)
            except ModelError as error:
                self._choice = None
                raise Skipped(
                    f"All is searchable, but no summaries were written. {error}"
                ) from None

    def _close(self) -> None:
        self._leases.close()
        if self._model:  # the keeper has its own, for answers
            self._model = None
            self.models.unload("local_llm")

    def _add_scenes(self, video: _Video, due: set[str]) -> None:
        job = video.job
        corrected = {node["id"] for node in job.nodes if node.get("written")}
        nodes = (read_node(job.graph, self.frames, n.id) for n in job.outline if n.level == 1)
        said = sentences(job.cues)
        scenes = [
            (n, summaries.material_of(n, said, corrected)) for n in nodes if isinstance(n, L1Node)
        ]
        all_said = [sentence for _, material in scenes for sentence in material.said]
        if not video.scenes_left:
            self._add_overview(video)
        for scene, material in (each for each in scenes if each[0].id in due):
            store = partial(self._store_scene, video, scene.id, material)
            if sum(map(word_count, material.texts)) < _FEWEST_WORDS:
                store("")
            else:
                request = summaries.scene_request(
                    material, all_said, video.language, job.record.about
                )
                self._tasks.append(_Task(video, request, store))

    def _add_overview(self, video: _Video) -> None:
        (family,) = video.lease.read("build.family", id=video.job.id)
        told = [s for s in family["children"] if s.get("summary") not in (None, extractive.NOTHING)]
        is_told = any(scene["card_model"] != extractive.NAME for scene in told)
        if _is_written_elsewhere(family["node"]):
            self._end(video)
        elif is_told and told[1:]:
            chapters = [(scene.get("title") or "", scene["summary"]) for scene in told]
            request = summaries.overview_request(chapters, video.language)
            self._tasks.append(
                _Task(
                    video,
                    request,
                    lambda reply: self._store_overview(video, summaries.read_overview(reply)),
                )
            )
        else:
            self._store_overview(video, told[0]["summary"] if is_told else "")

    def _write_batch(self) -> None:
        batch, self._tasks = self._tasks[:_BATCH], self._tasks[_BATCH:]
        if not (batch := [task for task in batch if not task.video.job.error]):
            return
        job = batch[0].video.job
        left = sum(task.video.job is job for task in (*batch, *self._tasks))
        check = partial(job.report, self.name, self._written[job.id], self._written[job.id] + left)
        try:
            replies = self._model.chat_all([task.request for task in batch], check)
        except CallError as error:
            for task in batch:
                task.video.job.error = str(error)
            return
        for task, reply in zip(batch, replies, strict=True):
            self._written[task.video.job.id] += 1
            with self._failing(task.video):
                task.store(reply.text)

    def _store_scene(
        self, video: _Video, scene_id: str, material: summaries.Material, reply: str
    ) -> None:
        summary, draft = summaries.read_scene(reply), self._plain_draft(video, scene_id)
        found = concepts.grounded(summary.concepts, material.texts)
        if summary.text:
            names = tuple(each.name for each in found.mentions)
            seen = L1Card.from_properties(draft.card.properties())
            card = L1Card(
                scene_summary=summary.text,
                title=summary.title,
                key_entities=names,
                main_actions=seen.main_actions if material.seen else (),
                topic_keywords=seen.topic_keywords,
                visible_text=seen.visible_text,
            )
            draft = draft._replace(card=card, model=self._model.name)
            draft = draft._replace(concepts=concepts.as_text(found))
            video.lease.write("mentions.find_again", ids=[scene_id])
        video.job.written.update(store_cards(video.lease, [draft]))
        video.scenes_left -= 1
        if not video.scenes_left:
            self._add_overview(video)

    def _store_overview(self, video: _Video, text: str) -> None:
        draft = self._plain_draft(video, video.job.id)
        if text:
            draft = draft._replace(card=Overview(overview=text), model=self._model.name)
        video.job.written.update(store_cards(video.lease, [draft]))
        self._end(video)

    def _plain_draft(self, video: _Video, node_id: str) -> Draft:
        """Return the Card that stands if the model writes nothing of use."""
        draft = extractive_draft(video.job.graph, self.frames, node_id)
        language = self.policy.settings.card_language
        return draft._replace(summarised_by=self._model.name, language=language)

    def _end(self, video: _Video) -> None:
        self.embedders.embed_texts(video.lease)
        find_mentions(video.job, video.lease)
        link_names(self.embedders, video.job.name)
        video.held.close()
        video.job.forget()

    @contextmanager
    def _failing(self, video: _Video) -> Iterator[None]:
        """A video that is removed meanwhile fails alone, though the batch has others."""
        try:
            yield
        except FILE_ERRORS as error:
            video.job.error = video.job.error or error_message(error)
            video.held.close()


def _is_written_elsewhere(node: NodeRow) -> bool:
    """True if a named model wrote the Card, or it came in a file."""
    return bool(node.get("card_prompt")) or node.get("card_model") == IMPORTED
