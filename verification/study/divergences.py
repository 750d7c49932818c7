"""Divergences of a given ν, in high precision."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import mpmath

from .contraction import Candidate
from .small_law import SmallLaw

Nu = list[Fraction]  # a probability for each of the law's sets
PRECISE: Any = mpmath.MPContext()
PRECISE.dps = 80
NEAR = Fraction(1, 2**40)


def precise(value: Fraction) -> Any:
    return PRECISE.mpf(value.numerator) / value.denominator


def _divergence(first: Sequence[Fraction], second: Sequence[Fraction]) -> Any:
    """Σ a·ln(a/b) for lists with one sum, as Σ b·h(a/b - 1), whose terms are never negative and so cannot cancel."""
    total = PRECISE.zero
    for a, b in zip(first, second, strict=True):
        if b:
            x = precise((a - b) / b)
            total += precise(b) * (x * x / 2 if abs(x) < 1e-35 else 1 if x == -1 else (1 + x) * PRECISE.log1p(x) - x)
    return total


def divergences(law: SmallLaw, nu: Nu) -> tuple[Any, Any, Any]:
    """KL(ν‖μ), then k·KL(νD‖μD), then (n - k)·KL(ν̄D‖μ̄D)."""
    shares, marginals = law.sums_by_element(nu), law.marginals
    outside = _divergence([1 - q for q in shares], [1 - p for p in marginals])
    return _divergence(nu, law.probabilities), _divergence(shares, marginals), outside


def as_nu(law: SmallLaw, candidate: Candidate) -> Nu:
    """A float candidate as exact probabilities."""
    if candidate.is_limit:
        direction = candidate.log_ratios / (abs(candidate.log_ratios).max() or 1)
        weights = [p * (1 + NEAR * Fraction(x)) for p, x in zip(law.probabilities, direction.tolist(), strict=True)]
    else:
        logs = candidate.log_ratios + law.logs
        weights = [Fraction(round(math.exp(x) * 2**100)) for x in (logs - logs.max()).tolist()]
    total = sum(weights)
    return [weight / total for weight in weights]
