"""The marginals p_e = w_e·R(e) of a small graph, accurate however far apart the weights are."""

import numpy as np

from ...instances import Array
from ..compiler import compiled


@compiled
def exact_marginals(size: int, ends: Array, weights: Array) -> Array:
    """Eliminate by star-mesh steps, which only add, and then find the resistances in reverse order.

    With shares q = w/d of an eliminated vertex v, R(v, u) = 1/d + Σ q_a R(a, u) - ½ ΣΣ q_a q_b R(a, b).
    The term subtracted is at most the degree of v times the result, so nothing cancels.
    """
    shares = np.zeros((size, size))
    for edge in range(len(ends)):
        shares[ends[edge].max(), ends[edge].min()] += weights[edge]
    degree = np.zeros(size)
    for v in range(size - 1, 0, -1):
        star = shares[v, :v]
        degree[v] = star.sum()
        for a in range(v):
            if star[a] > 0:
                row = shares[a]
                for b in range(a):
                    # The larger weight takes the division, or the share could underflow.
                    row[b] += min(star[a], star[b]) * (max(star[a], star[b]) / degree[v])
        for a in range(v):
            star[a] /= degree[v]
    resistance = np.zeros((size, size))
    for v in range(1, size):
        mean = resistance[v]
        for a in range(v):
            if shares[v, a] > 0:
                for u in range(v):
                    mean[u] += shares[v, a] * resistance[a, u]
        offset = 1 / degree[v]
        for a in range(v):
            offset -= shares[v, a] * mean[a] / 2
        for u in range(v):
            mean[u] += offset
            resistance[u, v] = mean[u]
    marginals = np.empty(len(ends))
    for edge in range(len(ends)):
        marginals[edge] = min(1.0, weights[edge] * resistance[ends[edge, 0], ends[edge, 1]])
    return marginals
