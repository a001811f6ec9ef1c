"""One video's Cards by language models. Each event is a chain: its Card, then its frames'.

The last event of a scene goes on to the scene, and the last scene to the overview. Every step reads
the graph to see what is missing, and stores its Cards the moment they arrive.
"""

import contextvars
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Lock, Thread

import langcodes
import numpy as np

from vtgraph.build.author import Author
from vtgraph.build.batches import Shown, frame_batches, in_batches, representatives
from vtgraph.build.below import drawn_from_below
from vtgraph.build.cards import Draft, write_cards
from vtgraph.build.claims import verify_new_card
from vtgraph.build.job import Job, Pending
from vtgraph.build.prompts import Overview
from vtgraph.build.transcripts import stored_cues
from vtgraph.build.wanted import Wanted
from vtgraph.build.workshop import Workshop
from vtgraph.entities import mentions
from vtgraph.errors import CallError, LeaseLostError, ModelError
from vtgraph.models.roles import TooManyImages
from vtgraph.store.graph import Row
from vtgraph.store.lease import REMOVED, Lease
from vtgraph.tree.cards import L1Card
from vtgraph.tree.nodes import Matrix
from vtgraph.tree.plan import PlannedNode

FAILURES_IN_A_ROW = 25
"""Past this, the model is not going to work, and the run stops paying to find that out."""


class Chains:
    def __init__(self, shop: Workshop, job: Job, lease: Lease, events: Sequence[PlannedNode]):
        assert shop.llm
        self._shop, self._job, self._lease = shop, job, lease
        self._wanted = Wanted.of(shop)
        language = _language_name(shop.settings.card_language or job.video.get("language"))
        cues = stored_cues(lease)
        self._author = Author(shop.vlm, shop.llm, shop.settings, shop.frames, cues, language)
        self._events_left = Counter(event.parent_id for event in events)
        self._scenes_left = len(self._events_left)
        self._lock = Lock()

    def run(self, event: PlannedNode) -> None:
        self._event(event.id)
        if self._wanted.gleaning:
            self._glean(event.id)
        self._verify(event.id)
        with self._lock:
            self._events_left[event.parent_id] -= 1
            if self._events_left[event.parent_id]:
                return
        self._from_children(event.parent_id)
        self._verify(event.parent_id)
        with self._lock:
            self._scenes_left -= 1
            if self._scenes_left:
                return
        self._from_children(self._job.video_id)

    def _event(self, event_id: str) -> None:
        event, frames = self._read(event_id)
        shown = self._showable(frames)
        due = list(filter(self._wanted.is_due, shown))
        is_mended = any(frame.get("stale") or "written" in frame for frame in frames)
        if due and not (is_mended and "card_model" in event):
            self._downward(event, shown)
            return
        # A repair or a correction travels upward: the frames go first, and the event follows.
        if due:
            batches = self._batches(due, every_image=any(frame.get("stale") for frame in due))
            _together([partial(self._frames, event, due, batch) for batch in batches])
            event, frames = self._read(event_id)
        if self._wanted.is_due(event):
            with self._failing(event):
                self._write(self._event_without_images(event, frames))

    def _downward(self, event: Row, frames: Sequence[Row]) -> None:
        batches = self._batches(frames, every_image=False)
        chosen = representatives(_vectors(frames), self._shop.settings)
        if len(batches) == 1:
            chosen = sorted({shown.image for shown in batches[0]})
        if self._wanted.is_due(event):
            if len(batches) == 1 and all(map(self._wanted.is_due, frames)):
                try:
                    self._write(*self._author.event_with_frames(event, frames, batches[0]))
                    batches = [[shown] for shown in batches[0]]  # for what that call left undone
                except CallError as error:
                    batches = _split(batches[0], error)
            if not self._event_if_due(event["id"], chosen):
                return  # its frames wait for their context
            event, frames = self._read_showable(event["id"])
        due = [[s for s in batch if self._wanted.is_due(frames[s.frame])] for batch in batches]
        _together([partial(self._frames, event, frames, batch) for batch in due if batch])

    def _batches(self, frames: Sequence[Row], *, every_image: bool) -> list[list[Shown]]:
        every_image = every_image or self._job.video["plan"]["sensitivity"] is None
        return frame_batches(_vectors(frames), self._shop.settings, every_image=every_image)

    def _verify(self, node_id: str) -> None:
        if self._lease.read("build.is_unverified", id=node_id):
            verify_new_card(self._lease, node_id)

    def _glean(self, event_id: str) -> None:
        event, frames = self._read(event_id)
        shown = self._showable(frames)
        chosen = representatives(_vectors(shown), self._shop.settings)
        with self._failing(event):
            while self._wanted.needs_gleaning(event):
                (known,) = self._lease.read("mentions.of_event", id=event_id)
                findings = self._author.glean(event, shown or frames, chosen, known)
                found = [mentions.Found(event_id, event["mentions_model"], findings)]
                counted = {"id": event_id, "before": sum(map(len, known.values()))}
                self._lease.write_all(
                    [partial(mentions.add, events=found), ("mentions.count_gleaning", counted)]
                )
                event, _ = self._read(event_id)

    def _event_if_due(self, event_id: str, chosen: Sequence[int]) -> bool:
        """Whether the event has its Card afterwards."""
        event, frames = self._read_showable(event_id)
        with self._failing(event):
            if self._wanted.is_due(event):
                self._write(self._author.event_from_images(event, frames, chosen))
            return True
        return False

    def _event_without_images(self, event: Row, frames: Sequence[Row]) -> Draft:
        if self._wanted.author(event):
            return self._author.event_from_cards(event, frames)
        return drawn_from_below(self._shop, self._lease, event["id"])

    def _frames(self, event: Row, frames: Sequence[Row], batch: Sequence[Shown]) -> None:
        if len(batch) > 1:
            try:
                return self._write(*self._author.frames(event, frames, batch))
            except CallError as error:
                batches = _split(batch, error)
            return _together([partial(self._frames, event, frames, each) for each in batches])
        with self._failing(frames[batch[0].frame]):
            self._write(*self._author.frames(event, frames, batch))
        return None

    def _from_children(self, node_id: str) -> None:
        node, children = self._read(node_id)
        failed = {pending.id for pending in self._job.pending}
        if not self._wanted.is_due(node):
            return
        if any(child["id"] in failed or "card_model" not in child for child in children):
            self._leave(node, "it waits for the Cards below it")
            return
        is_video = node_id == self._job.video_id
        with self._failing(node):
            if not self._wanted.author(node):
                self._write(drawn_from_below(self._shop, self._lease, node_id))
            elif is_video and len(children) == 1:  # the one scene's summary says it all
                overview = Overview(overview=children[0]["summary"])
                self._write(
                    self._author.draft(node, overview, [children[0]["id"]], self._author.llm)
                )
            else:
                self._write(
                    self._author.from_children(node, children, Overview if is_video else L1Card)
                )

    def _read(self, node_id: str) -> tuple[Row, list[Row]]:
        if not (rows := self._lease.read("build.family", id=node_id)):
            raise LeaseLostError(REMOVED)
        return rows[0]["node"], rows[0]["children"]

    def _read_showable(self, event_id: str) -> tuple[Row, list[Row]]:
        event, frames = self._read(event_id)
        return event, self._showable(frames)

    def _showable(self, frames: Sequence[Row]) -> list[Row]:
        seen = (frame for frame in frames if self._shop.vlm and "image_embedding" in frame)
        return [frame for frame in seen if frame["frame"] not in self._job.lost_frames]

    def _write(self, *drafts: Draft) -> None:
        write_cards(self._shop, self._lease, drafts)
        self._shop.failures_in_a_row = 0

    @contextmanager
    def _failing(self, node: Row) -> Iterator[None]:
        """A node that fails stays pending, and the others go on."""
        try:
            yield
        except CallError as error:
            self._leave(node, str(error))
            self._shop.failures_in_a_row += 1
            if self._shop.failures_in_a_row >= FAILURES_IN_A_ROW:
                raise ModelError(
                    f"{FAILURES_IN_A_ROW} Cards in a row failed, the last because {error}. Try "
                    "another model; what was written is kept."
                ) from None

    def _leave(self, node: Row, reason: str) -> None:
        span = {"start": node.get("start", 0), "end": node.get("end", node.get("duration"))}
        self._job.pending.append(Pending(id=node["id"], reason=reason, **span))


def _split(batch: Sequence[Shown], error: CallError) -> list[list[Shown]]:
    """Return the smaller batches in which to ask again for a batch that failed."""
    if isinstance(error, TooManyImages):
        return in_batches(batch, error.limit)
    return [[shown] for shown in batch]


def _vectors(frames: Sequence[Row]) -> Matrix:
    return np.array([frame["image_embedding"] for frame in frames], np.float32)


def _together(tasks: Sequence[Callable[[], None]]) -> None:
    """Run them at once; the governor limits their calls. Daemons do not hold up Ctrl-C."""
    errors: list[Exception] = []

    def run(task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:
            errors.append(error)

    threads = [
        Thread(target=contextvars.copy_context().run, args=[run, task], daemon=True)
        for task in tasks
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]


def _language_name(language: str | None) -> str:
    if not language:
        return "the language of the material, or English if it has no words"
    return (
        f"the language with the code {language}" if langcodes.tag_is_valid(language) else language
    )
