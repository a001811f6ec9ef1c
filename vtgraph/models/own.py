"""Wrappers that give the user's own model objects, sync or async, the built-in interface."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from threading import Thread
from typing import Any

import numpy as np

from vtgraph.errors import CallError, ModelError
from vtgraph.models.hosted.endpoints import Prices
from vtgraph.models.local.runtime import BATCH
from vtgraph.models.rate_limit import RateLimiter
from vtgraph.models.roles import ChatReply, ChatRequest, Transcription
from vtgraph.text import token_count
from vtgraph.tree.nodes import unit_rows
from vtgraph.tree.speech import Cue
from vtgraph.tree.usage import Usage


class OwnModel:
    """Wraps any object, awaiting what its methods return and checking it."""

    batch = BATCH

    def __init__(self, model: Any) -> None:
        self._model = model
        self.name: str = getattr(model, "name", None) or type(model).__name__

    def __getattr__(self, method: str) -> Any:
        if not hasattr(self._model, method):
            raise AttributeError(f"Your model {self.name} needs a method `{method}`.")

        def call(first: Any, *rest: Any) -> Any:
            result = getattr(self._model, method)(first, *rest)
            if inspect.isawaitable(result):
                result = asyncio.run_coroutine_threadsafe(_awaited(result), _loop()).result()
            if method in ("embed_texts", "embed_images", "caption") and len(result) != len(first):
                raise ModelError(f"{self.name}.{method} gave {len(result)} for {len(first)}.")
            if method == "transcribe":
                return Transcription([Cue(*cue) for cue in result[0]], result[1])
            return unit_rows(np.asarray(result)) if method.startswith("embed") else result

        return call


class OwnChat:
    """Wraps a chat object in the concurrency limit and, if it is hosted, the budget."""

    def __init__(self, model: OwnModel, limiter: RateLimiter, prices: Prices | None) -> None:
        self._model, self._limiter, self._prices = model, limiter, prices
        self.name = model.name

    def chat(self, request: ChatRequest) -> ChatReply:
        at_most, chat = request.at_most(), self._model.chat

        def attempt() -> tuple[ChatReply, Usage]:
            try:
                reply = chat(request)
            except ModelError:
                raise
            except Exception as error:  # it is the user's code, and this is one call of many
                raise CallError(f"{self.name} raised {type(error).__name__}: {error}") from error
            reply = reply if isinstance(reply, ChatReply) else ChatReply(reply or "")
            return reply, at_most.model_copy(update={"output_tokens": token_count(reply.text)})

        return self._limiter.call(attempt, self.name, at_most, self._prices)

    def chat_all(
        self, requests: Sequence[ChatRequest], check: Callable[[], None]
    ) -> list[ChatReply]:
        """Return the replies, with a call of `check` before each."""
        return [check() or self.chat(request) for request in requests]  # type: ignore[func-returns-value]


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return one event loop on its own thread, since async clients are tied to a loop."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, daemon=True).start()
    return loop
