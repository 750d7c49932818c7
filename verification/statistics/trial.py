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

SLIGHT = 1e-4  # an allowance that leaves the whole-law and evenness bets their power


class Trial:
    """The tests and their weights are fixed before the first draw, and the weights sum to at most 1.

    So for a right sampler the best score ever reaches ln(1/α) with probability at most α, however long the
    trial runs and whenever it is read. A `focus` is an event that takes half of all the weight.
    """

    elements: bias.Rates | second_opinion.Differences
    pairs: bias.Rates | second_opinion.Differences

    def __init__(
        self,
        oracle: Oracle,
        tolerance: float,
        focus: Event | None = None,
        entropy: Sequence[int] = (),
        max_uncertainty: float = 1.0,
    ) -> None:
        """A right sampler lies within the tolerance of a fair reading. `entropy` seeds the second opinion."""
        self.oracle, self._tolerance = oracle, tolerance
        self.allowance = allowance = tolerance + min(oracle.uncertainty, max_uncertainty)
        self.draws = self.malformed = 0
        self.history: list[tuple[int, float]] = []  # the observed distance as the draws grew
        focus = focus if focus and focus.fits(oracle) else None
        self._rest = 0.0 if focus is None else math.log(0.5)
        self.focus = None if focus is None else bias.one_event(oracle, focus, 0.5, allowance)
        self.is_exact = isinstance(oracle, TableOracle | MomentOracle)
        known: Any = bias if self.is_exact else second_opinion
        self.elements = known.elements(oracle, 0.18, allowance)
        self.pairs = known.pairs(oracle, 0.1, allowance)
        self.table = bias.outcomes(oracle, 0.08, allowance) if isinstance(oracle, TableOracle) else None
        self.tests = {"elements": self.elements, "pairs": self.pairs, **self._further_tests()}
        self._partners = None
        if "paired sums" in self.tests:
            self._partners = np.random.default_rng([*entropy, 2**32 - 1] if entropy else None)

    def _further_tests(self) -> dict[str, Test]:
        oracle, allowance = self.oracle, self.allowance
        is_slight = allowance <= SLIGHT
        tests: dict[str, Test] = {
            "neighbours": Neighbours(0.07, self._tolerance),  # independent draws are symmetric under any reading
            "repeats": Repeats(oracle, 0.02, allowance),
        }
        if allowance:  # without one, a single impossible draw is a finding
            tests["impossible"] = bias.one_event(oracle, Event("impossible"), 0.02 if is_slight else 0.04, allowance)
        if self.is_exact and is_slight:
            tests["evenness"] = Evenness(oracle, 0.02 if allowance else 0.04, allowance)
        if self.table and isinstance(oracle, TableOracle):
            tests["outcomes"] = self.table
            tests["log-probability"] = means.log_probability(oracle, 0.04, allowance)
            tests["learned sets"] = bias.LearnedSets(oracle, self.table, 0.04 if is_slight else 0.44, allowance)
            if is_slight:
                tests["whole law"] = bias.WholeLaw(oracle, self.table, 0.4, allowance)
            if oracle.instance.k is None:
                tests["sizes"] = bias.sizes(oracle, 0.03, allowance)
            return tests
        if self.is_exact:
            tests["sums"] = means.linear(oracle, 0.25, allowance)
            tests["spreads"] = means.spreads(oracle, 0.14, allowance)
        if not (self.is_exact and isinstance(oracle.instance, SpanningTrees)) and oracle.has_second_opinion:
            tests["paired sums"] = second_opinion.sums(oracle, 0.2, allowance)
        return tests

    @property
    def has_reference(self) -> bool:
        return self.is_exact or self._partners is not None

    @property
    def total_weight(self) -> float:
        focus_weight = self.focus.weight if self.focus else 0
        return math.exp(self._rest) * sum(test.weight for test in self.tests.values()) + focus_weight

    def add(self, rows: Array, is_well_formed: Array) -> Array:
        """Take in draws, and return which of them are possible."""
        batch = self.oracle.describe(rows, is_well_formed)
        if self._partners is not None:
            batch = replace(batch, partners=self.oracle.second_opinion(len(rows), self._partners))
        for test in [*self.tests.values(), *([self.focus] if self.focus else [])]:
            test.add(batch)
        self.draws += len(rows)
        self.malformed += len(rows) - int(np.count_nonzero(is_well_formed))
        if not self.history or self.draws >= 1.2 * self.history[-1][0]:
            self.history.append((self.draws, self.observed_distance))
        return batch.is_possible

    def all_evidence(self) -> list[Evidence]:
        """Each test's strongest, the best first."""
        found = [test.strongest() for test in self.tests.values()]
        found = [replace(evidence, score=evidence.score + self._rest) for evidence in found]
        found += [self.focus.strongest()] if self.focus else []
        return sorted(found, key=lambda evidence: -evidence.score)

    @property
    def largest_gap(self) -> float:
        """Of an element or pair. A malformed draw was counted as holding none, and may hold any."""
        return max(self.elements.largest_gap, self.pairs.largest_gap) + self.malformed / self.draws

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
