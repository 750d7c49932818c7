"""A proof that C ≥ c, by branch and bound on F(y) = (π·y)^c - g(y^(c/k)) ≥ 0, where π = p/k.

F is homogeneous, so the faces max y = 1 suffice. On a box, F lies above the multilinear interpolation of its
values at the vertices, less Σ h_i²/8 · max ∂_i²F. Near y = 1, where F vanishes, the variance takes over.
"""

import math

import numpy as np
from scipy.optimize import brentq

from ...fast.compiler import compiled
from ...instances import Array, Table

MAX_ELEMENTS = 10
SLACK = 1e-11  # both sides are sums of positive terms, each right to well under this relative error
VERTICES_A_CALL = 4_000_000  # so that Ctrl-C is heard


def _psi(x: float) -> float:
    return 2 * (math.expm1(x) - x) / x**2 if abs(x) > 1e-4 else 1 + x / 3


def settled_above(c: float, variance_limit: float, sigma: float) -> float:
    """F ≥ 0 wherever min y is at least this, by Bennett's bound on the left and its mirror on the right."""

    def excess(r: float) -> float:
        return c * _psi(sigma * r) / (variance_limit * (1 - 1e-8)) - _psi(-r / c)

    if excess(0) >= 0:
        return 1.0
    return math.exp(-0.999 * (brentq(excess, 0, 500) if excess(500) > 0 else 500) / c)


@compiled
def _search(
    coefficients: Array, pi: Array, own: float, c: float, a: float, settled: float, stack: Array, depth: int, most: int
) -> tuple[int, int]:
    """Work through the boxes on the stack, on the face where the element of share `own` has y = 1.

    Returns the boxes left and the number examined. Left as -1: `stack[0, 0]` is a point where F < 0.
    """
    size = len(pi)
    count = len(coefficients)
    left = np.empty(count)
    sums = np.empty(count)
    low = np.empty(size)
    high = np.empty(size)
    for examined in range(most):
        if depth == 0 or depth == len(stack):
            return depth, examined
        depth -= 1
        lower = stack[depth, 0]
        upper = stack[depth, 1]
        if lower.min() >= settled:
            continue
        sums[0] = own
        for vertex in range(count):
            left[vertex] = coefficients[vertex]
        for i in range(size):
            bit = 1 << i
            low[i] = lower[i] ** a
            high[i] = upper[i] ** a
            for vertex in range(bit):
                sums[vertex + bit] = sums[vertex] + pi[i] * upper[i]
                sums[vertex] += pi[i] * lower[i]
            for block in range(0, count, 2 * bit):
                for vertex in range(block, block + bit):
                    slope = left[vertex + bit]
                    left[vertex + bit] = left[vertex] + slope * high[i]
                    left[vertex] += slope * low[i]
        curvature = c * (c - 1) * sums[count - 1 if c > 2 else 0] ** (c - 2) / 8
        error = 0.0
        widest = -1.0
        split = 0
        for i in range(size):
            width = upper[i] - lower[i]
            rise = high[i] - low[i]
            gap = curvature * (pi[i] * width) ** 2
            if a < 1:  # y^a rises above its chord, by at most this share of its rise
                bulge = min(1 - a, a * (1 - a) / 8 * width**2 * lower[i] ** (a - 2) / rise) if lower[i] > 0 else 1 - a
                gap += bulge * (left[count - 1] - left[count - 1 - (1 << i)])
            elif a > 1 and rise > 0:  # the left side's own convexity makes up for some of the right's
                bend = a * (a - 1) / 8 * width**2 * (lower[i] if a > 2 else upper[i]) ** (a - 2)
                gap = max(gap - bend / rise * (left[1 << i] - left[0]), 0.0)
            error += gap
            urgency = gap + 1e-3 * curvature * (pi[i] * width) ** 2
            if urgency > widest:
                widest = urgency
                split = i
        is_proved = True
        for vertex in range(count):
            right = np.exp(c * np.log(sums[vertex]))
            if right < left[vertex] * (1 - 1e-9):
                for i in range(size):
                    stack[0, 0, i] = upper[i] if vertex >> i & 1 else lower[i]
                return -1, examined
            if right * (1 - SLACK) - left[vertex] < error * (1 + SLACK) + SLACK * 1e-3 * left[count - 1]:
                is_proved = False
                break
        if not is_proved:
            middle = (lower[split] + upper[split]) / 2
            if upper.min() > settled:  # cut off the part that the variance settles
                split = int(np.argmin(lower))
                middle = settled
            stack[depth + 1] = stack[depth]
            stack[depth, 0, split] = stack[depth + 1, 1, split] = middle
            depth += 2
    return depth, most


def prove(law: Table, c: float, variance_limit: float, max_vertices: float) -> tuple[int, Array | None] | None:
    """For a law with no certain or impossible element: the number of boxes that prove C ≥ c, and None.

    If it is false: 0, and a tilt ln(ν/μ) that shows so. If the budget runs out: None.
    """
    n = law.n
    if n > MAX_ELEMENTS or law.log_probabilities.min() * c < -600:
        return None
    pi = np.array(law.marginals, float) / law.k
    probabilities = np.array(law.probabilities, float)
    settled = settled_above(c, variance_limit, min(law.k, n - law.k) / law.k)
    boxes = 0
    vertices = 2 ** (n - 1) + 16
    for face in range(n):
        others = np.delete(np.arange(n), face)
        masks = (law.incidence[:, others] @ 2 ** np.arange(n - 1)).astype(int)
        coefficients = np.bincount(masks, probabilities, 2 ** (n - 1))
        stack = np.zeros((2000, 2, n - 1))
        depth = 1
        stack[0, 1] = 1
        while depth > 0:
            if boxes * vertices > max_vertices or depth >= len(stack) - 1:
                return None
            depth, examined = _search(
                coefficients, pi[others], pi[face], c, c / law.k, settled, stack, depth, VERTICES_A_CALL // vertices
            )
            boxes += examined
        if depth < 0:
            return 0, law.incidence[:, others] @ np.log(np.maximum(stack[0, 0], 1e-300)) * c / law.k
    return boxes, None
