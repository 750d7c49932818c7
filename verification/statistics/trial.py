"""All the tests of one instance, on one stream of draws."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...instances import Array, SpanningTrees
from . import bias, evalues, means, two_sample
from .dependence import Evenness, Neighbours, Repeats
from .events import Event, Evidence, Test
from .null import ListedNull, MomentNull, NullLaw

SLIGHT = 1e-4  # an allowance that leaves the whole-law and evenness bets their power


class Trial:
    """The tests and their weights are fixed before the first draw, and the weights sum to at most 1.

    So for a right sampler the best score ever reaches ln(1/α) with probability at most α, however long the
    trial runs and whenever it is read. A `focus` is an event that takes half of all the weight.
    """

    elements: bias.Rates | two_sample.Differences
    pairs: bias.Rates | two_sample.Differences

    def __init__(
        self,
        null: NullLaw,
        tolerance: float,
        focus: Event | None = None,
        entropy: Sequence[int] = (),
        max_uncertainty: float = 1.0,
    ) -> None:
        """A right sampler lies within the tolerance of a fair reading. `entropy` seeds the second opinion."""
        self.null, self._tolerance = null, tolerance
        self.allowance = allowance = tolerance + min(null.uncertainty, max_uncertainty)
        self.draws = self.malformed = 0
        self.history: list[tuple[int, float]] = []  # the observed distance as the draws grew
        focus = focus if focus and focus.fits(null) else None
        self._rest = 0.0 if focus is None else math.log(0.5)
        self.focus = None if focus is None else bias.one_event(null, focus, 0.5, allowance)
        self.is_exact = isinstance(null, ListedNull | MomentNull)
        known: Any = bias if self.is_exact else two_sample
        self.elements = known.elements(null, 0.18, allowance)
        self.pairs = known.pairs(null, 0.1, allowance)
        self.table = bias.outcomes(null, 0.08, allowance) if isinstance(null, ListedNull) else None
        self.tests = {"elements": self.elements, "pairs": self.pairs, **self._further_tests()}
        self._partners = None
        if "paired sums" in self.tests:
            self._partners = np.random.default_rng([*entropy, 2**32 - 1] if entropy else None)

    def _further_tests(self) -> dict[str, Test]:
        null, allowance = self.null, self.allowance
        is_slight = allowance <= SLIGHT
        tests: dict[str, Test] = {
            "neighbours": Neighbours(0.07, self._tolerance),  # independent draws are symmetric under any reading
            "repeats": Repeats(null, 0.02, allowance),
        }
        if allowance:  # without one, a single impossible draw is a finding
            tests["impossible"] = bias.one_event(null, Event("impossible"), 0.02 if is_slight else 0.04, allowance)
        if self.is_exact and is_slight:
            tests["evenness"] = Evenness(null, 0.02 if allowance else 0.04, allowance)
        if self.table and isinstance(null, ListedNull):
            tests["outcomes"] = self.table
            tests["log-probability"] = means.log_probability(null, 0.04, allowance)
            tests["learned sets"] = bias.LearnedSets(null, self.table, 0.04 if is_slight else 0.44, allowance)
            if is_slight:
                tests["whole law"] = bias.WholeLaw(null, self.table, 0.4, allowance)
            if null.instance.k is None:
                tests["sizes"] = bias.sizes(null, 0.03, allowance)
            return tests
        if self.is_exact:
            tests["sums"] = means.linear(null, 0.25, allowance)
            tests["spreads"] = means.spreads(null, 0.14, allowance)
        if not (self.is_exact and isinstance(null.instance, SpanningTrees)) and null.has_sampler:
            tests["paired sums"] = two_sample.sums(null, 0.2, allowance)
        return tests

    @property
    def has_reference(self) -> bool:
        return self.is_exact or self._partners is not None

    @property
    def total_share(self) -> float:
        focus_share = self.focus.share if self.focus else 0
        return math.exp(self._rest) * sum(test.share for test in self.tests.values()) + focus_share

    def add(self, rows: Array, is_well_formed: Array) -> Array:
        """Take in draws, and return which of them are possible."""
        batch = self.null.describe(rows, is_well_formed)
        if self._partners is not None:
            batch = replace(batch, partners=self.null.reference_draws(len(rows), self._partners))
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
        found = [replace(evidence, log_evalue=evidence.log_evalue + self._rest) for evidence in found]
        found += [self.focus.strongest()] if self.focus else []
        return sorted(found, key=lambda evidence: -evidence.log_evalue)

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
