"""Rational witnesses that a law is not strongly Rayleigh. Floats find them; only exact arithmetic accepts them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ...instances import Array
from .small_law import SmallLaw

MAX_WORK = 6 * 10**7


def rayleigh_difference(law: SmallLaw, pair: Sequence[int], point: Sequence[Any]) -> Fraction:
    """Δ_ij = ∂_i g·∂_j g - g·∂_i∂_j g, for the law's coprime integer weights. It does not depend on z_i or z_j."""
    parts = [Fraction(0)] * 4
    for subset, weight in law.weights.items():
        parts[(pair[0] in subset) + 2 * (pair[1] in subset)] += weight * math.prod(
            point[e] for e in subset if e not in pair
        )
    return (parts[1] * parts[2] - parts[0] * parts[3]) / math.gcd(*law.weights.values()) ** 2


def _relative_differences(law: SmallLaw, pair: tuple[int, int], points: Array) -> Array:
    """Δ over the size of its two terms, which is negative just where Δ is."""
    points = points.copy()
    points[:, pair] = 1
    groups = law.incidence[:, pair[0]] + 2 * law.incidence[:, pair[1]]
    parts = points[:, np.array(law.sets)].prod(axis=2) @ ((groups[:, None] == np.arange(4)) * np.exp(law.logs)[:, None])
    first, second = parts[:, 1] * parts[:, 2], parts[:, 0] * parts[:, 3]
    return (first - second) / (abs(first) + abs(second) + 1e-300)


def _accepted(law: SmallLaw, pair: tuple[int, int], point: Array) -> dict[str, Any] | None:
    for denominator in (1, 10, 1000, 10**15):
        rounded = [Fraction(0 if e in pair else x).limit_denominator(denominator) for e, x in enumerate(point.tolist())]
        if (value := rayleigh_difference(law, pair, rounded)) < 0:
            return {"pair": pair, "point": rounded, "difference": value}
    return None


def negative_difference(law: SmallLaw) -> dict[str, Any] | None:
    """A pair and a real point at which Brändén's criterion fails, if a bounded search finds one."""
    rng, n = np.random.default_rng(0), law.n
    marginals = np.array(law.marginals, float)
    covariance = law.incidence.T @ (law.incidence * np.exp(law.logs)[:, None]) - np.outer(marginals, marginals)
    pairs = sorted(
        combinations(np.flatnonzero((marginals > 0) & (marginals < 1)).tolist(), 2), key=lambda pair: -covariance[pair]
    )
    pairs = pairs[: max(MAX_WORK // (100 * len(law.sets) * law.k), 1)]
    count = int(np.clip(MAX_WORK // (len(pairs) * len(law.sets) * law.k), 30, 3000)) // 3
    balance = np.clip((1 - marginals) / np.maximum(marginals, 1e-9), 1e-9, None)  # undoes uneven element weights
    small = sorted(rng.integers(-2, 3, (count, n)).tolist(), key=lambda row: sum(map(abs, row)))
    points = np.vstack(
        [
            np.ones(n),
            small,
            rng.normal(size=(count, n)) * balance,
            np.clip(rng.standard_cauchy((count, n)), -99, 99) * balance,
        ]
    )
    nearest = []
    with np.errstate(all="ignore"):
        for pair in pairs:
            values = np.nan_to_num(_relative_differences(law, pair, points), nan=1)
            for index in np.flatnonzero(values < -1e-12)[:3]:
                if witness := _accepted(law, pair, points[index]):
                    return witness
            index = 1 + count + values[1 + count :].argmin()
            nearest.append((values[index], pair, points[index]))
        for _, pair, point in sorted(nearest, key=lambda entry: entry[0])[: 8 if len(law.sets) < 2000 else 1]:

            def value(x: Array, pair: tuple[int, int] = pair) -> float:
                return float(_relative_differences(law, pair, x[None] * balance)[0])

            found = minimize(
                value, point / balance, method="Nelder-Mead", options={"maxfev": 500, "xatol": 1e-10, "fatol": 1e-15}
            )
            if found.fun < 0 and (witness := _accepted(law, pair, found.x * balance)):
                return witness
    return None


def line_without_real_roots(law: SmallLaw) -> dict[str, Any] | None:
    """For k = 2, a point x at which g(x + s·1) has no real root. One exists just when the law is not stable."""
    n = law.n
    matrix = np.full((n, n), Fraction(0))
    for (i, j), weight in law.weights.items():
        matrix[i, j] = matrix[j, i] = Fraction(weight)
    degrees = matrix.sum(axis=1)
    # xᵀ·form·x is a positive multiple of the discriminant, so elimination looks for a negative direction.
    form, directions = np.outer(degrees, degrees) - degrees.sum() * matrix, np.eye(n, dtype=int).astype(object)
    for i in range(n):
        j = next((j for j in range(i + 1, n) if form[i, j]), 0)
        if form[i, i] < 0:
            return {"line_through": list(map(Fraction, directions[i]))}
        if form[i, i] > 0:
            factors = form[i] / form[i, i]
            form, directions = form - np.outer(factors, form[i]), directions - np.outer(factors, directions[i])
        elif j:
            return {
                "line_through": list(map(Fraction, directions[j] - (abs(form[j, j]) + 1) / form[i, j] * directions[i]))
            }
    return None
