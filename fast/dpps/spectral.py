"""The exact spectral sampler: choose eigenvectors, then run the chain rule by rejection.

Proposals come from the leverage scores of the chosen eigenvectors, so a draw costs O(k³ log k) whatever n is
(Barthelmé, Tremblay and Amblard, arXiv 2210.17358).
"""

import numpy as np

from ...instances import DPP, KDPP, Array
from ...instances.kernels import FeatureKernel
from ..algebra import dot, subtract
from ..compiler import compiled
from ..method import Method
from ..streams import ALIAS, below, from_alias, make_alias, stream, uniform
from .spectrum import spectrum

SPANNED = 1e-13  # a relative residual that is rounding, as for an element already drawn


@compiled
def _proposal_tables(vectors: Array) -> Array:
    n, rank = vectors.shape
    tables = np.empty(n * rank, ALIAS)
    work = np.empty(n, np.int32)
    for first in range(0, rank, 8):  # eight columns share a cache line
        for i in range(n):
            for j in range(first, min(first + 8, rank)):
                tables[j * n + i].keep = vectors[i, j] ** 2
        for j in range(first, min(first + 8, rank)):
            make_alias(tables, j * n, n, work)
    return tables


@compiled
def _draw(vectors: Array, keep: Array, tables: Array, out: Array, key: Array, first: int, stop: Array) -> None:
    n, rank = vectors.shape
    width = out.shape[1]
    is_fixed = keep.shape[1] > 1
    kept = np.empty(width, np.uint64)
    row = np.empty(width)
    free = np.empty((width, width))
    shadow = np.empty(width)
    pull = np.empty(width)
    for draw in range(len(out)):
        state = stream(key, first + draw)
        k = 0
        for j in range(rank):
            fraction, state = uniform(state)
            if fraction < keep[j, width - k if is_fixed else 0]:
                kept[k] = j
                k += 1
                if k == width:
                    break
        # The first rows of `free` are an orthonormal basis of what the elements drawn do not span.
        for i in range(k):
            for j in range(k):
                free[i, j] = i == j
        left = k
        while left:
            if stop[0]:
                return
            column, state = below(k, state)
            element, state = from_alias(tables, kept[column] * np.uint64(n), n, state)
            source = vectors[np.uint64(element)]
            for j in range(k):
                row[j] = source[kept[j]]
            residual = 0.0
            for i in range(left):
                shadow[i] = dot(free[i], row, k)
                residual += shadow[i] ** 2
            fraction, state = uniform(state)
            if residual <= max(fraction, SPANNED) * dot(row, row, k):
                continue
            left -= 1
            out[draw, left] = element
            if left:  # a Householder reflection turns the last row towards the element; that row is dropped
                length = np.copysign(np.sqrt(residual), shadow[left])
                shadow[left] += length
                for j in range(k):
                    pull[j] = 0
                for i in range(left + 1):
                    subtract(pull, -shadow[i], free[i], k)
                scale = 1 / (length * shadow[left])
                for i in range(left):
                    subtract(free[i], shadow[i] * scale, pull, k)
        for j in range(k, width):
            out[draw, j] = n


def _draw_nanoseconds(size: float) -> float:
    return 50 + 300 * size + size**3


def spectral_costs(instance: KDPP) -> tuple[float, float]:
    """Rough nanoseconds to prepare, and for a draw."""
    n = instance.n
    width = min(n, instance.kernel.features.shape[1]) if isinstance(instance.kernel, FeatureKernel) else n
    per_entry = 15 + width / 12 if width < n else 15
    return width**3 / 8 + 100 * width**2 + n * width * per_entry, _draw_nanoseconds(instance.k)


class Spectral(Method):
    name = "spectral"

    def __init__(self, instance: KDPP | DPP) -> None:
        self._spectrum = spectrum(instance)
        rank = self._spectrum.vectors.shape[1]
        self.rounding = self._spectrum.rounding
        self.width = rank if instance.k is None else instance.k
        self.nanoseconds = _draw_nanoseconds(self._spectrum.keep.sum() if instance.k is None else instance.k) + 5 * rank
        self._tables = _proposal_tables(self._spectrum.vectors)

    def fill(self, out: Array, key: Array, first: int, stop: Array) -> None:
        _draw(self._spectrum.vectors, self._spectrum.keep, self._tables, out, key, first, stop)
