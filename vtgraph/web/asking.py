"""Streams an answer as events, which the API sends as one JSON object a line."""

import logging
from collections.abc import AsyncIterator
from queue import SimpleQueue
from threading import Event, Thread

from anyio import to_thread
from pydantic import BaseModel

from vtgraph.answer.lines import Line
from vtgraph.answer.result import Answer, Mode, Step
from vtgraph.errors import VtgraphError
from vtgraph.library import Library
from vtgraph.progress import Cancelled

logger = logging.getLogger(__name__)


class AskRequest(BaseModel):
    question: str
    mode: Mode = "fast"
    video: str | None = None
    after: Answer | None = None
    """This is the answer that the question follows up on."""


class AskEvent(BaseModel):
    """Each event has one of these fields. The last has the answer or an error."""

    text: str | None = None
    step: Step | None = None
    sources: list[Line] | None = None
    answer: Answer | None = None
    error: str | None = None


async def answer_events(library: Library, request: AskRequest) -> AsyncIterator[AskEvent]:
    events: SimpleQueue[AskEvent] = SimpleQueue()
    disconnected = Event()

    def send(event: AskEvent) -> None:
        if disconnected.is_set():  # so no more calls are paid for
            raise Cancelled
        events.put(event)

    def ask() -> None:
        last = AskEvent(error="The server failed. Its terminal says why.")
        try:
            answer = library.ask(
                **dict(request),
                on_text=lambda text: send(AskEvent(text=text)),
                on_step=lambda step: send(AskEvent(step=step)),
                on_sources=lambda lines: send(AskEvent(sources=lines)),
            )
            last = AskEvent(answer=answer)
        except (VtgraphError, Cancelled) as error:
            last = AskEvent(error=str(error))
        except Exception:
            logger.exception("Answering failed")
        finally:
            events.put(last)

    Thread(target=ask, daemon=True).start()
    try:
        while True:
            yield (event := await to_thread.run_sync(events.get, abandon_on_cancel=True))
            if event.answer or event.error is not None:
                return
    finally:
        disconnected.set()
