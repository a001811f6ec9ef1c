"""Counts what one run spends, for each video, and stops it before its budget."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Condition, Event

from vtgraph.errors import UsageError
from vtgraph.models.hosted.endpoints import Prices
from vtgraph.progress import Cancelled
from vtgraph.tree.usage import Budget, Usage


class BudgetSpent(Cancelled):
    """The next call could pass the budget."""


@dataclass
class CallUsage:
    usage: Usage | None = None
    """What the call turned out to use. None for one that the server turned down."""


class Tally:
    usage = Usage()


class Spending:
    """How much of a budget is spent, or reserved for calls under way."""

    _taken = 0.0

    def change(self, amount: float, limit: float = math.inf) -> bool:
        """Add the amount and return True, or return False if that would pass the limit."""
        if fits := round(self._taken + amount, 9) <= limit:
            self._taken += amount
        return fits


class Meter:
    """The usage and the budget of one run."""

    def __init__(
        self,
        budget: Budget | None = None,
        cancel: Event | None = None,
        spending: Spending | None = None,
    ) -> None:
        self._budget, self._spending = budget, spending or Spending()
        self._cancel = cancel or Event()
        self._changed = Condition()
        self._unstored: dict[str | None, Usage] = defaultdict(Usage)
        self._reserved: dict[object, float] = {}
        self._undercount: dict[tuple[str, bool], float] = {}
        self.spent = Usage()
        self.halted_by: BaseException | None = None

    def halt(self, reason: BaseException) -> None:
        """Let no more calls start. Only the first reason is kept."""
        self.halted_by = self.halted_by or reason

    def check(self) -> None:
        if self._cancel.is_set():
            self.halt(Cancelled())
        if self.halted_by:
            raise self.halted_by

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self.check()
            time.sleep(min(left, 0.1))

    def videos_unstored(self) -> list[str]:
        with self._changed:
            return list(filter(None, self._unstored))

    @contextmanager
    def storing(self, video_id: str) -> Iterator[Usage | None]:
        """Yield a video's unstored usage, and take it back if the block fails to store it."""
        with self._changed:
            usage = self._unstored.pop(video_id, None)
        try:
            yield usage
        except BaseException:
            if usage:
                with self._changed:
                    self._unstored[video_id] += usage
            raise

    @contextmanager
    def charging(self, video_id: str | None) -> Iterator[None]:
        """Count the calls made in the block against this meter and this video."""
        token = _ACCOUNT.set((self, video_id))
        try:
            yield
        finally:
            _ACCOUNT.reset(token)

    @contextmanager
    def call(self, model: str, at_most: Usage, prices: Prices | None) -> Iterator[CallUsage]:
        """Reserve the most that a call can use, then record what it did use."""
        kind, key, call = (model, at_most.images > 0), object(), CallUsage()
        with self._changed:
            self.check()
            if self._budget:
                self._reserved[key] = self._room_for(self._budget, kind, at_most, prices)
        try:
            yield call
        finally:
            with self._changed:
                used = priced(call.usage or Usage(), prices)
                if call.usage:
                    self.spent += used
                    self._unstored[_ACCOUNT.get((self, None))[1]] += used
                    _TALLY.get(Tally()).usage += used
                    ratio = used.input_tokens / max(at_most.input_tokens, 1)
                    self._undercount[kind] = max(self._undercount.get(kind, 1), ratio)
                if self._budget:
                    self._spending.change(self._budget.share(used) - self._reserved.pop(key))
                self._changed.notify_all()

    def _room_for(
        self, budget: Budget, kind: tuple[str, bool], at_most: Usage, prices: Prices | None
    ) -> float:
        """Reserve a call's share of the budget and return it. It may wait for other calls."""
        if budget.unit == "cost" and prices is None:
            raise UsageError(
                f"A budget in money needs the prices of {kind[0]}, such as --price-in and "
                "--price-out. Or give the budget as '200 calls' or '1M tokens'."
            )
        while True:
            # Servers count an image as anything from 85 to 25,000 tokens, so the first call of
            # each kind runs alone, and later ones allow for what it showed.
            known = kind in self._undercount or budget.unit == "calls"
            tokens = round(at_most.input_tokens * self._undercount.get(kind, 1) * 1.2)
            share = budget.share(
                priced(at_most.model_copy(update={"input_tokens": tokens}), prices)
            )
            if (known or not self._reserved) and self._spending.change(share, budget.limit):
                return share
            if not self._reserved:
                self.halt(BudgetSpent())
            else:
                self._changed.wait(0.1)
            self.check()


_ACCOUNT: ContextVar[tuple[Meter, str | None]] = ContextVar("account")
_TALLY: ContextVar[Tally] = ContextVar("tally")


@contextmanager
def counting(tally: Tally) -> Iterator[None]:
    """Add the usage of the calls made in the block to the tally, as well as to their meter."""
    token = _TALLY.set(tally)
    try:
        yield
    finally:
        _TALLY.reset(token)


def current_meter() -> Meter:
    """Return the running job's meter or, outside any job, one with no budget."""
    return _ACCOUNT.get((Meter(), None))[0]


def priced(usage: Usage, prices: Prices | None) -> Usage:
    """Return the usage with its cost filled in."""
    prices = prices or Prices()
    tokens = (usage.input_tokens * prices.input + usage.output_tokens * prices.output) / 1e6
    return usage.model_copy(update={"cost": tokens + usage.audio_seconds / 60 * prices.minute})
