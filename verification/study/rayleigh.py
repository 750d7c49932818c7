"""Whether a law is strongly Rayleigh: certified, refuted or unknown."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

from ...instances import InputError, Instance, Table
from ..kinds import as_kind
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


def _refutation(law: Table) -> tuple[str, dict[str, Any]] | None:
    """A reason, and the witness for it."""
    witness = negative_difference(law)
    if witness:
        point = ", ".join("·" if e in witness["pair"] else str(x) for e, x in enumerate(witness["point"]))
        return f"Δ for the pair {witness['pair']} is {witness['difference']} at z = ({point})", witness
    for name, quadratic in (("g", law), ("the complement's polynomial", complement(law))):
        witness = line_without_real_roots(quadratic) if quadratic.k == 2 else None
        if witness:
            point = ", ".join(map(str, witness["line_through"]))
            reason = f"{name} has no real root on the line x + s·1, for x = ({point})"
            return reason, witness | {"of_complement": quadratic is not law}
    return None


def decide(instance: Instance, small_law: Callable[[], Table]) -> Rayleigh:
    """A table's `strongly_rayleigh=True` is a promise and no certificate, so it is not consulted."""
    try:
        structure = as_kind(instance).determinantal_by()
    except InputError as doubt:
        return Rayleigh("unknown", str(doubt), small_law)
    if structure:
        reason = f"its polynomial is determinantal, by {structure}"
        return Rayleigh("certified", reason, small_law, {"form": "determinantal", "of": repr(instance)})
    law = small_law()
    closed = _by_closed_form(core(law))
    if closed:
        return Rayleigh("certified", closed, small_law, {"form": "closed form", "reason": closed})
    refutation = _refutation(law)
    if refutation:
        return Rayleigh("refuted", refutation[0], small_law, witness=refutation[1])
    certifier = _Certifier()
    if certifier.is_stable(law):
        count = len(certifier.squares)
        reason = f"Wagner and Wei's criterion, with {count} rational sums of squares for it and its minors"
        return Rayleigh("certified", reason, small_law, {"form": "sums of squares", "minors": certifier.squares})
    return Rayleigh("unknown", "the search found neither a negative Δ nor a certificate", small_law)
