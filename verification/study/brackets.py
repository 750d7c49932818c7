"""The contraction constant C = inf KL(ν‖μ) / KL(νD‖μD), between a proof and a witness."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

from ...instances import Subset
from .contraction import Candidate, Contraction
from .divergences import as_nu, divergences
from .small_law import SmallLaw

THOROUGH, QUICK = 96, 8
TARGETS = ((0.9905, 2e8), (0.97, 4e7), (0.9, 4e7), (0.75, 4e7))  # shares of the upper end, and the vertices allowed


class Bracket:
    """`lower` ≤ C ≤ `upper`, both computed on first use.

    `upper` is the ratio of `witness`, evaluated with 80 digits. `lower` is proved, and `lower_source` says how.
    """

    def __init__(self, law: SmallLaw, effort: int = THOROUGH) -> None:
        self._law, self._effort = law, effort
        self._is_trivial = len(law.sets) == 1

    @cached_property
    def _contraction(self) -> Contraction:
        return Contraction(self._law.logs, self._law.incidence / self._law.k)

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
        return ratio, {subset: chance for subset, chance in zip(self._law.sets, nu, strict=True) if chance}

    @cached_property
    def _witnessed(self) -> tuple[float, dict[Subset, Fraction]]:
        return (math.inf, {}) if self._is_trivial else self._evaluated(self.candidate)

    @property
    def upper(self) -> float:
        return self._witnessed[0]

    @property
    def witness(self) -> dict[Subset, Fraction]:
        """The ν that attains `upper`."""
        return self._witnessed[1]

    def _by_theorem(self) -> tuple[float, str]:
        law = self._law
        if self._is_trivial:
            return math.inf, "there is one set, so no ν differs from μ"
        if law.table.is_log_concave:
            return float(law.k), "theorem: C is at least the set size for a log-concave law"
        return math.nextafter(law.k / law.core.k, 0), "theorem: data processing"

    @cached_property
    def _proved(self) -> tuple[float, str]:
        from .boxes import MAX_ELEMENTS, prove

        best = self._by_theorem()
        if self._is_trivial or self._law.core.n > MAX_ELEMENTS:
            return best
        # An element in every draw adds nothing to either divergence, and only scales D.
        core, scale = self._law.core, self._law.k / self._law.core.k
        targets = list(TARGETS if core.n <= 7 else [(share, 4e7) for share, _ in TARGETS])
        while targets and (c := targets[0][0] * self.upper) > best[0]:
            outcome = prove(core, c / scale, self.variance_limit / scale, targets[0][1])
            if outcome is not None and outcome[1] is None:
                return c * (1 - 1e-14), f"branch and bound, {outcome[0]:,} boxes"
            if outcome is not None and outcome[1] is not None:  # the boxes found a better ν than the search had
                better = self._contraction.search(self._effort, outcome[1][None])
                if (evaluated := self._evaluated(better))[0] < self.upper * 0.999:
                    self.candidate, self._witnessed = better, evaluated
                    continue
            targets.pop(0)
        return best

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


def corrected_bound(law: SmallLaw) -> float:
    """(n - k)·max(1, ln(1/p_max)), which no strongly Rayleigh case has yet broken."""
    return (law.n - law.k) * max(1.0, -math.log(max(law.marginals))) if law.k else 0.0
