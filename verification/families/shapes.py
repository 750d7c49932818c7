"""The graphs and projections that families are built from."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from flint import fmpq_mat, fmpz_mat

from ...instances import DPP, Array, SpanningTrees

Edges = list[tuple[int, int]]


def as_trees(edges: Sequence[Sequence[Any]], weights: Sequence[Any], order: Sequence[Any]) -> SpanningTrees:
    """With vertices inserted in this order, and element i also the i-th edge of `.graph`, so both numberings work."""
    place = {vertex: index for index, vertex in enumerate(order)}
    oriented = [tuple(sorted(edge, key=place.__getitem__)) for edge in edges]
    first = {edge: index for index, edge in reversed(list(enumerate(oriented)))}
    listed = sorted(range(len(edges)), key=lambda e: (place[oriented[e][0]], first[oriented[e]]))
    return SpanningTrees.from_edges([oriented[e] for e in listed], [weights[e] for e in listed], vertices=order)


def path(size: int) -> Edges:
    return list(pairwise(range(size)))


def ring(size: int) -> Edges:
    return [*path(size), (0, size - 1)]


def complete(size: int, first: int = 0) -> Edges:
    return list(combinations(range(first, first + size), 2))


def wheel(spokes: int) -> Edges:
    return [*ring(spokes), *((rim, spokes) for rim in range(spokes))]


def grid(rows: int, columns: int) -> Edges:
    size = rows * columns
    return [(v, v + 1) for v in range(size) if (v + 1) % columns] + [(v, v + columns) for v in range(size - columns)]


def vertex_count(edges: Edges) -> int:
    return max(map(max, edges), default=0) + 1


def incidence(edges: Edges) -> Array:
    rows = np.zeros((len(edges), vertex_count(edges)), np.int64)
    for edge, (u, v) in enumerate(edges):
        rows[edge, [u, v]] = 1, -1
    return rows


def projection_onto(columns: Any) -> DPP:
    """The DPP whose marginal kernel projects onto the span of an integer matrix's columns."""
    reduced, _, size = fmpz_mat(np.transpose(columns).tolist()).rref()
    basis = fmpq_mat(size, len(columns), reduced.entries()[: size * len(columns)])
    kernel = basis.transpose() * (basis * basis.transpose()).inv() * basis
    return DPP.from_marginal_kernel([[Fraction(int(x.p), int(x.q)) for x in row] for row in kernel.tolist()])
