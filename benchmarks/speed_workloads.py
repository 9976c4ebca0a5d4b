"""What every contestant is given to do, and how it is timed."""

import gc
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any, NamedTuple

RESULT_BYTES = 200
BRANCHES = {"a": (0.1, 0.1, 0.1, 0.1), "b": (0.4, 0.1)}  # each step's seconds; then a join
CRITICAL_PATH = max(map(sum, BRANCHES.values()))
FAN_STEPS, FAN_SECONDS = 100, 0.05

ROUNDS = 5
PATIENCE = 5  # seconds; a contestant that has used them sits out the remaining rounds

Trial = Callable[[], float]  # sets up, then returns the seconds of the part that counts


class Median(NamedTuple):
    value: float
    runs: int


def result_of(number: int) -> str:
    return f"step-{number}".ljust(RESULT_BYTES, "x")


def nap(seconds: float) -> float:
    time.sleep(seconds)
    return seconds


def timed(work: Callable[[], Any], is_right: Callable[[Any], bool]) -> float:
    """The seconds that the work takes. Work that was not really done has no time."""
    gc.collect()
    clock = time.perf_counter()
    outcome = work()
    seconds = time.perf_counter() - clock
    if not is_right(outcome):
        raise SystemExit(f"A workload went wrong: {str(outcome)[:200]}")
    return seconds


def race(trials: Mapping[str, Trial]) -> dict[str, Median]:
    """Each trial's median. They take turns, so that a busy moment falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(ROUNDS):
        for name, trial in trials.items():
            if sum(times[name]) < PATIENCE:
                times[name].append(trial())
    return {name: Median(median(found), len(found)) for name, found in times.items()}
