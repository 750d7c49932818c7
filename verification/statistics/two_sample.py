"""Tests against isowalk's own fast sampler, for what the exact layer cannot afford.

Each draw is paired with one of ours. If the two follow one law, any difference between them has mean 0.
"""

import math
from collections.abc import Callable

import numpy as np

from ...instances import DPP, KDPP, Array, Instance
from . import evalues
from .events import NONE, Evidence, Test
from .means import element_log_weights, telling_subsets
from .null import Batch, NullLaw
from .support import unit_blocks


class Differences(Test):
    """For each of many comparisons, whether the draw or its partner has more."""

    def __init__(
        self,
        null: NullLaw,
        size: int,
        signs: Callable[[Batch, Batch], Array],
        name: Callable[[int], str],
        share: float,
        tolerance: float,
    ) -> None:
        self._null, self._signs, self._name = null, signs, name
        self.share, self._tolerance = share, tolerance
        self.counts, self._unequal, self.draws = np.zeros(size), np.zeros(size), 0

    def add(self, batch: Batch) -> None:
        if batch.partners is None:
            return
        signs = self._signs(batch, batch.partners)
        self.counts += signs.sum(axis=0)
        self._unequal += np.count_nonzero(signs, axis=0)
        self.draws += len(signs)

    def strongest(self) -> Evidence:
        if not self.draws or not len(self.counts):
            return NONE
        telling = np.unique(np.argsort(self.counts**2 / (self._unequal + 1))[-8:])
        slack = 2 * (self._tolerance + self._null.sampler_error)
        values = evalues.mean(self.counts[telling], self._unequal[telling], self.draws, slack)
        best = int(telling[values.argmax()])
        more, fewer = (self._unequal[best] + self.counts[best]) / 2, (self._unequal[best] - self.counts[best]) / 2
        text = (
            f"paired with {self.draws:,} draws of isowalk's own sampler, {self._name(best)} was greater {more:,.0f} "
            f"times and smaller {fewer:,.0f} times; one law gives each equally often"
        )
        figures = {"expected": 0.5, "observed": more / max(more + fewer, 1)}
        return Evidence(
            values.max() + math.log(self.share / len(self.counts)), draws=self.draws, text=text, figures=figures
        )

    @property
    def largest_gap(self) -> float:
        if not self.draws:
            return 1.0
        return float(abs(self.counts).max(initial=0) / self.draws) + self._null.sampler_error


def _compared(measure: Callable[[Batch], Array]) -> Callable[[Batch, Batch], Array]:
    def signs(theirs: Batch, ours: Batch) -> Array:
        first, second = measure(theirs), measure(ours)
        return (first > second).astype(np.int8) - (first < second)

    return signs


def elements(null: NullLaw, share: float, tolerance: float) -> Differences:
    instance = null.instance
    return Differences(
        null,
        instance.n,
        _compared(lambda batch: batch.distinct),
        lambda e: f"the count of {instance.element_name(e)}",
        share,
        tolerance,
    )


def pairs(null: NullLaw, share: float, tolerance: float) -> Differences:
    """Of consecutive elements, which tend to lie near one another and so to interact."""
    instance = null.instance
    both = _compared(lambda batch: batch.distinct[:, :-1] & batch.distinct[:, 1:])
    return Differences(
        null,
        instance.n - 1,
        both,
        lambda e: f"the count of the pair {instance.set_name([e, e + 1])}",
        share,
        tolerance,
    )


def _log_weights(instance: Instance, logs: Array, rows: Array) -> Array:
    total = np.append(logs, 0)[rows].sum(axis=1)
    if isinstance(instance, KDPP | DPP):
        total += np.linalg.slogdet(unit_blocks(instance, rows))[1]
    return np.round(total, 6)  # so that equal weights tie, however they were added up


def sums(null: NullLaw, share: float, tolerance: float) -> Differences:
    """Counts in subsets, and the log-weight, which for a DPP has no mean that is cheap to know exactly."""
    instance = null.instance
    logs = np.zeros(instance.n) if (known := element_log_weights(instance)) is None else known
    subsets = telling_subsets(logs) | {"all the elements": np.ones(instance.n, bool)}
    matrix = np.column_stack(list(subsets.values())).astype(np.float32)
    names = [*(f"the count among {name}" for name in subsets), "the log-weight"]

    def measure(batch: Batch) -> Array:
        return np.column_stack([batch.distinct @ matrix, _log_weights(instance, logs, batch.rows)])

    return Differences(null, len(names), _compared(measure), names.__getitem__, share, tolerance)
