"""How often a hard fault comes, as an interval that holds however the count was stopped."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp

from ..report import MISS_RATE

# Rates from 1e-12 to 1 - 1e-6, evenly spaced in their log-odds.
RATES = 1 / (1 + np.exp(-np.linspace(-28, 14, 2101)))


@dataclass
class FaultCount:
    """Draws that showed a fault and draws that did not, taken to be independent."""

    faulty: int = 0
    clean: int = 0
    spoiled_batches: list[int] = field(default_factory=list)  # the sizes of those that held at least one fault

    @property
    def faults(self) -> int:
        return self.faulty + len(self.spoiled_batches)

    def __add__(self, other: "FaultCount") -> "FaultCount":
        spoiled = self.spoiled_batches + other.spoiled_batches
        return FaultCount(self.faulty + other.faulty, self.clean + other.clean, spoiled)

    def interval(self, miss_rate: float = MISS_RATE) -> tuple[float, float]:
        """The rates that a mixture of all rates does not beat by a factor of 1/`miss_rate` (Robbins)."""
        log_clean = np.log1p(-RATES)
        logs = self.faulty * np.log(RATES) + self.clean * log_clean
        for size in self.spoiled_batches:
            logs += np.log(-np.expm1(size * log_clean))
        inside = np.flatnonzero(logs >= logsumexp(logs) - math.log(len(RATES) / miss_rate))
        ends = np.concatenate([[0], RATES, [1]])
        return float(ends[inside[0]]), float(ends[inside[-1] + 2])


def rate_words(low: float, high: float) -> str:
    """The interval, rounded outwards."""

    def spelled(rate: float, is_upper: bool) -> str:
        if rate >= 0.1:
            return f"{(math.ceil if is_upper else math.floor)(100 * rate)}%"
        unit = 10 ** (math.floor(math.log10(1 / rate)) - 1)
        return f"1 in {(math.floor if is_upper else math.ceil)(1 / rate / unit) * unit:,}"

    lower = spelled(low, False) if low else "0"
    return f"its rate is between {lower} and {spelled(high, True)} of draws, with {1 - MISS_RATE:.0%} confidence"
