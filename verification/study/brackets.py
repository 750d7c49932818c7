"""The contraction constant C = inf KL(ν‖μ) / KL(νD‖μD), between a proof and a witness."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

from ...instances import Array, Subset, Table
from .contraction import Candidate, Contraction
from .divergences import as_nu, divergences, support
from .small_law import core

THOROUGH = 96
QUICK = 8
TARGETS = ((0.9905, 2e8), (0.97, 4e7), (0.9, 4e7), (0.75, 4e7))  # shares of the upper end, and the vertices allowed


class Bracket:
    """The contraction constant C = inf KL(ν‖μ) / KL(νD‖μD) of a law μ, where D picks one element of the set.

    Each end is computed on first use.

    Attributes
    ----------
    lower : float
        A proved lower bound on C.
    lower_source : str
        How `lower` was proved.
    upper : float
        The ratio of `witness`, evaluated with 80 digits.
    witness : dict
        The ν that attains `upper`, as exact probabilities of sets.

    Examples
    --------
    >>> import isowalk as iw
    >>> round(iw.study("K4").entropy_constant.upper, 5)
    3.41902
    """

    def __init__(self, law: Table, effort: int = THOROUGH) -> None:
        self._law = law
        self._effort = effort
        self._is_trivial = len(law.sets) == 1

    @cached_property
    def _contraction(self) -> Contraction:
        return Contraction(self._law.log_probabilities, self._law.incidence / self._law.k)

    @cached_property
    def candidate(self) -> Candidate:
        return self._contraction.search(self._effort)

    @property
    def estimate(self) -> float:
        """The search's own float value of the upper end."""
        return math.inf if self._is_trivial else self.candidate.ratio

    @property
    def variance_limit(self) -> float:
        """The ratio as ν → μ, which is no less than C."""
        return math.inf if self._is_trivial else self._contraction.variance_limit.ratio

    def _evaluated(self, candidate: Candidate) -> tuple[float, dict[Subset, Fraction]]:
        nu = as_nu(self._law, candidate)
        above, below, _ = divergences(self._law, nu)
        ratio = math.nextafter(float(self._law.k * above / below), math.inf) if below else math.inf
        return ratio, support(self._law, nu)

    @cached_property
    def _witnessed(self) -> tuple[float, dict[Subset, Fraction]]:
        return (math.inf, {}) if self._is_trivial else self._evaluated(self.candidate)

    @property
    def upper(self) -> float:
        return self._witnessed[0]

    @property
    def witness(self) -> dict[Subset, Fraction]:
        return self._witnessed[1]

    @cached_property
    def _proved(self) -> tuple[float, str]:
        from .boxes import MAX_ELEMENTS, prove

        if self._is_trivial:
            return math.inf, "there is one set, so no ν differs from μ"
        # An element in every draw adds nothing to either divergence, and only scales D.
        inner = core(self._law)
        scale = self._law.k / inner.k
        if self._law.is_log_concave:
            by_theorem = float(self._law.k), "theorem: C is at least the set size for a log-concave law"
        else:
            by_theorem = math.nextafter(scale, 0), "theorem: data processing"
        if inner.n > MAX_ELEMENTS:
            return by_theorem
        for share, max_vertices in TARGETS:
            while (c := share * self.upper) > by_theorem[0]:
                budget = max_vertices if inner.n <= 7 else min(max_vertices, 4e7)
                boxes, tilt = prove(inner, c / scale, self.variance_limit / scale, budget) or (None, None)
                if boxes is not None and tilt is None:
                    return c * (1 - 1e-14), f"branch and bound, {boxes:,} boxes"
                if tilt is None or not self._improves_witness(tilt):
                    break
        return by_theorem

    def _improves_witness(self, tilt: Array) -> bool:
        """Search again from a ν that the boxes found, and keep the result if it is clearly better."""
        candidate = self._contraction.search(self._effort, tilt[None])
        evaluated = self._evaluated(candidate)
        is_better = evaluated[0] < self.upper * 0.999
        if is_better:
            self.candidate = candidate
            self._witnessed = evaluated
        return is_better

    @property
    def lower(self) -> float:
        return self._proved[0]

    @property
    def lower_source(self) -> str:
        return self._proved[1]

    def to_json(self) -> dict[str, Any]:
        ends = {"lower": self.lower, "upper": self.upper, "variance_limit": self.variance_limit}
        witness = [{"set": subset, "probability": str(chance)} for subset, chance in self.witness.items()]
        return ends | {"lower_source": self.lower_source, "witness": witness}

    def __repr__(self) -> str:
        return f"[{self.lower:.6f}, {self.upper:.6f}] (lower end by {self.lower_source})"


def slides_bound(n: int, k: int) -> float:
    """(n - k)·ln(n/k), which holds for equal marginals and can fail for nearly equal ones."""
    return (n - k) * math.log(n / k) if k else 0.0


def corrected_bound(law: Table) -> float:
    """(n - k)·max(1, ln(1/p_max)), which no strongly Rayleigh case has yet broken."""
    return (law.n - law.k) * max(1.0, -math.log(max(law.marginals))) if law.k else 0.0
