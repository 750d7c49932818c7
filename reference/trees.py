"""Spanning trees, exactly: the matrix-tree theorem and transfer currents."""

import math
from functools import cached_property
from typing import Any

from flint import fmpq, fmpz_mat

from ..instances import SpanningTrees, Subset
from .enumeration import Blocks, spanning_trees
from .laplacian import Laplacian
from .law import ExactLaw, Ratios
from .rationals import as_integers, product_nanoseconds, require_affordable, require_enumerable


class TreeLaw(ExactLaw):
    instance: SpanningTrees

    def __init__(self, instance: SpanningTrees) -> None:
        self.instance = instance
        # A lower bound on the cost, so that a huge graph is refused before it is converted.
        least = instance.n * max(200_000, product_nanoseconds(instance.k) * 40)
        require_affordable(least, f"a graph of {instance.k + 1:,} vertices and {instance.n:,} edges")
        weights, self._unit = as_integers(instance.weight_numbers.exact)
        self._edges = [(u, v, weight) for (u, v), weight in zip(instance.edges.tolist(), weights, strict=True)]
        self._laplacian = Laplacian(instance.k + 1, self._edges)

    def _total(self) -> fmpq:
        return self._laplacian.determinant * self._unit**self.instance.k

    def _current(self, through: int, over: int) -> Any:
        """The transfer current Y(e, f) = w_f · b_eᵀ L⁺ b_f, times the total."""
        u, v, weight = self._edges[over]
        return weight * self._laplacian.potential_drop(self._edges[through][:2], (u, v))

    @cached_property
    def _marginal_numerators(self) -> list[Any]:
        return [self._current(e, e) for e in range(self.instance.n)]

    def marginal_ratios(self) -> Ratios:
        return self._marginal_numerators, self._laplacian.determinant

    def pair_ratios(self, element: int) -> Ratios:
        total, singles = self._laplacian.determinant, self._marginal_numerators
        ends, weight = self._edges[element][:2], self._edges[element][2]
        pairs = [
            singles[element] * single - weight * other * self._laplacian.potential_drop(ends, (u, v)) ** 2
            for single, (u, v, other) in zip(singles, self._edges, strict=True)
        ]
        pairs[element] = singles[element] * total
        return pairs, total * total

    def marginal_nanoseconds(self) -> int:
        return self._laplacian.nanoseconds

    def pair_nanoseconds(self) -> int:
        return (self.instance.n + self._laplacian.work // 8) * (8000 + 6 * product_nanoseconds(self._laplacian.bits))

    def _chance(self, inside: Subset, outside: Subset) -> fmpq:
        total = self._laplacian.determinant
        if not outside and len(inside) <= 16:  # Burton and Pemantle: P(S ⊆ T) = det Y[S, S]
            currents = fmpz_mat(len(inside), len(inside), [self._current(e, f) for e in inside for f in inside])
            return fmpq(currents.det(), total ** len(inside))
        merged = Blocks()
        if not all(merged.join(*self._edges[e][:2]) for e in inside):
            return fmpq(0)
        roots = [merged.find(vertex) for vertex in range(self.instance.k + 1)]
        place = {root: index for index, root in enumerate(dict.fromkeys(roots))}
        deleted = set(outside)
        minor = [(place[roots[u]], place[roots[v]], w) for e, (u, v, w) in enumerate(self._edges) if e not in deleted]
        return fmpq(math.prod(self._edges[e][2] for e in inside) * Laplacian(len(place), minor).determinant, total)

    @cached_property
    def _count(self) -> int:
        if all(weight <= 1 for _, _, weight in self._edges):
            return int(self._laplacian.determinant)
        return int(Laplacian(self.instance.k + 1, [(u, v, min(w, 1)) for u, v, w in self._edges]).determinant)

    def table_size(self) -> int:
        return self._count

    def integer_weights(self) -> dict[Subset, int]:
        require_enumerable(self._count, "spanning trees", self.instance.k)
        return spanning_trees(self._edges)
