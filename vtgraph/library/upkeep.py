"""The part of `Library` that keeps it right. With no video, a method takes them all."""

from __future__ import annotations  # so that inspect.signature needs no late import

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from vtgraph.errors import NotFoundError, UsageError
from vtgraph.keeper.vectors import WarmTextEmbedder
from vtgraph.library.core import AnyPath, Core, Time, expanded
from vtgraph.progress import ProgressCallback, Reporter
from vtgraph.store.nodes import read_notes
from vtgraph.times import seconds
from vtgraph.tree.nodes import Node, Note, Passage

if TYPE_CHECKING:
    from vtgraph.answer.result import Mode
    from vtgraph.build.workshop import Workshop
    from vtgraph.exchange.evaluation import Evaluation
    from vtgraph.exchange.exam import Exam
    from vtgraph.repair.issues import Issue
    from vtgraph.repair.mend import Repair
    from vtgraph.repair.supplement import Supplement
    from vtgraph.repair.verify import Verification


class Upkeep(Core):
    def verify(
        self,
        video: AnyPath | None = None,
        *,
        restore: bool = False,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Verification:
        """Take unsupported claims off their Cards or, with `restore`, put them back."""
        from vtgraph.repair.verify import verify

        shop = self._workshop(progress)
        return verify(shop, self._video_ids(video), restore=restore, dry_run=dry_run)

    def issues(
        self, video: AnyPath | None = None, *, progress: ProgressCallback | None = None
    ) -> list[Issue]:
        """What `repair` would mend. A healthy library has none."""
        from vtgraph.repair.issues import detect

        return detect(self._graph, self._frames, self._video_ids(video), Reporter(progress))

    def repair(
        self,
        video: AnyPath | None = None,
        *,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> Repair:
        """Mend the issues from the bottom up, and nothing that is sound. Run it again to resume."""
        from vtgraph.repair.mend import repair

        shop = self._workshop(progress, cancel, settings, replaces=False)
        return repair(shop, self._video_ids(video), dry_run=dry_run)

    def redescribe(
        self,
        video: AnyPath,
        start: Time = 0,
        end: Time | None = None,
        *,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **settings: Any,
    ) -> Repair:
        """Have the named model describe a span's frames again, and then the Cards above them."""
        from vtgraph.repair.mend import redescribe

        shop, found = self._workshop(progress, cancel, settings, replaces=False), self.video(video)
        span = seconds(start), found.duration if end is None else seconds(end)
        return redescribe(shop, found.id, *span, dry_run=dry_run)

    def correct(
        self, node: Node | str, /, *, dry_run: bool = False, **fields: str | Sequence[str] | None
    ) -> list[Note]:
        """Set fields of a Card for good, and write the Cards above it again. Returns the Notes.

        `summary` stands for the first field of any Card.
        """
        from vtgraph.repair import corrections

        if isinstance(
            found := self.node(node if isinstance(node, str) else node.id), Passage | Note
        ):
            raise UsageError(f"{found.id} has no Card. Only a scene, an event or a frame has one.")
        notes = corrections.correction_notes(found, fields)
        if not dry_run:
            corrections.correct(self._small_workshop(), found, notes)
        return notes

    def supplement(
        self,
        questions: AnyPath | None = None,
        *,
        video: AnyPath | None = None,
        limit: int | None = None,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> Supplement:
        """Add the facts that questions need and the speech or frames have. A dry run asks too.

        With no file, the questions are those that were imported with the videos.
        """
        from vtgraph.repair.supplement import supplement

        ids = self._video_ids(video)
        changed = {"settings": self.settings.replace(**settings), "video_ids": ids and tuple(ids)}
        path = None if questions is None else expanded(questions)
        tools = replace(self.tools, **changed)  # type: ignore[arg-type]
        return supplement(tools, path, limit, Reporter(progress), dry_run=dry_run)

    def notes(self, video: AnyPath | None = None) -> list[Note]:
        """Corrections, supplements and inspections."""
        return read_notes(self._graph, self._video_ids(video))

    def withdraw(
        self,
        *notes: Note | str,
        question: str | None = None,
        video: AnyPath | None = None,
        dry_run: bool = False,
    ) -> list[Note]:
        """Take back Notes, or all that was added for a question. Returns what that is."""
        from vtgraph.repair import corrections, supplement

        if bool(notes) == bool(question):
            raise UsageError("Give either the ids of Notes, or a question.")
        if question:
            found = supplement.made_for(self._graph, question, self._video_ids(video))
            if not dry_run:
                supplement.withdraw_question(self._graph, question, found)
            return found
        found = []
        for id_ in (note if isinstance(note, str) else note.id for note in notes):
            if not (same := read_notes(self._graph, None, id_)):
                raise NotFoundError(f"The library has no Note {id_}. `vtgraph notes` lists them.")
            found += same
        if not dry_run:
            corrections.withdraw(self._small_workshop(), found)
        return found

    def evaluate_answers(
        self,
        questions: AnyPath | None,
        output: AnyPath,
        *,
        mode: Mode = "fast",
        limit: int | None = None,
        progress: ProgressCallback | None = None,
        **settings: Any,
    ) -> Exam:
        """Ask a benchmark's questions and score the answers. It resumes from those in `output`.

        With None for `questions`, they are those that were imported with the videos.
        """
        from vtgraph.exchange.exam import sit

        tools = replace(self.tools, settings=self.settings.replace(**settings), keeps_notes=False)
        source = None if questions is None else expanded(questions)
        return sit(tools, source, expanded(output), mode, limit, Reporter(progress))

    def evaluate(
        self, queries: AnyPath, *, by_channel: bool = True, progress: ProgressCallback | None = None
    ) -> Evaluation:
        """Score search on a file of labelled queries, with what each channel adds."""
        from vtgraph.exchange.evaluation import evaluate

        path, report = expanded(queries), Reporter(progress)
        return evaluate(self._graph, self._frames, self._vectors, path, by_channel, report)

    def _small_workshop(self) -> Workshop:
        borrow = partial(WarmTextEmbedder, self._vectors)
        return replace(self._workshop(replaces=False), borrow_text=borrow)
