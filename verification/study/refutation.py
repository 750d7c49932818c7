"""Rational witnesses that a law is not strongly Rayleigh. Floats find them; only exact arithmetic accepts them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ...instances import Array, Subset, Table
from .small_law import pair_probabilities

MAX_WORK = 6 * 10**7
POLISH = {"maxfev": 500, "xatol": 1e-10, "fatol": 1e-15}


def split_by_pair(law: Table, pair: Sequence[int]) -> list[dict[Subset, int]]:
    """The polynomials a, b, c and d for which g = a + b·z_i + c·z_j + d·z_i·z_j, so that Δ_ij = b·c - a·d."""
    parts: dict[Subset, dict[Subset, int]] = {(): {}, (pair[0],): {}, (pair[1],): {}, tuple(pair): {}}
    for subset, weight in law.integer_weights.items():
        parts[tuple(e for e in pair if e in subset)][tuple(e for e in subset if e not in pair)] = weight
    return list(parts.values())


def rayleigh_difference(law: Table, pair: Sequence[int], point: Sequence[Any]) -> Fraction:
    """Δ_ij = ∂_i g·∂_j g - g·∂_i∂_j g, for the law's coprime integer weights. It does not depend on z_i or z_j."""
    a, b, c, d = (sum(w * math.prod(point[e] for e in S) for S, w in part.items()) for part in split_by_pair(law, pair))
    return Fraction(b * c - a * d) / math.gcd(*law.integer_weights.values()) ** 2


def _relative_differences(law: Table, pair: tuple[int, int], points: Array) -> Array:
    """Δ over the size of its two terms, which is negative just where Δ is."""
    points = points.copy()
    points[:, pair] = 1
    groups = law.incidence[:, pair[0]] + 2 * law.incidence[:, pair[1]]
    coefficients = np.where(groups[:, None] == np.arange(4), np.exp(law.log_probabilities)[:, None], 0)
    parts = points[:, np.array(law.sets)].prod(axis=2) @ coefficients
    first = parts[:, 1] * parts[:, 2]
    second = parts[:, 0] * parts[:, 3]
    return (first - second) / (abs(first) + abs(second) + 1e-300)


def _accepted(law: Table, pair: tuple[int, int], point: Array) -> dict[str, Any] | None:
    for denominator in (1, 10, 1000, 10**15):
        rounded = [Fraction(0 if e in pair else x).limit_denominator(denominator) for e, x in enumerate(point.tolist())]
        value = rayleigh_difference(law, pair, rounded)
        if value < 0:
            return {"pair": pair, "point": rounded, "difference": value}
    return None


def _polished(law: Table, pair: tuple[int, int], start: Array, balance: Array) -> dict[str, Any] | None:
    def value(x: Array) -> float:
        return float(_relative_differences(law, pair, x[None] * balance)[0])

    found = minimize(value, start / balance, method="Nelder-Mead", options=POLISH)
    return _accepted(law, pair, found.x * balance) if found.fun < 0 else None


def negative_difference(law: Table) -> dict[str, Any] | None:
    """A pair and a real point at which Brändén's criterion fails, if a bounded search finds one."""
    rng = np.random.default_rng(0)
    marginals = np.array(law.marginals, float)
    covariance = pair_probabilities(law) - np.outer(marginals, marginals)
    in_doubt = np.flatnonzero((marginals > 0) & (marginals < 1)).tolist()
    pairs = sorted(combinations(in_doubt, 2), key=lambda pair: -covariance[pair])
    pairs = pairs[: max(MAX_WORK // (100 * len(law.sets) * law.k), 1)]
    count = int(np.clip(MAX_WORK // (len(pairs) * len(law.sets) * law.k), 30, 3000)) // 3
    balance = np.clip((1 - marginals) / np.maximum(marginals, 1e-9), 1e-9, None)  # undoes uneven element weights
    small = sorted(rng.integers(-2, 3, (count, law.n)).tolist(), key=lambda row: sum(map(abs, row)))
    normal = rng.normal(size=(count, law.n))
    heavy_tailed = np.clip(rng.standard_cauchy((count, law.n)), -99, 99)
    points = np.vstack([np.ones(law.n), small, normal * balance, heavy_tailed * balance])
    nearest = []
    with np.errstate(all="ignore"):
        for pair in pairs:
            values = np.nan_to_num(_relative_differences(law, pair, points), nan=1)
            for index in np.flatnonzero(values < -1e-12)[:3]:
                witness = _accepted(law, pair, points[index])
                if witness:
                    return witness
            index = 1 + count + values[1 + count :].argmin()
            nearest.append((values[index], pair, points[index]))
        nearest = sorted(nearest, key=lambda entry: entry[0])[: 8 if len(law.sets) < 2000 else 1]
        return next(filter(None, (_polished(law, pair, point, balance) for _, pair, point in nearest)), None)


def line_without_real_roots(law: Table) -> dict[str, Any] | None:
    """For k = 2, a point x at which g(x + s·1) has no real root. One exists just when the law is not stable."""
    matrix = np.full((law.n, law.n), Fraction(0))
    for (i, j), weight in law.integer_weights.items():
        matrix[i, j] = matrix[j, i] = Fraction(weight)
    degrees = matrix.sum(axis=1)
    # xᵀ·form·x is a positive multiple of the discriminant, so elimination looks for a negative direction.
    form = np.outer(degrees, degrees) - degrees.sum() * matrix
    directions = np.eye(law.n, dtype=int).astype(object)
    for i in range(law.n):
        j = next((j for j in range(i + 1, law.n) if form[i, j]), 0)
        if form[i, i] < 0:
            return {"line_through": list(map(Fraction, directions[i]))}
        if form[i, i] > 0:
            factors = form[i] / form[i, i]
            form -= np.outer(factors, form[i])
            directions -= np.outer(factors, directions[i])
        elif j:
            point = directions[j] - (abs(form[j, j]) + 1) / form[i, j] * directions[i]
            return {"line_through": list(map(Fraction, point))}
    return None
