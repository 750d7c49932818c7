"""All the tests of one instance, on one stream of draws."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...instances import Array, SpanningTrees
from . import bias, evalues, means, second_opinion
from .dependence import Evenness, Neighbours, Repeats
from .events import Event, Evidence, Test
from .oracle import MomentOracle, Oracle, TableOracle


class Trial:
    """The tests and their weights are fixed before the first draw, and the weights sum to at most 1.

    So for a right sampler the best score ever reaches ln(1/α) with probability at most α, however long the
    trial runs and whenever it is read. A `focus` is an event that takes half of all the weight.
    """

    elements: bias.Rates | second_opinion.Differences
    pairs: bias.Rates | second_opinion.Differences

    def __init__(
        self, oracle: Oracle, tolerance: float, focus: Event | None = None, entropy: Sequence[int] = ()
    ) -> None:
        """`entropy` seeds the second opinion, where one is used."""
        self.oracle, self.draws = oracle, 0
        self.history: list[tuple[int, float]] = []  # the observed distance as the draws grew
        focus = focus if focus and focus.fits(oracle) else None
        self._rest = 0.0 if focus is None else math.log(0.5)
        self._focus = None if focus is None else bias.one_event(oracle, focus, 0.5, tolerance)
        self.is_exact = isinstance(oracle, TableOracle | MomentOracle)
        known: Any = bias if self.is_exact else second_opinion
        self.elements, self.pairs = known.elements(oracle, 0.18, tolerance), known.pairs(oracle, 0.1, tolerance)
        self.table = bias.outcomes(oracle, 0.08, tolerance) if isinstance(oracle, TableOracle) else None
        self._tests: list[Test] = [
            self.elements,
            self.pairs,
            Neighbours(0.07, tolerance),
            Repeats(oracle, 0.02, tolerance),
        ]
        # A law within the tolerance may put some mass on impossible draws, or have more even counts.
        if tolerance:
            self._tests += [bias.one_event(oracle, Event("impossible"), 0.04, tolerance)]
        elif self.is_exact:
            self._tests += [Evenness(oracle, 0.04)]
        if self.table and isinstance(oracle, TableOracle):
            self._tests += [self.table, means.log_probability(oracle, 0.04, tolerance)]
            self._tests += [bias.LearnedSets(oracle, self.table, 0.44 if tolerance else 0.04, tolerance)]
            self._tests += [] if tolerance else [bias.WholeLaw(oracle, self.table, 0.4)]
            self._tests += [bias.sizes(oracle, 0.03, tolerance)] if oracle.instance.k is None else []
        elif self.is_exact:
            self._tests += [means.linear(oracle, 0.25, tolerance), means.spreads(oracle, 0.14, tolerance)]
        self._partners = None
        if not self.table and not (self.is_exact and isinstance(oracle.instance, SpanningTrees)):
            self._tests += [second_opinion.sums(oracle, 0.2, tolerance)]
            self._partners = np.random.default_rng([*entropy, 2**32 - 1] if entropy else None)

    @property
    def total_weight(self) -> float:
        return math.exp(self._rest) * sum(test.weight for test in self._tests) + (
            self._focus.weight if self._focus else 0
        )

    def add(self, rows: Array, is_well_formed: Array) -> Array:
        """Take in draws, and return which of them are possible."""
        batch = self.oracle.describe(rows, is_well_formed)
        if self._partners is not None:
            batch = replace(batch, partners=self.oracle.second_opinion(len(rows), self._partners))
        for test in [*self._tests, *([self._focus] if self._focus else [])]:
            test.add(batch)
        self.draws += len(rows)
        if not self.history or self.draws >= 1.2 * self.history[-1][0]:
            self.history.append((self.draws, self.observed_distance))
        return batch.is_possible

    def all_evidence(self) -> list[Evidence]:
        """Each test's strongest, the best first."""
        found = [replace(evidence := test.strongest(), score=evidence.score + self._rest) for test in self._tests]
        found += [self._focus.strongest()] if self._focus else []
        return sorted(found, key=lambda evidence: -evidence.score)

    @property
    def largest_gap(self) -> float:
        return max(self.elements.largest_gap, self.pairs.largest_gap)

    @property
    def observed_distance(self) -> float:
        """Total variation from the draws' own frequencies, or without a table the largest gap of an element or pair."""
        if self.table is None:
            return self.largest_gap
        return float(np.maximum(self.table.probabilities - self.table.counts / self.draws, 0).sum())

    def bounds(self, risk: float) -> tuple[float, float | None]:
        """Upper confidence bounds on the error of any element or pair tested, and on total variation.

        Each distance is attained by one event that does not depend on the draws, so one radius covers it.
        """
        radius = evalues.radius(self.draws, risk / 2) * (1 if self.is_exact else 2)  # a difference has twice the range
        whole = None if self.table is None else min(1.0, self.observed_distance + radius)
        return min(1.0, self.largest_gap + radius), whole
