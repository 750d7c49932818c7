"""Statistics of a spanning tree's shape, which do not depend on how its vertices are labelled."""

import math

import numpy as np

from ...instances import Array
from ..compiler import compiled

# Each goes before "on average", with the value in place of the braces.
SHAPE_PHRASES = (
    "trees had {} leaves",
    "trees had {} vertices of degree 2",
    "trees had {} vertices of degree 3",
    "a tree's squared degrees summed to {}",
    "the products of the degrees at the ends of a tree's edges summed to {}",
    "the logs of the smaller sides of a tree's edges summed to {}",
    "two vertices were {} edges apart in a tree",
    "trees had a diameter of {}",
)


@compiled
def tree_shapes(edges: Array, rows: Array) -> Array:
    """A row of the statistics in SHAPE_PHRASES for each row of edge numbers, which must be a spanning tree."""
    size = rows.shape[1] + 1
    shapes = np.zeros((len(rows), 8))
    degrees, unpeeled, neighbours, below, heights = np.zeros((5, size), np.int64)
    logs = np.zeros(size)
    for count in range(1, size):
        logs[count] = math.log(min(count, size - count))
    for row in range(len(rows)):
        shape = shapes[row]
        for v in range(size):
            degrees[v] = neighbours[v] = heights[v] = 0
            below[v] = 1
        for edge in rows[row]:
            for side in range(2):
                degrees[edges[edge, side]] += 1
                neighbours[edges[edge, side]] ^= edges[edge, 1 - side]  # so a leaf's is its one neighbour
        for v in range(size):
            unpeeled[v] = degrees[v]
            if 1 <= degrees[v] <= 3:
                shape[degrees[v] - 1] += 1
            shape[3] += degrees[v] ** 2
        # Peeling off leaves visits each edge once, with the size and the height of what hangs below it.
        for first in range(size):
            leaf = first
            while unpeeled[leaf] == 1:
                parent = neighbours[leaf]
                shape[4] += degrees[leaf] * degrees[parent]
                shape[5] += logs[below[leaf]]
                shape[6] += below[leaf] * (size - below[leaf])
                shape[7] = max(shape[7], heights[parent] + heights[leaf] + 1)
                heights[parent] = max(heights[parent], heights[leaf] + 1)
                below[parent] += below[leaf]
                neighbours[parent] ^= leaf
                unpeeled[leaf] = 0
                unpeeled[parent] -= 1
                leaf = parent
        shape[6] /= max(size * (size - 1) / 2, 1)
    return shapes
