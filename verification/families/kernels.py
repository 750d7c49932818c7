"""Families of kernels. Entries are small integers or dyadic fractions, but for projections, which cannot be."""

from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy.linalg import block_diag

from ...instances import DPP, KDPP, Array, Instance
from . import graphs
from .ladders import dpp_ladder, kdpp_ladder, projection_ladder
from .recipe import Choices, family, size_limits
from .shapes import incidence, projection_onto

ENTRIES = (0, 1, -1, 2, 1, -2, 3)
LARGEST_K = 12  # keeps the exact law of a large member quick
SMALL_SPANS = [
    [[1], [1]],
    [[1, 0], [1, 0], [0, 1], [0, 1]],
    [[1, 0], [1, 1], [0, 2], [1, -1]],
    [[1, 1], [1, -1], [1, 1], [1, -1]],
    [[1], [2], [2]],
    [[1, 0], [0, 0], [0, 1]],
    [[1, 0], [0, 1]],
    [[1]],
]


def rank(matrix: Array) -> int:
    return int(np.linalg.matrix_rank(matrix)) if matrix.size else 0


def band(size: int) -> Array:
    return 2 * np.eye(size) + np.eye(size, k=1) + np.eye(size, k=-1)


def gram(rows: Any) -> Array:
    rows = np.array(rows, float)
    return rows @ rows.T


def _named_kernels(most: int) -> list[Array]:
    kernels = [
        band(5),
        np.ones((2, 2)),
        band(3),
        gram([[1, 0], [1, 1], [0, 2], [1, -1]]),
        np.diag([1.0, 2, 3]),
        np.eye(4) + np.ones((4, 4)),
        gram(incidence(graphs.BOWTIE)),
        band(4),
        block_diag(band(2), 4 * band(3)),
        gram([[1, 0, 0], [1, 0, 0], [1, 2, 0], [0, 1, 1], [2, 0, 1]]),
        band(most),
        np.diag(1.0 + np.arange(most) % 5) + np.ones((most, most)),
        4 * np.eye(4) - np.ones((4, 4)),
        np.diag([2.0, 0, 1]),
        np.eye(4),
        band(2),
        16 * band(4),
        band(4) / 16,
        gram(np.tril(np.ones((5, 5)))),
        gram([[1, 0], [8, 1], [8, -1], [0, 1]]),
        np.ones((1, 1)),
        np.ones((3, 3)),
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
            parts = (choices.matrix(part, choices.between(1, 3), ENTRIES) for part in (cut, size - cut))
            matrix = block_diag(*map(gram, parts))
        case 5:
            rows = choices.matrix(size, choices.between(1, 4), ENTRIES)
            matrix = gram(rows[[choices.between(0, size - 1) for _ in range(size)]])
        case _:
            matrix = choices.between(1, 4) * np.eye(size) + gram(choices.matrix(size, 1, (1, -1)))
    order = choices.shuffled(range(size)) if choices.between(0, 1) else list(range(size))
    return matrix[np.ix_(order, order)] * choices.pick((1, 1, 0.25, 4))


def kdpps(max_elements: int | None = None) -> st.SearchStrategy[KDPP]:
    """k-DPPs with Gram, banded, block and low-rank kernels, repeated eigenvalues, and k from 0 to the rank.

    Parameters
    ----------
    max_elements : int, optional
        The most elements that a member has. By default the strategy's have 8, and `verify` climbs on to 400.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        A strategy of `KDPP`, for `verify`, `falsify` or your own `@given`.

    Examples
    --------
    >>> import isowalk as iw
    >>> family = iw.families.kdpps(4)
    >>> iw.falsify(lambda each: each.k < each.n, family, examples=10, rng=0).verdict
    'refuted'
    """
    most, ceiling = size_limits(max_elements, 8, 1)

    def named() -> list[Instance]:
        kernels = [(kernel, min(rank(kernel), LARGEST_K)) for kernel in _named_kernels(most)]
        sized = [(kernel, min(top, max(len(kernel) // 2, 2))) for kernel, top in kernels]
        sized += [(kernel, k) for kernel, top in kernels[:9] for k in (top, 1, min(3, top))] + [(kernels[0][0], 0)]
        return [KDPP(kernel, k) for kernel, k in sized]

    def build(choices: Choices, limit: int) -> KDPP:
        kernel = _kernel(choices, limit)
        top = min(rank(kernel), LARGEST_K)
        return KDPP(kernel, choices.between(min(1, top), top))

    return family("kdpps", named, lambda instance: instance.n <= ceiling and instance.L.any(), build, most, kdpp_ladder)


def dpps(max_elements: int | None = None) -> st.SearchStrategy[DPP]:
    """DPPs whose draws vary in size, given by the kernels L of `kdpps`.

    Parameters
    ----------
    max_elements : int, optional
        The most elements that a member has. By default the strategy's have 7, and `verify` climbs on to 300.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        A strategy of `DPP`, for `verify`, `falsify` or your own `@given`.

    Examples
    --------
    >>> import isowalk as iw
    >>> family = iw.families.dpps(4)
    >>> iw.falsify(lambda each: (iw.exact(each).total, 1), family, examples=10, rng=0).verdict
    'survived'
    """
    most, ceiling = size_limits(max_elements, 7, 1)

    def build(choices: Choices, limit: int) -> DPP:
        return DPP(_kernel(choices, limit))

    def admits(instance: DPP) -> bool:
        return instance.n <= ceiling and not instance.is_marginal and bool(instance.L.any())

    return family("dpps", lambda: map(DPP, _named_kernels(most)), admits, build, most, dpp_ladder)


def _relabelled(choices: Choices, rows: Array) -> Array:
    return rows[choices.shuffled(range(len(rows)))] * choices.matrix(len(rows), 1, (1, -1))


def projection_dpps(max_elements: int | None = None) -> st.SearchStrategy[DPP]:
    """DPPs whose marginal kernel is a projection, those of graphs among them. `.K` rounds exact fractions.

    Parameters
    ----------
    max_elements : int, optional
        The most elements that a member has. By default the strategy's have 8, and `verify` climbs on to 276.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        A strategy of `DPP`, for `verify`, `falsify` or your own `@given`.

    Examples
    --------
    >>> import isowalk as iw
    >>> family = iw.families.projection_dpps(4)
    >>> iw.falsify(lambda each: sum(iw.exact(each).marginals).is_integer, family, examples=10, rng=0).verdict
    'survived'
    """
    most, ceiling = size_limits(max_elements, 8, 1)

    def named() -> list[Instance]:
        shapes = [graphs.BOWTIE, graphs.DIAMOND, graphs.ring(3), graphs.complete(4), graphs.wheel(max(most // 2, 3))]
        spans: list[Any] = [*map(incidence, shapes), *SMALL_SPANS]
        # Whether a zero comes out of LAPACK as 0 or as 1e-17 turns on the order of the elements and on their signs.
        choices = Choices.seeded(0)
        spans[2:2] = [_relabelled(choices, incidence(graphs.BOWTIE)) for _ in range(12)]
        return [projection_onto(span) for span in spans if len(span) <= most]

    def build(choices: Choices, limit: int) -> DPP:
        shapes = [shape for shape in graphs.shapes(limit) if 2 < len(shape) <= limit]
        if shapes and choices.between(0, 2) == 2:
            return projection_onto(_relabelled(choices, incidence(choices.pick(shapes))))
        size = choices.between(min(2, limit), limit)
        dimension = choices.between(1, min(max(size - 1, 1), LARGEST_K))
        columns = choices.matrix(size, dimension, choices.pick([ENTRIES, (0, 0, 1, -1)]))
        if not columns.any():
            columns[0, 0] = 1
        return projection_onto(columns)

    def admits(instance: DPP) -> bool:
        return instance.n <= ceiling and instance.is_marginal and bool(instance.K.any())

    return family("projection_dpps", named, admits, build, most, projection_ladder)
