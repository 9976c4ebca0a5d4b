"""How much a run may spend. It is counted from the journal, so a restart keeps the count."""

import math
from dataclasses import asdict, dataclass

from planexec_kit.errors import UsageError
from planexec_kit.runtime.signals import Stopped
from planexec_kit.runtime.state import State


@dataclass(frozen=True, kw_only=True)
class Limits:
    """None means no limit. A run that reaches one stops before its next call."""

    model_calls: int | None = 30
    steps: int | None = None
    tokens: int | None = None
    seconds: float | None = None  # spent in tools and models; waiting for a person is free

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not (isinstance(limit, int | float) and 0 <= limit < math.inf):
                raise UsageError(f"The limit on {name} must be None, or a number from 0 up.")

    def before_step(self, state: State, under_way: int) -> None:
        enforce(self.steps, state.spent["steps"] + under_way, "steps")
        enforce(self.seconds, state.seconds, "seconds")

    def before_model_call(self, state: State) -> None:
        enforce(self.model_calls, state.spent["model_calls"], "model calls")
        enforce(self.tokens, state.spent["tokens"], "tokens")
        enforce(self.seconds, state.seconds, "seconds")


def enforce(limit: float | None, spent: float, unit: str) -> None:
    if limit is not None and spent >= limit:
        raise Stopped(f"Reached the limit of {limit:g} {unit}.")
