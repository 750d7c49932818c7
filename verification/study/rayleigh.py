"""Whether a law is strongly Rayleigh: certified, refuted or unknown."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

from ...instances import DPP, KDPP, InputError, Instance, SpanningTrees, Table
from ...instances.kernels import MAX_FORMED, FunctionKernel, Kernel
from .conditionals import concentration
from .refutation import line_without_real_roots, negative_difference
from .small_law import complement, core, minor, shape
from .squares import sum_of_squares

# The limits of the search for sums of squares.
MAX_ELEMENTS = 9
MAX_ATTEMPTS = 150


class _Certifier:
    """By Wagner and Wei's criterion: g is stable if each one-element minor is, and one Δ_ij is never negative."""

    def __init__(self) -> None:
        self.squares: list[dict[str, Any]] = []
        self._known: dict[object, bool] = {}
        self._attempts = 0

    def is_stable(self, law: Table) -> bool:
        law = core(law)
        key = shape(law)
        if key not in self._known:
            self._known[key] = _by_closed_form(law) is not None or self._by_squares(law)
        return self._known[key]

    def _by_squares(self, law: Table) -> bool:
        if law.n > MAX_ELEMENTS or min(law.k, law.n - law.k) <= 2:
            return False
        if not all(self.is_stable(minor(law, [e])) and self.is_stable(minor(law, deleted=[e])) for e in range(law.n)):
            return False
        for pair in combinations(range(law.n), 2):
            self._attempts += 1
            if self._attempts > MAX_ATTEMPTS:
                return False
            found = sum_of_squares(law, pair)
            if found:
                self.squares.append({"sets": list(law.sets), "weights": list(law.integer_weights.values()), **found})
                return True
        return False


def _by_closed_form(law: Table) -> str | None:
    """Why a law with no certain or impossible element is stable, if a closed form shows it."""
    if min(law.k, law.n - law.k) <= 1:
        return "its polynomial, or its complement's, is linear with positive coefficients"
    if len(set(law.integer_weights.values())) == 1 and len(law.sets) == math.comb(law.n, law.k):
        return "its polynomial is elementary symmetric"
    if any(each.k == 2 and line_without_real_roots(each) is None for each in (law, complement(law))):
        return "its polynomial, or its complement's, is a quadratic form with one positive eigenvalue"
    return None


@dataclass(frozen=True)
class Rayleigh:
    """Whether a law is strongly Rayleigh, that is, whether its generating polynomial is real stable.

    Attributes
    ----------
    verdict : str
        "certified", "refuted" or "unknown".
    reason : str
        Why, in words.
    certificate : dict or None
        What proves a "certified": a determinantal form, a closed form, or rational sums of squares.
    witness : dict or None
        What proves a "refuted": a rational point with a negative Rayleigh difference, or a line without real roots.

    Examples
    --------
    >>> import isowalk as iw
    >>> result = iw.study("fano").strongly_rayleigh
    >>> result.verdict, result.is_negatively_correlated
    ('refuted', True)
    """

    verdict: str
    reason: str
    _law: Callable[[], Table] = field(repr=False)
    certificate: dict[str, Any] | None = field(default=None, repr=False)
    witness: dict[str, Any] | None = field(default=None, repr=False)

    @cached_property
    def largest_covariance(self) -> tuple[Fraction, tuple[int, int] | None]:
        """The largest covariance of two elements, with the pair that has it."""
        rows = concentration(self._law())
        pairs = ((-term, (row.element, j)) for row in rows for j, term in row.terms.items() if j > row.element)
        return max(pairs, default=(Fraction(0), None))

    @property
    def is_negatively_correlated(self) -> bool:
        """Whether no two elements have a positive covariance."""
        return self.verdict == "certified" or self.largest_covariance[0] <= 0

    @property
    def is_log_concave(self) -> bool:
        """Whether the generating polynomial is log-concave."""
        return self.verdict == "certified" or self._law().is_log_concave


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


def decide(instance: Instance, small_law: Callable[[], Table]) -> Rayleigh:
    """A table's `strongly_rayleigh=True` is a promise and no certificate, so it is not consulted."""
    if isinstance(instance, KDPP) and (doubt := _doubt_about(instance.kernel)):
        return Rayleigh("unknown", doubt, small_law)
    if isinstance(instance, SpanningTrees | KDPP | DPP):
        source = "the graph" if isinstance(instance, SpanningTrees) else "the positive semidefinite kernel"
        reason = f"its polynomial is determinantal, by {source}"
        return Rayleigh("certified", reason, small_law, {"form": "determinantal", "of": repr(instance)})
    law = small_law()
    if closed := _by_closed_form(core(law)):
        return Rayleigh("certified", closed, small_law, {"form": "closed form", "reason": closed})
    if witness := negative_difference(law):
        point = ", ".join("·" if e in witness["pair"] else str(x) for e, x in enumerate(witness["point"]))
        reason = f"Δ for the pair {witness['pair']} is {witness['difference']} at z = ({point})"
        return Rayleigh("refuted", reason, small_law, witness=witness)
    for name, quadratic in (("g", law), ("the complement's polynomial", complement(law))):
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
