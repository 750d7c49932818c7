"""Families of kernels. Entries are small integers or dyadic fractions, but for projections, which cannot be."""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq_mat, fmpz_mat
from hypothesis import strategies as st

from ...instances import DPP, KDPP, Array, Instance
from ...instances.errors import whole_number
from . import graphs
from .recipe import Choices, Recipe, family

ENTRIES = (0, 1, -1, 2, 1, -2, 3)
LARGEST_K = 12  # keeps the exact law of a large member quick


def rank(matrix: Array) -> int:
    return int(np.linalg.matrix_rank(matrix)) if matrix.size else 0


def band(size: int) -> Array:
    return 2 * np.eye(size) + np.eye(size, k=1) + np.eye(size, k=-1)


def gram(rows: Any) -> Array:
    rows = np.array(rows, float)
    return rows @ rows.T


def blocks(first: Array, second: Array) -> Array:
    return np.block([[first, np.zeros((len(first), len(second)))], [np.zeros((len(second), len(first))), second]])


def incidence(edges: graphs.Edges) -> Array:
    rows = np.zeros((len(edges), max(map(max, edges)) + 1), np.int64)
    for edge, (u, v) in enumerate(edges):
        rows[edge, u], rows[edge, v] = 1, -1
    return rows


def _named_kernels(most: int) -> list[Array]:
    ones, uneven = np.ones, np.diag(1.0 + np.arange(most) % 5)
    kernels = [
        band(5),
        ones((2, 2)),
        band(3),
        gram([[1, 0], [1, 1], [0, 2], [1, -1]]),
        np.diag([1.0, 2, 3]),
        np.eye(4) + ones((4, 4)),
        gram(incidence(graphs.BOWTIE)),
        band(4),
        blocks(band(2), 4 * band(3)),
        gram([[1, 0, 0], [1, 0, 0], [1, 2, 0], [0, 1, 1], [2, 0, 1]]),
        band(most),
        uneven + ones((most, most)),
        4 * np.eye(4) - ones((4, 4)),
        np.diag([2.0, 0, 1]),
        np.eye(4),
        band(2),
        16 * band(4),
        band(4) / 16,
        gram(np.tril(ones((5, 5)))),
        gram([[1, 0], [8, 1], [8, -1], [0, 1]]),
        ones((1, 1)),
        ones((3, 3)),
    ]
    return [kernel for kernel in kernels if len(kernel) <= most]


def _kernel(choices: Choices, most: int) -> Array:
    size = choices.between(min(2, most), most)
    match choices.between(0, 6):
        case 0 | 1:
            matrix = gram(choices.matrix(size, choices.between(1, min(size + 1, 2 * LARGEST_K)), ENTRIES))
        case 2:
            matrix = np.diag([float(choices.pick(graphs.WEIGHTS)) for _ in range(size)]) + choices.between(0, 2)
        case 3:
            matrix = gram(np.triu(np.tril(choices.matrix(size, size, (1, -1, 2))), -choices.between(1, 2)))
        case 4:
            cut = choices.between(0, size)
            matrix = blocks(*(gram(choices.matrix(part, choices.between(1, 3), ENTRIES)) for part in (cut, size - cut)))
        case 5:
            rows = choices.matrix(size, choices.between(1, 4), ENTRIES)
            matrix = gram(rows[[choices.between(0, size - 1) for _ in range(size)]])
        case _:
            matrix = choices.between(1, 4) * np.eye(size) + gram(choices.matrix(size, 1, (1, -1)))
    order = choices.shuffled(range(size)) if choices.between(0, 1) else list(range(size))
    return matrix[np.ix_(order, order)] * choices.pick((1, 1, 0.25, 4))


def kdpps(max_elements: int = 8) -> st.SearchStrategy[KDPP]:
    """k-DPPs: Gram, banded, block and low-rank kernels, repeated eigenvalues, and k from 0 to the rank."""
    most = whole_number("max_elements", max_elements, 1)

    @cache
    def named() -> list[Instance]:
        kernels = [(kernel, min(rank(kernel), LARGEST_K)) for kernel in _named_kernels(most)]
        sized = [(kernel, min(top, max(len(kernel) // 2, 2))) for kernel, top in kernels]
        sized += [(kernel, k) for kernel, top in kernels[:9] for k in (top, 1, min(3, top))] + [(kernels[0][0], 0)]
        return list(dict.fromkeys(KDPP(kernel, k) for kernel, k in sized))

    def build(choices: Choices, limit: int) -> KDPP:
        kernel = _kernel(choices, limit)
        top = min(rank(kernel), LARGEST_K)
        return KDPP(kernel, choices.between(min(1, top), top))

    return family(Recipe("kdpps", named, lambda instance: instance.n <= most and instance.L.any(), build, most))


def dpps(max_elements: int = 7) -> st.SearchStrategy[DPP]:
    """DPPs of any size, given by L, with the kernels of `kdpps`."""
    most = whole_number("max_elements", max_elements, 1)
    named = cache(lambda: list(dict.fromkeys(map(DPP, _named_kernels(most)))))

    def build(choices: Choices, limit: int) -> DPP:
        return DPP(_kernel(choices, limit))

    return family(Recipe("dpps", named, lambda instance: instance.n <= most and instance.L.any(), build, most))


def projection_onto(columns: Any) -> DPP:
    """The DPP whose marginal kernel projects onto the span of an integer matrix's columns."""
    reduced, _, size = fmpz_mat(np.transpose(columns).tolist()).rref()
    basis = fmpq_mat(size, len(columns), reduced.entries()[: size * len(columns)])
    kernel = basis.transpose() * (basis * basis.transpose()).inv() * basis
    return DPP.from_marginal_kernel([[Fraction(int(x.p), int(x.q)) for x in row] for row in kernel.tolist()])


def _relabelled(choices: Choices, rows: Array) -> Array:
    return rows[choices.shuffled(range(len(rows)))] * choices.matrix(len(rows), 1, (1, -1))


def projection_dpps(max_elements: int = 8) -> st.SearchStrategy[DPP]:
    """DPPs whose marginal kernel is a projection, those of graphs among them. `.K` rounds exact fractions."""
    most = whole_number("max_elements", max_elements, 1)

    @cache
    def named() -> list[Instance]:
        shapes = [
            graphs.BOWTIE,
            graphs.DIAMOND,
            graphs.ring(3),
            graphs.complete(4),
            graphs.wheel(max(most // 2, 3)),
        ]
        spans: list[Any] = [
            *map(incidence, shapes),
            [[1], [1]],
            [[1, 0], [1, 0], [0, 1], [0, 1]],
            [[1, 0], [1, 1], [0, 2], [1, -1]],
        ]
        spans += [
            [[1, 1], [1, -1], [1, 1], [1, -1]],
            [[1], [2], [2]],
            [[1, 0], [0, 0], [0, 1]],
            [[1, 0], [0, 1]],
            [[1]],
        ]
        # Whether a zero comes out of LAPACK as 0 or as 1e-17 turns on the order of the elements and on their signs.
        choices = Choices.seeded(0)
        spans[2:2] = [_relabelled(choices, incidence(graphs.BOWTIE)) for _ in range(12)]
        return list(dict.fromkeys(projection_onto(span) for span in spans if len(span) <= most))

    def build(choices: Choices, limit: int) -> DPP:
        if (shapes := [shape for shape in graphs.shapes(limit) if 2 < len(shape) <= limit]) and choices.between(
            0, 2
        ) == 2:
            return projection_onto(_relabelled(choices, incidence(choices.pick(shapes))))
        size = choices.between(min(2, limit), limit)
        columns = choices.matrix(
            size, choices.between(1, min(max(size - 1, 1), LARGEST_K)), choices.pick([ENTRIES, (0, 0, 1, -1)])
        )
        columns[0, 0] |= not columns.any()
        return projection_onto(columns)

    def admits(instance: DPP) -> bool:
        return instance.n <= most and bool(instance.K.any())

    return family(Recipe("projection_dpps", named, admits, build, most))
