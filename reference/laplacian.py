"""The determinant and adjugate of a graph's Laplacian, with one vertex grounded, in integers."""

import heapq
import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from flint import fmpq, fmpz, fmpz_mat

from .rationals import MOST_NANOSECONDS, product_nanoseconds, require_affordable

WeightedEdge = tuple[int, int, int]
RATIONAL_COST = 12  # a step in rationals, with its gcd, against one integer product


class Laplacian:
    """Sparse graphs go through star-mesh elimination, dense ones through flint's matrices."""

    def __init__(self, size: int, edges: Iterable[WeightedEdge]) -> None:
        self.size = size
        self._weights: list[dict[int, Any]] = [{} for _ in range(size)]
        for u, v, weight in edges:
            if u != v and weight:
                self._weights[u][v] = self._weights[v][u] = self._weights[u].get(v, 0) + weight
        self.bits = sum(sum(row.values()).bit_length() for row in self._weights)
        product = product_nanoseconds(self.bits)
        self._order, self.work = self._minimum_degree_order(min(size**3, MOST_NANOSECONDS // product) // RATIONAL_COST)
        self._is_dense = len(self._order) < size
        self.nanoseconds = size**3 * product // 2 if self._is_dense else self.work * product * RATIONAL_COST
        require_affordable(self.nanoseconds, f"a graph of {size:,} vertices")
        if self._is_dense:
            self.work = 0
            self._order = list(range(size))
        self._rank = {vertex: rank for rank, vertex in enumerate(self._order)}
        self._known: dict[tuple[int, int], Any] = {}

    def _minimum_degree_order(self, most_work: int) -> tuple[list[int], int]:
        """An elimination order and its count of steps; cut short once that passes `most_work`."""
        neighbours = [set(row) for row in self._weights]
        heap = sorted((len(row), vertex) for vertex, row in enumerate(neighbours))
        order: dict[int, None] = {}
        work = 0
        while heap and work <= most_work:
            degree, vertex = heapq.heappop(heap)
            if vertex not in order and degree == len(neighbours[vertex]):
                order[vertex] = None
                work += degree * (degree + 1) // 2
                for other in neighbours[vertex]:
                    neighbours[other] |= neighbours[vertex]
                    neighbours[other] -= {vertex, other}
                    heapq.heappush(heap, (len(neighbours[other]), other))
        return list(order), work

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
            common = fmpz(1)
            for weight in star.values():
                common = common.lcm(weight.q)
            shares = {u: weight.p * (common // weight.q) for u, weight in star.items()}
            averages[vertex] = shares, (degree * common).p, common * self.determinant
        return averages

    def _ordered(self, u: int, v: int) -> tuple[int, int]:
        return (u, v) if self._rank[u] <= self._rank[v] else (v, u)

    def adjugate(self, u: int, v: int) -> Any:
        """Z[u, v], where Z is the determinant times the inverse; only the entries needed are computed."""
        ground = self._order[-1]
        if ground in (u, v):
            return 0
        if self._is_dense:
            return self._dense_adjugate[u, v]
        pending = [wanted := self._ordered(u, v)]
        while pending:
            first, second = pending[-1]
            if (first, second) not in self._known:
                shares, divisor, own = self._averages[first]
                terms = [(share, self._ordered(x, second)) for x, share in shares.items() if x != ground]
                if missing := [key for _, key in terms if key not in self._known]:
                    pending += missing
                    continue
                total = sum((share * self._known[key] for share, key in terms), own if first == second else 0)
                self._known[first, second] = total // divisor
            pending.pop()
        return self._known[wanted]

    def potential_drop(self, edge: tuple[int, int], across: tuple[int, int]) -> Any:
        """The determinant times the voltage over `across` when a unit current flows through `edge`'s ends."""
        (a, b), (c, d) = edge, across
        return self.adjugate(a, c) - self.adjugate(a, d) - self.adjugate(b, c) + self.adjugate(b, d)
