"""All the tests of one instance, on one stream of draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...instances import Array
from . import bias, evalues
from .battery import ROWS, Setting
from .events import Event, Evidence
from .null import NullLaw


class Trial:
    """The tests and their shares of α are fixed before the first draw, and the shares sum to 1.

    So for a right sampler the best log e-value in `evidence` ever reaches ln(1/α) with probability at most α, however
    long the trial runs and whenever it is read. A `focus` is an event that takes half of α.
    """

    def __init__(
        self,
        null: NullLaw,
        tolerance: float,
        focus: Event | None = None,
        entropy: Sequence[int] = (),
        max_uncertainty: float = 1.0,
    ) -> None:
        """A right sampler lies within the tolerance of a fair reading. `entropy` seeds our own sampler's draws."""
        self.null = null
        self.allowance = tolerance + min(null.uncertainty, max_uncertainty)
        setting = Setting(null, tolerance, self.allowance)
        rows = [row for row in ROWS if row.applies(setting)]
        self.tests: dict[str, Any] = {row.name: row.build(setting) for row in rows}
        weights = {row.name: row.weight for row in rows}
        if focus and focus.fits(null):
            self.tests["focus"] = bias.one_event(null, focus, self.allowance)
            weights["focus"] = sum(weights.values())
        self.shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
        self._partners = np.random.default_rng([*entropy, 2**32 - 1]) if setting.needs_partners else None
        self._evidence: list[Evidence] = []
        self.draws = 0
        self.malformed = 0
        self.history: list[tuple[int, float]] = []  # the observed distance as the draws grew

    def add(self, rows: Array, is_well_formed: Array) -> Array:
        """Take in draws, and return which of them are possible."""
        batch = self.null.describe(rows, is_well_formed)
        if self._partners is not None:
            batch = replace(batch, partners=self.null.reference_draws(len(rows), self._partners))
        for test in self.tests.values():
            test.add(batch)
        self._evidence = []
        self.draws += len(rows)
        self.malformed += len(rows) - int(np.count_nonzero(is_well_formed))
        if not self.history or self.draws >= 1.2 * self.history[-1][0]:
            self.history.append((self.draws, self.observed_distance))
        return batch.is_possible

    def evidence_of(self, name: str) -> Evidence:
        """The test's strongest, with its e-value times its share of α."""
        return self.tests[name].strongest().times(self.shares[name])

    @property
    def evidence(self) -> list[Evidence]:
        """Of each test, the best first."""
        if not self._evidence:
            self._evidence = sorted(map(self.evidence_of, self.tests), key=lambda evidence: -evidence.log_evalue)
        return self._evidence

    @property
    def table(self) -> bias.Rates | None:
        """The counts of the outcomes, if those are listed."""
        return self.tests.get("outcomes")

    @property
    def largest_gap(self) -> float:
        """Of an element or pair. A malformed draw was counted as holding none, and may hold any."""
        return max(self.tests["elements"].largest_gap, self.tests["pairs"].largest_gap) + self.malformed / self.draws

    @property
    def observed_distance(self) -> float:
        """Total variation from the draws' own frequencies, or without a table the largest gap of an element or pair."""
        if self.table is None:
            return self.largest_gap
        return float(np.maximum(self.table.probabilities - self.table.counts / self.draws, 0).sum())

    def bounds(self, miss_rate: float) -> tuple[float, float | None]:
        """Upper confidence bounds on the error of any element or pair tested, and on total variation.

        Each distance is attained by one event that does not depend on the draws, so one radius covers it.
        """
        radius = evalues.radius(self.draws, miss_rate / 2)
        if not self.null.is_exact:  # a difference of two draws has twice the range
            radius *= 2
        whole = None if self.table is None else min(1.0, self.observed_distance + radius)
        return min(1.0, self.largest_gap + radius), whole
