"""Small dense routines for the inside of a sampler's loop."""

from ..instances import Array
from .compiler import compiled_sum
from .streams import U64


@compiled_sum
def dot(first: Array, second: Array, count: int) -> float:
    total = 0.0
    for i in range(U64(count)):
        total += first[i] * second[i]
    return total


@compiled_sum
def subtract(target: Array, factor: float, source: Array, count: int) -> None:
    for i in range(U64(count)):
        target[i] -= factor * source[i]


@compiled_sum
def solve_lower(lower: Array, vector: Array, count: int) -> None:
    for i in range(count):
        vector[i] = (vector[i] - dot(lower[i], vector, i)) / lower[i, i]


@compiled_sum
def solve_transposed(lower: Array, vector: Array, count: int) -> None:
    for i in range(count - 1, -1, -1):
        vector[i] /= lower[i, i]
        subtract(vector, vector[i], lower[i], i)
