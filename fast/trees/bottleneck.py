"""A lower bound on the cost of Wilson's algorithm, which exposes bottlenecks."""

import heapq

import numpy as np

from ...instances import Array
from ..compiler import compiled
from .graph import Graph


@compiled
def _distances(offsets: Array, edges: Array, ends: Array, weights: Array, root: int) -> Array:
    """Dijkstra's algorithm, on the arrays at hand: scipy's would add up parallel edges' lengths."""
    distances = np.full(len(offsets) - 1, np.inf)
    distances[root] = 0
    heap = [(0.0, np.int64(root))]
    while heap:
        distance, vertex = heapq.heappop(heap)
        if distance == distances[vertex]:
            for edge in edges[offsets[vertex] : offsets[vertex + 1]]:
                other = ends[edge, 0] + ends[edge, 1] - vertex
                further = distance + 1 / weights[edge]
                if further < distances[other]:
                    distances[other] = further
                    heapq.heappush(heap, (further, other))
    return distances


@compiled
def _energy(ends: Array, weights: Array, potentials: Array) -> float:
    total = 1e-300
    for edge in range(len(ends)):
        total += weights[edge] * (potentials[ends[edge, 0]] - potentials[ends[edge, 1]]) ** 2
    return total


def least_steps(graph: Graph, offsets: Array, edges: Array, degrees: Array, root: int) -> float:
    """The mean number of steps is the trace of L⁻¹D, so at least Σ d·f² / Σ w·(Δf)² for any f that is 0 at the root.

    Here f is the distance in resistances, cut off at several heights lest a few outliers hide the rest.
    """
    distances = _distances(offsets, edges, graph.ends, graph.weights, root)
    order = np.argsort(distances)
    volume = np.cumsum(degrees[order])
    heights = distances[order[np.searchsorted(volume, volume[-1] * np.array([0.3, 0.6, 0.8, 0.95, 1]))]]
    potentials = (np.minimum(distances, height) / height for height in set(heights.tolist()) - {0})
    return max((float(degrees @ f**2) / _energy(graph.ends, graph.weights, f) for f in potentials), default=0.0)
