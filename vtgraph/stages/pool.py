"""Threads that write events' Cards across videos, while the caller's thread decodes and embeds."""

import time
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from vtgraph.errors import FILE_ERRORS, VtgraphError, error_message
from vtgraph.models.meter import Meter
from vtgraph.parallel import Workers
from vtgraph.progress import Cancelled
from vtgraph.stages.embedders import Embedders
from vtgraph.stages.writer import CardWriter
from vtgraph.tree.plan import PlannedNode


@dataclass
class PendingVideo:
    """A video whose Cards are being written. It keeps its lease until its last event has ended."""

    writer: CardWriter
    held: ExitStack = field(default_factory=ExitStack)
    started: list[Future[None]] = field(default_factory=list)
    """One for each of the writer's events that has been submitted, in order."""
    collected: int = 0
    """How many had ended when their Cards were last embedded."""


class Pool:
    def __init__(self, size: int, meter: Meter, embedders: Embedders) -> None:
        self._size, self._meter, self._embedders = size, meter, embedders
        self._workers, self._videos = Workers(size), list[PendingVideo]()

    def add(self, writer: CardWriter) -> PendingVideo:
        # Enough videos to keep every thread busy, and no more: each holds a lease.
        self._wait(leaving=2 * self._size)
        self._videos.append(video := PendingVideo(writer))
        video.held.enter_context(writer.lease)
        return video

    def start(self, video: PendingVideo, before: float) -> None:
        """Start the events that end by this time, whose frames have all been read."""
        for event in video.writer.events[len(video.started) :]:
            if event.end <= before:
                video.started.append(self._workers.submit(self._write, video.writer, event))
        self._collect()

    def finish(self) -> None:
        """Wait until every video's Cards are written."""
        self._wait(leaving=0)
        self._workers.shutdown()

    def abort(self, *, wait: bool) -> None:
        """Start no more calls. With `wait`, first store the replies that are on their way."""
        self._meter.halt(Cancelled())
        with ExitStack() as leases:
            for video in self._videos:
                leases.push(video.held)
            self._workers.shutdown(wait)
            with suppress(Cancelled, VtgraphError):  # a hosted embedder is halted too
                for video in self._videos if wait else ():
                    self._embed(video, whole_batches=False)

    def _wait(self, leaving: int) -> None:
        while len(self._videos) > leaving:
            first = self._videos[0]
            first.writer.job.report("cards", first.collected, len(first.writer.events))
            time.sleep(0.05)
            self._collect()

    def _collect(self) -> None:
        """Give new Cards their vectors, and release the videos that are done."""
        self._meter.check()
        for video in list(self._videos):
            job, ended = video.writer.job, [future for future in video.started if future.done()]
            is_over = len(ended) == len(video.started if job.error else video.writer.events)
            try:
                for future in ended:
                    future.result()
                if not job.error and (is_over or len(ended) > video.collected):
                    video.collected = len(ended)
                    self._embed(video, whole_batches=not is_over)
            except FILE_ERRORS as error:
                job.error = job.error or error_message(error)
            if is_over:
                self._videos.remove(video)
                video.held.close()
                job.forget()

    def _write(self, writer: CardWriter, event: PlannedNode) -> None:
        try:
            self._meter.check()
            if not writer.job.error:
                writer.write(event)
        except BaseException as error:
            if not isinstance(error, FILE_ERRORS):
                self._meter.halt(error)
            raise

    def _embed(self, video: PendingVideo, *, whole_batches: bool) -> None:
        with self._meter.charging(video.writer.job.id):
            self._embedders.embed_texts(video.writer.lease, whole_batches=whole_batches)
