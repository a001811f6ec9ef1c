"""An answer as a stream of events, one JSON object a line."""

from collections.abc import AsyncIterator
from queue import SimpleQueue
from threading import Event, Thread

from anyio import to_thread
from pydantic import BaseModel

from vtgraph.answer.result import Answer, Mode, Step
from vtgraph.errors import VtgraphError
from vtgraph.library import Library
from vtgraph.progress import Cancelled


class Asked(BaseModel):
    question: str
    mode: Mode = "fast"
    video: str | None = None
    after: Answer | None = None
    """The answer that it follows up on."""


class AskEvent(BaseModel):
    """It has one of these. The last event is the answer, or an error."""

    text: str | None = None
    step: Step | None = None
    answer: Answer | None = None
    error: str | None = None


async def answer_events(library: Library, asked: Asked) -> AsyncIterator[AskEvent]:
    events: SimpleQueue[AskEvent] = SimpleQueue()
    has_left = Event()

    def tell(event: AskEvent) -> None:
        if has_left.is_set():  # so no more calls are paid for
            raise Cancelled
        events.put(event)

    def ask() -> None:
        last = AskEvent(error="The server failed. Its terminal says why.")
        try:
            answer = library.ask(
                **dict(asked),
                on_text=lambda text: tell(AskEvent(text=text)),
                on_step=lambda step: tell(AskEvent(step=step)),
            )
            last = AskEvent(answer=answer)
        except (VtgraphError, Cancelled) as error:
            last = AskEvent(error=str(error))
        finally:
            events.put(last)

    Thread(target=ask, daemon=True).start()
    try:
        while True:
            yield (event := await to_thread.run_sync(events.get, abandon_on_cancel=True))
            if event.answer or event.error is not None:
                return
    finally:
        has_left.set()
