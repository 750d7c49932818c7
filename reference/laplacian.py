"""The determinant and adjugate of a graph's Laplacian, with one vertex grounded, in integers."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Any

from flint import fmpq, fmpz, fmpz_mat

from .costs.elimination import Plan, plan_for_weights

WeightedEdge = tuple[int, int, int]


class Laplacian:
    """Sparse graphs go through star-mesh elimination, dense ones through flint's matrices.

    Z stands for the adjugate: the determinant times the inverse, with zeros for the grounded vertex.
    """

    def __init__(self, size: int, edges: Iterable[WeightedEdge], plan: Plan | None = None) -> None:
        self.size = size
        self._weights: list[dict[int, Any]] = [{} for _ in range(size)]
        for u, v, weight in edges:
            if u != v and weight:
                self._weights[u][v] = self._weights[v][u] = self._weights[u].get(v, 0) + weight
        plan = plan or plan_for_weights(self._weights)
        self._is_dense = plan.order is None
        self._order = plan.order or list(range(size))

    @cached_property
    def _matrix(self) -> fmpz_mat:
        last = self.size - 1
        matrix = fmpz_mat(last, last)
        for u, row in enumerate(self._weights[:last]):
            matrix[u, u] = sum(row.values())
            for v, weight in row.items():
                if v != last:
                    matrix[u, v] = -weight
        return matrix

    @cached_property
    def _stars(self) -> dict[int, tuple[dict[int, fmpq], fmpq]]:
        """Each vertex's edges, and their sum, at the moment that it is eliminated."""
        weights = [{v: fmpq(weight) for v, weight in row.items()} for row in self._weights]
        stars = {}
        for vertex in self._order[:-1]:
            star = list(weights[vertex].items())
            degree = sum((weight for _, weight in star), fmpq(0))
            stars[vertex] = weights[vertex], degree
            for index, (u, weight) in enumerate(star):
                del weights[u][vertex]
                share = weight / degree
                for v, other in star[:index]:
                    weights[u][v] = weights[v][u] = weights[u].get(v, 0) + share * other
        return stars

    @cached_property
    def determinant(self) -> fmpz:
        """By the matrix-tree theorem, the total weight of the spanning trees."""
        if self._is_dense:
            return self._matrix.det()
        return math.prod((degree for _, degree in self._stars.values()), start=fmpq(1)).p

    @cached_property
    def _dense_adjugate(self) -> fmpz_mat:
        numerators, denominator = self._matrix.inv().numer_denom()
        return numerators * (self.determinant // denominator)

    @cached_property
    def _averages(self) -> dict[int, tuple[dict[int, fmpz], fmpz, fmpz]]:
        """Integers a, d, c for each vertex v with d·Z[v, u] = Σ a[x]·Z[x, u] + c·[u = v] for later u."""
        averages = {}
        for vertex, (star, degree) in self._stars.items():
            common = reduce(fmpz.lcm, [weight.q for weight in star.values()], fmpz(1))
            shares = {u: weight.p * (common // weight.q) for u, weight in star.items()}
            averages[vertex] = shares, (degree * common).p, common * self.determinant
        return averages

    @cached_property
    def _sparse_adjugate(self) -> list[dict[int, Any]]:
        """Z on the diagonal and on every edge of a star, which need no other entries (Takahashi's recurrence)."""
        known: list[dict[int, Any]] = [{vertex: 0} for vertex in range(self.size)]
        for vertex, (shares, divisor, own) in reversed(self._averages.items()):
            row = known[vertex]
            for u in shares:
                row[u] = known[u][vertex] = sum(share * known[u][x] for x, share in shares.items()) // divisor
            row[vertex] = sum((share * row[x] for x, share in shares.items()), own) // divisor
        return known

    def _adjugate(self, u: int, v: int) -> Any:
        if not self._is_dense:
            return self._sparse_adjugate[u][v]
        return 0 if self.size - 1 in (u, v) else self._dense_adjugate[u, v]

    def resistance(self, u: int, v: int) -> Any:
        """The determinant times the effective resistance between the ends of an edge."""
        return self._adjugate(u, u) + self._adjugate(v, v) - 2 * self._adjugate(u, v)

    def potentials(self, source: int, sink: int) -> list[Any]:
        """The determinant times each vertex's potential, when a unit current flows from `source` to `sink`."""
        if self._is_dense:
            return [self._adjugate(v, source) - self._adjugate(v, sink) for v in range(self.size)]
        # An eliminated vertex hands its current on to its star, in proportion to the weights.
        currents: dict[int, fmpq] = defaultdict(fmpq)
        currents[source] += 1
        currents[sink] -= 1
        for vertex, (star, degree) in self._stars.items():
            if currents[vertex]:
                voltage = currents[vertex] / degree
                for u, weight in star.items():
                    currents[u] += voltage * weight
        potentials: list[Any] = [0] * self.size
        for vertex, (shares, divisor, own) in reversed(self._averages.items()):
            injected = own * currents[vertex].p // currents[vertex].q
            potentials[vertex] = sum((share * potentials[x] for x, share in shares.items()), injected) // divisor
        return potentials
