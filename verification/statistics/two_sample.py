"""Two-sample tests against isowalk's own fast sampler, for what the exact layer cannot afford.

Each draw is paired with the first of its partners. If the two follow one law, any difference between them has mean 0.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...instances import Array
from . import evalues
from .events import NONE, Evidence, Test
from .means import telling_subsets
from .null import Batch, NullLaw, as_mask


@dataclass
class Differences(Test):
    """For each of `size` measures, whether the draw or its partner has more."""

    null: NullLaw
    size: int
    measure: Callable[[Array], Array]  # from the draws' masks
    name: Callable[[int], str]
    tolerance: float
    draws: int = 0

    def __post_init__(self) -> None:
        self.counts = np.zeros(self.size)
        self._unequal = np.zeros(self.size)

    def add(self, batch: Batch) -> None:
        groups = batch.optional_groups
        if groups is None:
            return
        theirs = self.measure(batch.distinct)
        ours = self.measure(as_mask(groups.rows[:, 1], self.null.instance.n))
        signs = (theirs > ours).astype(np.int8) - (theirs < ours)
        self.counts += signs.sum(axis=0)
        self._unequal += np.count_nonzero(signs, axis=0)
        self.draws += len(signs)

    def strongest(self) -> Evidence:
        if not self.draws or not len(self.counts):
            return NONE
        telling = np.unique(np.argsort(self.counts**2 / (self._unequal + 1))[-8:])
        slack = 2 * (self.tolerance + self.null.sampler_error)
        values = evalues.mean(self.counts[telling], self._unequal[telling], self.draws, slack)
        best = int(telling[values.argmax()])
        more = (self._unequal[best] + self.counts[best]) / 2
        fewer = (self._unequal[best] - self.counts[best]) / 2
        text = (
            f"paired with {self.draws:,} draws of isowalk's own sampler, {self.name(best)} was greater {more:,.0f} "
            f"times and smaller {fewer:,.0f} times; one law gives each equally often"
        )
        observed = more / max(more + fewer, 1)
        return Evidence(values.max(), draws=self.draws, text=text, expected=0.5, observed=observed).times(1 / self.size)

    @property
    def largest_gap(self) -> float:
        if not self.draws:
            return 1.0
        return float(abs(self.counts).max(initial=0) / self.draws)

    def error_bounds(self, miss_rate: float) -> tuple[float, float]:
        if not self.draws:
            return 0.0, 1.0
        lower, upper = evalues.gap_bounds(self.largest_gap, self.size, self.draws, miss_rate, width=2)
        return lower - self.null.sampler_error, upper + self.null.sampler_error


def elements(null: NullLaw, tolerance: float) -> Differences:
    def name(element: int) -> str:
        return f"the count of {null.instance.element_name(element)}"

    return Differences(null, null.instance.n, lambda masks: masks, name, tolerance)


def pairs(null: NullLaw, tolerance: float) -> Differences:
    """Of consecutive elements, which tend to lie near one another and so to interact."""

    def both(masks: Array) -> Array:
        return masks[:, :-1] & masks[:, 1:]

    def name(first: int) -> str:
        return f"the count of the pair {null.instance.set_name([first, first + 1])}"

    return Differences(null, null.instance.n - 1, both, name, tolerance)


def sums(null: NullLaw, tolerance: float) -> Differences:
    """Counts in subsets."""
    n = null.instance.n
    logs = null.kind.element_log_weights()
    subsets = telling_subsets(np.zeros(n) if logs is None else logs)
    matrix = np.column_stack(list(subsets.values())).astype(np.float32)
    names = [f"the count among {name}" for name in subsets]
    return Differences(null, len(names), lambda masks: masks @ matrix, names.__getitem__, tolerance)
