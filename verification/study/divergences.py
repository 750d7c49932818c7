"""Divergences of a given ν, in high precision."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import mpmath

from ...instances import Subset, Table
from .contraction import Candidate

Nu = Sequence[Fraction]  # a probability for each of the law's sets
PRECISE: Any = mpmath.MPContext()
PRECISE.dps = 80
NEAR = Fraction(1, 2**40)


def precise(value: Fraction) -> Any:
    return PRECISE.mpf(value.numerator) / value.denominator


def _h(x: Any) -> Any:
    """(1 + x)·ln(1 + x) - x, which is never negative."""
    if abs(x) < 1e-35:
        return x * x / 2
    return 1 if x == -1 else (1 + x) * PRECISE.log1p(x) - x


def _divergence(first: Sequence[Fraction], second: Sequence[Fraction]) -> Any:
    """Σ a·ln(a/b) for lists with one sum, as Σ b·h(a/b - 1), whose terms cannot cancel."""
    return sum((precise(b) * _h(precise((a - b) / b)) for a, b in zip(first, second, strict=True) if b), PRECISE.zero)


def support(law: Table, nu: Nu) -> dict[Subset, Fraction]:
    """The sets that ν can draw, with their probabilities."""
    return {subset: chance for subset, chance in zip(law.sets, nu, strict=True) if chance}


def divergences(law: Table, nu: Nu) -> tuple[Any, Any, Any]:
    """KL(ν‖μ), then k·KL(νD‖μD), then (n - k)·KL(ν̄D‖μ̄D)."""
    shares = law.sums_by_element(nu)
    outside = _divergence([1 - q for q in shares], [1 - p for p in law.marginals])
    return _divergence(nu, law.probabilities), _divergence(shares, law.marginals), outside


def as_nu(law: Table, candidate: Candidate) -> Nu:
    """A float candidate as exact probabilities."""
    if candidate.is_limit:
        direction = candidate.log_ratios / (abs(candidate.log_ratios).max() or 1)
        weights = [p * (1 + NEAR * Fraction(x)) for p, x in zip(law.probabilities, direction.tolist(), strict=True)]
    else:
        logs = candidate.log_ratios + law.log_probabilities
        weights = [Fraction(round(math.exp(x) * 2**100)) for x in (logs - logs.max()).tolist()]
    total = sum(weights)
    return [weight / total for weight in weights]
