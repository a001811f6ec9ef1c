"""Limits how many calls go to one server at once, and retries those that fail."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Condition

from vtgraph.errors import CallError, ModelError
from vtgraph.models.hosted.endpoints import Prices
from vtgraph.models.meter import CallUsage, Meter, current_meter
from vtgraph.tree.usage import Usage

ATTEMPTS = 6
FIRST_WAIT = 0.5
LONGEST_WAIT = 300
"""Seconds. A server that asks for more has, in effect, run out of quota."""
_THROTTLED_ATTEMPT = 0.25
"""Being told to slow down says little about the call, so it uses up less of its attempts."""
logger = logging.getLogger(__name__)


class Transient(Exception):
    """A call failed, but the same call may work later."""

    def __init__(
        self,
        reason: str,
        *,
        retry_after: float | None = None,
        throttled: bool = False,
        unreachable: bool = False,
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(reason)
        self.retry_after, self.throttled = retry_after, throttled
        self.unreachable, self.maybe_billed = unreachable, maybe_billed


class RateLimiter:
    """Halves the calls in flight when the server says there are too many, then slowly adds more."""

    def __init__(self, concurrency: int, is_metered: bool = True) -> None:
        self._most, self._is_metered = concurrency, is_metered
        self.limit = float(concurrency)
        self._in_flight = 0
        self._paused_until = self._halved_at = 0.0
        self._changed = Condition()

    def call[T](
        self,
        attempt: Callable[[], tuple[T, Usage]],
        model: str,
        at_most: Usage,
        prices: Prices | None,
    ) -> T:
        """Return the result. Raise CallError if this call fails, and ModelError if all will."""
        meter, used_attempts, failures = current_meter(), 0.0, 0
        while True:
            meter.check()
            metered = meter.call(model, at_most, prices)
            with (
                self._slot(meter),
                metered if self._is_metered else nullcontext(CallUsage()) as call,
            ):
                started = time.monotonic()
                try:
                    result, call.usage = attempt()
                except Transient as error:
                    problem = error
                    call.usage = at_most if error.maybe_billed else None
                    self._slow_down(error, started)
                else:
                    with self._changed:
                        self.limit = min(self._most, self.limit + 2 / self.limit)
                    seconds = time.monotonic() - started
                    logger.info("Called %s in %.2f s: %d tokens", model, seconds, call.usage.tokens)
                    return result
            used_attempts += _THROTTLED_ATTEMPT if problem.throttled else 1
            if (problem.retry_after or 0) > LONGEST_WAIT:
                wait = f"asks for a wait of {(problem.retry_after or 0) / 60:.0f} minutes"
                raise ModelError(f"{problem} It {wait}; run the command again then.")
            if used_attempts >= ATTEMPTS:
                hopeless = problem.unreachable or problem.throttled
                raise (ModelError if hopeless else CallError)(str(problem))
            backoff = min(FIRST_WAIT * 2**failures, 30) * random.uniform(0.5, 1)
            pause = backoff if problem.retry_after is None else problem.retry_after
            logger.info("Retrying %s in %.1f s: %s", model, pause, problem)
            meter.sleep(pause)
            failures += 1

    @contextmanager
    def _slot(self, meter: Meter) -> Iterator[None]:
        with self._changed:
            while self._in_flight >= int(self.limit) or time.monotonic() < self._paused_until:
                meter.check()
                self._changed.wait(0.05)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify()

    def _slow_down(self, error: Transient, started: float) -> None:
        if not error.throttled:
            return
        with self._changed:
            now = time.monotonic()
            if (error.retry_after or 0) <= LONGEST_WAIT:
                self._paused_until = max(self._paused_until, now + (error.retry_after or 0))
            if started > self._halved_at:  # calls already under way say nothing new
                self.limit, self._halved_at = max(1, self.limit / 2), now
