"""The up-down walk on a k-DPP, in O(k²) a step.

With A = (C_S)⁻¹, c = A·C_{S,e} and s = 1 - C_{e,S}·c, det C_{S+e-f} / det C_S = s·A_ff + c_f². The state is
a Cholesky factor of C_S, updated by rotations, and the diagonal of A. Both are rebuilt every few exchanges,
and at once when an update cancels, so errors do not add up.
"""

import math

import numpy as np

from ...instances import KDPP, Array
from ...instances.kernels import FunctionKernel
from ..compiler import compiled, compiled_step
from ..streams import State, below, choose, stream
from ..walk import Walk, log_binomial
from .algebra import dot, solve_lower, solve_transposed
from .geometry import EPSILON, Geometry, pivoted_factor
from .spectrum import spectrum

AHEAD = 256


@compiled_step
def _project(
    data: Array, is_features: bool, members: Array, count: int, e: int, lower: Array, y: Array, c: Array
) -> float:
    """Set y and c for e against the first `count` members, and return s."""
    for i in range(count):
        y[i] = dot(data[e], data[members[i]], data.shape[1]) if is_features else data[e, members[i]]
    solve_lower(lower, y, count)
    for i in range(count):
        c[i] = y[i]
    solve_transposed(lower, c, count)
    return 1 - dot(y, y, count)


@compiled_step
def _append(data: Array, is_features: bool, members: Array, count: int, lower: Array, inverse: Array, c: Array) -> None:
    s = max(_project(data, is_features, members, count, members[count], lower, lower[count], c), EPSILON)
    lower[count, count] = np.sqrt(s)
    for i in range(count):
        inverse[i] += c[i] ** 2 / s
    inverse[count] = 1 / s


@compiled_step
def _remove(members: Array, f: int, lower: Array, inverse: Array, column: Array) -> bool:
    """Take out member f and close the gap. Returns whether the diagonal of A kept its digits."""
    k = len(members)
    for i in range(k):
        column[i] = i == f
    solve_lower(lower, column, k)
    solve_transposed(lower, column, k)
    is_accurate = True
    for i in range(k - 1):
        old = i + (i >= f)
        before = inverse[old]
        members[i], inverse[i] = members[old], before - column[old] ** 2 / column[f]
        is_accurate &= inverse[i] > 1e-3 * before
    for i in range(f, k - 1):
        for j in range(i + 2):
            lower[i, j] = lower[i + 1, j]
    for j in range(f, k - 1):
        length = np.sqrt(lower[j, j] ** 2 + lower[j, j + 1] ** 2)
        cosine, sine = lower[j, j] / length, lower[j, j + 1] / length
        for i in range(j, k - 1):
            a, b = lower[i, j], lower[i, j + 1]
            lower[i, j], lower[i, j + 1] = cosine * a + sine * b, cosine * b - sine * a
    return is_accurate


@compiled_step
def take_steps(
    data: Array, is_features: bool, odds: Array, members: Array, proposals: Array, work: Array, state: State
) -> State:
    """One step for each proposal. `odds` is t/q; `work` is (k + 4) × (k + 1) scratch."""
    k = len(members)
    lower, inverse, y, c, weights = work, work[k], work[k + 1], work[k + 2], work[k + 3]
    until_rebuild = 0
    for e in proposals:
        is_member = False
        for i in range(k):
            is_member |= members[i] == e
        if is_member:
            continue
        if until_rebuild <= 0:
            for count in range(k):
                _append(data, is_features, members, count, lower, inverse, c)
            until_rebuild = 4 * k
        s = _project(data, is_features, members, k, e, lower, y, c)
        # Left in, rounding times a huge ratio of qualities would lead to a singular set.
        noise = 8 * k * EPSILON * (1 + dot(c, c, k))
        s = s if s > noise else 0.0
        for i in range(k):
            ratio = s * inverse[i] + c[i] ** 2
            weights[i] = odds[members[i]] * ratio if ratio > 8 * k * EPSILON * inverse[i] else 0.0
        weights[k] = odds[e]
        f, state = choose(weights, k + 1, state)
        if f < k:
            until_rebuild = until_rebuild - 1 if _remove(members, f, lower, inverse, y) else 0
            members[k - 1] = e
            _append(data, is_features, members, k - 1, lower, inverse, c)
    return state


@compiled
def _walk(
    data: Array,
    is_features: bool,
    odds: Array,
    owners: Array,
    start: Array,
    steps: int,
    out: Array,
    key: Array,
    first: int,
    stop: Array,
) -> None:
    k = len(start)
    work, proposals = np.empty((k + 4, k + 1)), np.empty(AHEAD + 8 * k, np.int64)
    for row in range(len(out)):
        state = stream(key, first + row)
        members = out[row]
        for i in range(k):
            members[i] = start[i]
        for done in range(0, steps, len(proposals)):
            count = min(len(proposals), steps - done)
            for i in range(count):
                copy, state = below(len(owners), state)
                proposals[i] = owners[copy]
            state = take_steps(data, is_features, odds, members, proposals[:count], work, state)
            if stop[0]:
                return


def greedy_surprise(n: int, k: int) -> float:
    """A greedy set has at least 1/k!² of the largest determinant (Çivril and Magdon-Ismail)."""
    return log_binomial(n, k) + 2 * math.lgamma(k + 1)


class KernelWalk(Walk):
    def __init__(self, instance: KDPP, tolerance: float, guarantee: str) -> None:
        kernel, k = instance.kernel, instance.k
        self._geometry = geometry = Geometry.of(kernel.formed if isinstance(kernel, FunctionKernel) else kernel)
        factor = pivoted_factor(geometry, k, through_products=True)
        self.start, self.rounding = factor.pivots, factor.rounding(k)
        self.step_nanoseconds = 50 + k * (40 + k + geometry.is_features * geometry.data.shape[1] / 2)
        possible = np.isfinite(geometry.log_quality)
        self._plan(spectrum(instance).marginals(), possible, tolerance, guarantee, greedy_surprise(instance.n, k))
        self._odds = self.copies * np.exp(-np.where(possible, geometry.log_quality, 0))

    def _start_at(self, start: Array) -> bool:
        rows = self._geometry.data[start]
        block = rows @ rows.T if self._geometry.is_features else rows[:, start]
        return bool(np.linalg.eigvalsh(block).min(initial=1) > 8 * len(start) * EPSILON)

    def fill(self, out: Array, key: Array, first: int, stop: Array) -> None:
        data, is_features = self._geometry.data, self._geometry.is_features
        _walk(data, is_features, self._odds, self.owners, self.start, self.steps, out, key, first, stop)
