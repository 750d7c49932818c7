"""Whether a law is strongly Rayleigh: certified, refuted or unknown."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

from ...instances import DPP, KDPP, InputError, Instance, SpanningTrees
from ...instances.kernels import MAX_FORMED, FunctionKernel, Kernel
from .conditionals import concentration
from .refutation import line_without_real_roots, negative_difference
from .small_law import SmallLaw
from .squares import sum_of_squares

MAX_ELEMENTS, MAX_ATTEMPTS = 9, 150  # for sums of squares


class _Certifier:
    """By Wagner and Wei's criterion: g is stable if each one-element minor is, and one Δ_ij is never negative."""

    def __init__(self) -> None:
        self.squares: list[dict[str, Any]] = []
        self._known: dict[object, bool] = {}
        self._attempts = 0

    def is_stable(self, law: SmallLaw) -> bool:
        law = law.core
        if law.shape not in self._known:
            self._known[law.shape] = _by_closed_form(law) is not None or self._by_squares(law)
        return self._known[law.shape]

    def _by_squares(self, law: SmallLaw) -> bool:
        if law.n > MAX_ELEMENTS or min(law.k, law.n - law.k) <= 2:
            return False
        if not all(self.is_stable(law.minor([e])) and self.is_stable(law.minor(deleted=[e])) for e in range(law.n)):
            return False
        for pair in combinations(range(law.n), 2):
            self._attempts += 1
            if self._attempts > MAX_ATTEMPTS:
                return False
            if found := sum_of_squares(law, pair):
                self.squares.append({"sets": law.sets, "weights": list(law.weights.values()), **found})
                return True
        return False


def _by_closed_form(core: SmallLaw) -> str | None:
    if min(core.k, core.n - core.k) <= 1:
        return "its polynomial, or its complement's, is linear with positive coefficients"
    if len(set(core.weights.values())) == 1 and len(core.sets) == math.comb(core.n, core.k):
        return "its polynomial is elementary symmetric"
    if any(law.k == 2 and line_without_real_roots(law) is None for law in (core, core.complement)):
        return "its polynomial, or its complement's, is a quadratic form with one positive eigenvalue"
    return None


@dataclass(frozen=True)
class Rayleigh:
    """`verdict` is "certified" (see `certificate`), "refuted" (see `witness`) or "unknown"."""

    verdict: str
    reason: str
    _law: Callable[[], SmallLaw] = field(repr=False)
    certificate: dict[str, Any] | None = field(default=None, repr=False)
    witness: dict[str, Any] | None = field(default=None, repr=False)

    @cached_property
    def largest_covariance(self) -> tuple[Fraction, tuple[int, int] | None]:
        """With the pair that has it."""
        rows = concentration(self._law())
        pairs = ((-term, (row.element, j)) for row in rows for j, term in row.terms.items() if j > row.element)
        return max(pairs, default=(Fraction(0), None))

    @property
    def is_negatively_correlated(self) -> bool:
        return self.verdict == "certified" or self.largest_covariance[0] <= 0

    @property
    def is_log_concave(self) -> bool:
        return self.verdict == "certified" or self._law().table.is_log_concave


def _doubt_about(kernel: Kernel) -> str | None:
    """Why a kernel function is no certificate. Only all of its points together show it to be semidefinite."""
    if not isinstance(kernel, FunctionKernel):
        return None
    if kernel.n > MAX_FORMED:
        return f"a kernel function on over {MAX_FORMED:,} points is too large to be shown positive semidefinite"
    try:
        kernel.sample(kernel.n)
    except InputError as error:
        return str(error)
    return None


def decide(instance: Instance, small_law: Callable[[], SmallLaw]) -> Rayleigh:
    """A table's `strongly_rayleigh=True` is a promise and no certificate, so it is not consulted."""
    if isinstance(instance, KDPP) and (doubt := _doubt_about(instance.kernel)):
        return Rayleigh("unknown", doubt, small_law)
    if isinstance(instance, SpanningTrees | KDPP | DPP):
        source = "the graph" if isinstance(instance, SpanningTrees) else "the positive semidefinite kernel"
        reason = f"its polynomial is determinantal, by {source}"
        return Rayleigh("certified", reason, small_law, {"form": "determinantal", "of": repr(instance)})
    law = small_law()
    if closed := _by_closed_form(law.core):
        return Rayleigh("certified", closed, small_law, {"form": "closed form", "reason": closed})
    if witness := negative_difference(law):
        point = ", ".join("·" if e in witness["pair"] else str(x) for e, x in enumerate(witness["point"]))
        reason = f"Δ for the pair {witness['pair']} is {witness['difference']} at z = ({point})"
        return Rayleigh("refuted", reason, small_law, witness=witness)
    for name, quadratic in (("g", law), ("the complement's polynomial", law.complement)):
        if quadratic.k == 2 and (witness := line_without_real_roots(quadratic)):
            reason = (
                f"{name} has no real root on the line x + s·1, for x = ({', '.join(map(str, witness['line_through']))})"
            )
            return Rayleigh("refuted", reason, small_law, witness=witness | {"of_complement": quadratic is not law})
    if (certifier := _Certifier()).is_stable(law):
        reason = (
            f"Wagner and Wei's criterion, with {len(certifier.squares)} rational sums of squares for it and its minors"
        )
        return Rayleigh("certified", reason, small_law, {"form": "sums of squares", "minors": certifier.squares})
    return Rayleigh("unknown", "the search found neither a negative Δ nor a certificate", small_law)
