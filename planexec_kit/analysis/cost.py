"""What a run's model calls cost, from the tokens that were measured and the prices you give."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from planexec_kit.errors import UsageError
from planexec_kit.runtime.events import Events, of_kind


@dataclass(frozen=True)
class Price:
    """For a million tokens, in any one currency."""

    prompt: float
    completion: float

    def __post_init__(self) -> None:
        for price in (self.prompt, self.completion):
            if not (isinstance(price, int | float) and 0 <= price < math.inf):
                raise UsageError(f"A price must be a number from 0 up, not {price!r}.")


@dataclass(frozen=True)
class RoleCost:
    role: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    unmeasured_calls: int  # the model reported no usage, so what these cost is unknown
    cost: float  # of the measured tokens

    def __str__(self) -> str:
        tokens = f"{self.prompt_tokens:,} tokens in and {self.completion_tokens:,} out"
        line = f"{self.role}: {self.cost:.6f} for {tokens}"
        if self.unmeasured_calls:
            line += f"; no usage was reported for {self.unmeasured_calls} of {self.calls} calls"
        return line


@dataclass(frozen=True)
class Bill:
    roles: list[RoleCost]  # in the order that they first spoke

    @property
    def measured(self) -> float:
        """The cost of the measured tokens: the least that the run can have cost."""
        return sum(role.cost for role in self.roles)

    @property
    def total(self) -> float | None:
        """None if any call's usage is unknown."""
        return None if any(role.unmeasured_calls for role in self.roles) else self.measured

    def __str__(self) -> str:
        at_least = "unknown, but at least " if self.total is None else ""
        return "\n".join([*map(str, self.roles), f"total: {at_least}{self.measured:.6f}"])


def cost(events: Events, prices: Price | Mapping[str, Price]) -> Bill:
    """The bill for `run.events`, at one price or at a price for each role."""
    calls = of_kind(events, "model")
    roles = []
    for role in dict.fromkeys(call["role"] for call in calls):
        price = prices.get(role) if isinstance(prices, Mapping) else prices
        if not isinstance(price, Price):
            raise UsageError(f'Give the "{role}" role a Price(prompt, completion).')
        usage = [(c["prompt_tokens"], c["completion_tokens"]) for c in calls if c["role"] == role]
        prompt, completion = (sum(n or 0 for n in counts) for counts in zip(*usage, strict=True))
        spent = (prompt * price.prompt + completion * price.completion) / 1_000_000
        unmeasured = sum(None in counts for counts in usage)
        roles.append(RoleCost(role, len(usage), prompt, completion, unmeasured, spent))
    return Bill(roles)
