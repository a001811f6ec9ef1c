"""One video's Cards by language models, an event at a time, on several threads.

The last event of a scene goes on to the scene, and the last scene to the overview. Every step reads
the graph to see what is missing, and stores its Cards the moment they arrive.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Lock

from vtgraph.cards.author import Author
from vtgraph.cards.calls import Shown, event_calls, in_batches, representatives, vectors_of
from vtgraph.cards.claims import verify_new_card
from vtgraph.cards.drafts import Draft, extractive_draft, store_cards
from vtgraph.cards.due import CardRules
from vtgraph.entities import mentions
from vtgraph.errors import CallError, LeaseLostError, ModelError
from vtgraph.models.roles import TooManyImages
from vtgraph.parallel import Workers
from vtgraph.stages.job import Job, Pending
from vtgraph.store.lease import REMOVED, Lease
from vtgraph.store.records import NodeRow
from vtgraph.tree.plan import PlannedNode

FAILURES_IN_A_ROW = 25
"""Past this, the model is not going to work, and the run stops paying to find that out."""
logger = logging.getLogger(__name__)


@dataclass
class Failures:
    """How many Cards in a row have failed, across all the videos of a run."""

    in_a_row: int = 0


class CardWriter:
    def __init__(
        self, job: Job, lease: Lease, rules: CardRules, author: Author, failures: Failures
    ) -> None:
        self.job, self.lease = job, lease
        self._rules, self._author, self._failures = rules, author, failures
        self.events = [node for node in job.outline if node.level == 2]
        self._every_image = job.record.keeps_every_frame
        self._children_left = Counter(event.parent_id for event in self.events)
        self._children_left[job.id] = len(self._children_left)
        self._lock = Lock()

    def write(self, event: PlannedNode) -> None:
        """Write what is due of an event, and then of each ancestor whose last child it is."""
        self._write_event(event.id)
        self._glean(event.id)
        self._verify(event.id)
        for parent_id in (event.parent_id, self.job.id):
            with self._lock:
                self._children_left[parent_id] -= 1
                if self._children_left[parent_id]:
                    return
            self._write_parent(parent_id)
            self._verify(parent_id)

    def _write_event(self, event_id: str) -> None:
        event, frames = self._read(event_id)
        frames = self._showable(frames)
        batches, images, is_one_call = event_calls(
            event, frames, self._rules, every_image=self._every_image
        )
        if is_one_call:
            try:
                self._store(*self._author.event_with_frames(event, frames, batches[0]))
                batches = [[shown] for shown in batches[0]]  # for what that call left undone
            except CallError as error:
                batches = _split(batches[0], error)
            event, _ = self._read(event_id)
        if images and self._rules.is_due(event):
            with self._failing(event):
                self._store(self._author.event_from_images(event, frames, images))
        if images:
            event, frames = self._read(event_id)
            if self._rules.is_due(event):
                return  # it failed, and its frames wait for it as their context
            frames = self._showable(frames)
        due = [[s for s in batch if self._rules.is_due(frames[s.frame])] for batch in batches]
        self._write_frames(event, frames, list(filter(None, due)))
        if not images:
            event, frames = self._read(event_id)
            with self._failing(event):
                if self._rules.is_due(event) and self._rules.author(event):
                    self._store(self._author.event_from_cards(event, frames))
                elif self._rules.is_due(event):
                    self._store(extractive_draft(self.job.graph, self._author.store, event_id))

    def _write_frames(
        self, event: NodeRow, frames: Sequence[NodeRow], batches: Sequence[Sequence[Shown]]
    ) -> None:
        """Make the batches' calls at once. One that fails is asked for again in smaller parts."""

        def write(batch: Sequence[Shown]) -> None:
            try:
                self._store(*self._author.frames(event, frames, batch))
            except CallError as error:
                if len(batch) > 1:
                    self._write_frames(event, frames, _split(batch, error))
                else:
                    self._fail(frames[batch[0].frame], error)

        with Workers(len(batches)) as workers:
            list(workers.map(write, batches))

    def _write_parent(self, node_id: str) -> None:
        node, children = self._read(node_id)
        failed = {pending.id for pending in self.job.pending}
        if not self._rules.is_due(node):
            return
        if any(child["id"] in failed or "card_model" not in child for child in children):
            if failed or self._rules.only is None:
                self._leave_pending(node, "it waits for the Cards below it")
        elif not self._rules.author(node):
            self._store(extractive_draft(self.job.graph, self._author.store, node_id))
        else:
            with self._failing(node):
                self._store(self._author.from_children(node, children))

    def _glean(self, event_id: str) -> None:
        """Ask for the mentions that were missed, until the rounds are used or one adds nothing."""
        while self._rules.settings.gleaning:
            event, frames = self._read(event_id)
            if self._rules.gleanings_left(event) <= 0:
                return
            shown, (known,) = (
                self._showable(frames),
                self.lease.read("mentions.of_event", id=event_id),
            )
            images = representatives(vectors_of(shown), self._rules.settings)
            try:
                findings = self._author.glean(event, shown or frames, images, known)
            except CallError as error:
                self._fail(event, error)
                return
            found = [mentions.EventFindings(event_id, event["mentions_model"], findings)]
            counted = {"id": event_id, "before": sum(map(len, known.values()))}
            add = partial(mentions.add, events=found)
            self.lease.write_all([add, ("mentions.count_gleaning", counted)])

    def _verify(self, node_id: str) -> None:
        if any(map(self._rules.needs_check, self.lease.read("build.is_unverified", id=node_id))):
            verify_new_card(self.lease, node_id)

    def _read(self, node_id: str) -> tuple[NodeRow, list[NodeRow]]:
        if not (rows := self.lease.read("build.family", id=node_id)):
            raise LeaseLostError(REMOVED)
        return rows[0]["node"], rows[0]["children"]

    def _showable(self, frames: Sequence[NodeRow]) -> list[NodeRow]:
        """Return the frames that have a picture, if there is a vision model to show it to."""
        read = (frame for frame in frames if self._author.vlm and "image_embedding" in frame)
        return [frame for frame in read if frame["frame"] not in self.job.lost_frames]

    def _store(self, *drafts: Draft) -> None:
        self.job.written.update(store_cards(self.lease, drafts))
        self._failures.in_a_row = 0

    @contextmanager
    def _failing(self, node: NodeRow) -> Iterator[None]:
        try:
            yield
        except CallError as error:
            self._fail(node, error)

    def _fail(self, node: NodeRow, error: CallError) -> None:
        """Leave the node pending, so that the others go on, unless too many have failed."""
        self._leave_pending(node, str(error))
        self._failures.in_a_row += 1
        if self._failures.in_a_row >= FAILURES_IN_A_ROW:
            raise ModelError(
                f"{FAILURES_IN_A_ROW} Cards in a row failed, the last because {error}. Try "
                "another model; what was written is kept."
            ) from None

    def _leave_pending(self, node: NodeRow, reason: str) -> None:
        start, end = node.get("start", 0), node.get("end") or node["duration"]
        self.job.pending.append(Pending(id=node["id"], start=start, end=end, reason=reason))


def _split(batch: Sequence[Shown], error: CallError) -> list[list[Shown]]:
    """Return the smaller batches in which to ask again for a batch that failed."""
    logger.info("Asking again for %d frames in smaller batches: %s", len(batch), error)
    if isinstance(error, TooManyImages):
        return in_batches(batch, error.limit)
    return [[shown] for shown in batch]
