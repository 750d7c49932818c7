"""The instances one step simpler than a given one, for shrinking."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ...instances import DPP, KDPP, Array, Bases, InputError, Instance, SpanningTrees, Table
from ...instances.graphs import components
from ...instances.kernels import FeatureKernel, MatrixKernel
from ...instances.numbers import Numbers
from .graphs import as_trees

Maker = Callable[[], Instance]


def _numbers(instance: Instance) -> Numbers | None:
    holder = getattr(instance, "kernel", instance)
    return getattr(holder, "weight_numbers", getattr(holder, "numbers", None))


def complexity(instance: Instance) -> tuple[int, int, float]:
    """The order in which shrinking goes down: elements, then k, then the digits of the numbers."""
    numbers = _numbers(instance)
    values = numbers.floats[numbers.floats != 0] if numbers else np.zeros(0)
    digits = float(abs(np.log2(abs(values))).sum() + len(values) + (values < 0).sum() / 2)
    is_shuffled = isinstance(instance, SpanningTrees) and instance.vertex_order != instance.vertices
    return instance.n, instance.k or 0, digits + is_shuffled / 4


def _kept(count: int) -> Iterator[list[int]]:
    """All but a run of the numbers below `count`: long runs first, so that large instances shrink quickly."""
    for length in sorted({count // 2, count // 4, count // 8 if count > 24 else 1} - {0}, reverse=True):
        for first in range(0, count, length):
            yield [e for e in range(count) if not first <= e < first + length]


def _minor(instance: SpanningTrees, kept: list[int], contract: bool, simplify: bool) -> SpanningTrees:
    """The other edges deleted or contracted; `simplify` also drops the loops and parallel edges that arise."""
    root = components(instance.k + 1, np.delete(instance.edges, kept, axis=0) if contract else instance.edges[:0])
    edges = {e: tuple(sorted(root[instance.edges[e]].tolist())) for e in kept}
    if simplify:
        edges = {e: edge for edge, e in {edge: e for e, edge in edges.items() if edge[0] != edge[1]}.items()}
    used = sorted({end for edge in edges.values() for end in edge}) or [0]
    names = {vertex: index for index, vertex in enumerate(used)}
    position = {label: index for index, label in enumerate(instance.vertices)}
    order = [names[position[label]] for label in instance.vertex_order if position[label] in names]
    return as_trees(
        [[names[end] for end in edge] for edge in edges.values()],
        [instance.weight_numbers.exact[e] for e in edges],
        order,
    )


def _simpler_trees(instance: SpanningTrees) -> Iterator[Maker]:
    for kept in _kept(instance.n):
        for contract, simplify in ((False, False), (True, True), (True, False)):
            yield partial(_minor, instance, kept, contract, simplify)
    edges, weights, order = instance.labelled_edges, instance.weight_numbers.exact, instance.vertex_order
    yield partial(as_trees, edges, [1] * instance.n, order)
    yield partial(as_trees, edges, weights, instance.vertices)
    for element in range(min(instance.n, 12)):
        yield partial(as_trees, edges, [1 if e == element else w for e, w in enumerate(weights)], order)


def _exact_matrix(numbers: Numbers) -> Array:
    return np.array(numbers.exact, object).reshape(numbers.floats.shape)


def _conditioned(K: Array, kept: list[int], included: bool) -> DPP:
    """Given that the other elements are in, or out of, the draw. This keeps a projection one."""
    K = K.copy()
    for e in set(range(len(K))) - set(kept):
        if pivot := K[e, e] - (not included):
            K -= np.outer(K[:, e], K[e]) / pivot
    return DPP.from_marginal_kernel(K[np.ix_(kept, kept)])


def _simpler_kernels(instance: KDPP | DPP) -> Iterator[Maker]:
    if not isinstance(instance.kernel, MatrixKernel | FeatureKernel):
        return
    matrix, is_features = _exact_matrix(instance.kernel.numbers), isinstance(instance.kernel, FeatureKernel)
    if isinstance(instance, DPP) and instance.is_marginal:
        yield from (partial(_conditioned, matrix, kept, side) for kept in _kept(instance.n) for side in (False, True))
        return
    make: Any = DPP if instance.k is None else KDPP.from_features if is_features else KDPP
    sizes: list[tuple[int, ...]] = (
        [()] if instance.k is None else [(instance.k,), (instance.k - 1,), (instance.k // 2,)]
    )
    for size in sizes:
        for kept in [*_kept(instance.n), list(range(instance.n))]:
            yield partial(make, matrix[kept] if is_features else matrix[np.ix_(kept, kept)], *size)
    if not is_features:
        for simpler in (
            np.diag(matrix.diagonal()),
            np.eye(instance.n),
            np.sign(matrix),
            abs(matrix),
            matrix * Fraction(1, 2),
            matrix * 2,
        ):
            yield partial(make, simpler, *sizes[0])


def _table_minor(table: Table, element: int, inside: bool) -> Table:
    weights = {
        tuple(e - (e > element) for e in S if e != element): w
        for S, w in table.weights.items()
        if (element in S) == inside
    }
    return Table(weights, table.n - 1, strongly_rayleigh=table.strongly_rayleigh)


def _makers(instance: Instance) -> Iterator[Maker]:
    if isinstance(instance, SpanningTrees):
        yield from _simpler_trees(instance)
    elif isinstance(instance, KDPP | DPP):
        yield from _simpler_kernels(instance)
    elif isinstance(instance, Table):
        yield from (partial(_table_minor, instance, e, inside) for e in range(instance.n) for inside in (False, True))
    elif isinstance(instance, Bases):
        matrix = _exact_matrix(instance.numbers)
        yield from (partial(Bases, matrix[:, kept], instance.field) for kept in _kept(instance.n))
        yield from (partial(Bases, matrix[kept], instance.field) for kept in _kept(len(matrix)) if kept)


def simpler(instance: Instance) -> list[Instance]:
    """Minors and plainer numbers, the simplest first."""
    found = []
    for make in _makers(instance):
        with suppress(InputError):  # disconnected, or of too low a rank
            found.append(make())
    limit = complexity(instance)
    smaller = (other for other in found if complexity(other) < limit and (other.n or isinstance(other, SpanningTrees)))
    return sorted(dict.fromkeys(smaller), key=complexity)
