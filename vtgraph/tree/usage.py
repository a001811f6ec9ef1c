"""What hosted models have been asked to do, and limits on it."""

import re
from typing import Literal, NamedTuple, Self

from vtgraph.tree.cards import Frozen

Unit = Literal["calls", "tokens", "cost"]
_BUDGET = re.compile(
    r"[$€£¥]?\s*(\d{1,3}(?:,\d{3})+|\d*\.?\d+)\s*([km])?\s*(?:(call|token)s?|usd|eur|[$€£¥])?"
)


class ModelName(NamedTuple):
    name: str
    url: str | None = None
    """The address of its server, if it is hosted."""


class Usage(Frozen):
    calls: int = 0
    images: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    audio_seconds: float = 0
    cost: float = 0
    """The cost in the currency of the prices that were given, or 0 without any."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})


class Budget(NamedTuple):
    limit: float
    unit: Unit

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _BUDGET.fullmatch(text.strip().lower())):
            raise ValueError("write money as 2.50, or a count as '200 calls' or '1.5M tokens'")
        limit = float(found[1].replace(",", "")) * {"k": 1e3, "m": 1e6, None: 1}[found[2]]
        units: dict[str | None, Unit] = {"call": "calls", "token": "tokens", None: "cost"}
        return cls(limit, units[found[3]])

    def share(self, usage: Usage) -> float:
        """Return the usage in the budget's unit."""
        return float(getattr(usage, self.unit))
