"""How far a figure from a few dozen tasks can be trusted. Every interval is a 95% one."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist, fmean, quantiles
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)
RESAMPLES = 2_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def share(successes: int, total: int) -> Estimate:
    """A proportion with Wilson's interval, which stays honest near 0 and 1."""
    centre = (successes + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(successes * (total - successes) / total + Z**2 / 4) / (total + Z**2)
    value = successes / total
    return Estimate(value, max(0, min(value, centre - margin)), min(1, max(value, centre + margin)))


def mean(values: Sequence[float]) -> Estimate:
    """A mean with a percentile bootstrap interval. It is seeded, so a replay prints the same."""
    chance = random.Random(0)
    size = len(values)
    means = [sum(chance.choices(values, k=size)) / size for _ in range(RESAMPLES)]
    low, *_, high = quantiles(means, n=40)
    value = fmean(values)
    return Estimate(value, min(low, value), max(high, value))


def sign_test(wins: int, losses: int) -> float:
    """The chance of a split this uneven, either way, between two agents that are equally good."""
    total = wins + losses
    tail = sum(math.comb(total, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << total))
