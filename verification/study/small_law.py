"""A law on k-subsets that is small enough to hold whole."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ...instances import Array, InputError, Instance, Subset, Table, TooLargeError
from ...instances.errors import about
from ...reference import exact

MAX_SETS, MAX_ELEMENTS = 20_000, 100


class SmallLaw:
    def __init__(self, weights: Mapping[Subset, int], n: int) -> None:
        self.weights, self.n = dict(sorted(weights.items())), n
        self.sets, self.total = list(self.weights), sum(weights.values())
        self.k = len(self.sets[0])

    @classmethod
    def of(cls, instance: Instance) -> "SmallLaw":
        if instance.n > MAX_ELEMENTS:
            raise TooLargeError(f"{instance.n:,} elements are past the study's limit of {MAX_ELEMENTS}: study a minor")
        if (count := (law := exact(instance)).table_size()) > MAX_SETS:
            raise TooLargeError(f"up to {about(count)} sets are past the study's limit of {MAX_SETS:,}: study a minor")
        weights = law.integer_weights()
        if len(set(map(len, weights))) > 1:
            raise InputError("the study needs sets of one size, and this instance's sets vary in size: use a KDPP")
        return cls(weights, instance.n)

    @cached_property
    def table(self) -> Table:
        return Table(self.weights, self.n)

    @cached_property
    def probabilities(self) -> list[Fraction]:
        return [Fraction(weight, self.total) for weight in self.weights.values()]

    @cached_property
    def logs(self) -> Array:
        return np.array([math.log(weight) for weight in self.weights.values()]) - math.log(self.total)

    @cached_property
    def incidence(self) -> Array:
        matrix = np.zeros((len(self.sets), self.n))
        np.put_along_axis(matrix, np.array(self.sets, np.int64), 1, axis=1)
        return matrix

    @cached_property
    def marginals(self) -> list[Fraction]:
        return [Fraction(total, self.total) for total in self.sums_by_element(self.weights.values())]

    def sums_by_element(self, values: Iterable[Any]) -> list[Any]:
        sums = [0] * self.n
        for subset, value in zip(self.sets, values, strict=True):
            for element in subset:
                sums[element] += value
        return sums

    def complement_of(self, subset: Subset) -> Subset:
        return tuple(e for e in range(self.n) if e not in subset)

    @cached_property
    def complement(self) -> "SmallLaw":
        return SmallLaw({self.complement_of(S): weight for S, weight in self.weights.items()}, self.n)

    def minor(self, contracted: Iterable[int] = (), deleted: Iterable[int] = ()) -> "SmallLaw":
        """Given that the draw holds the first and lacks the second; the other elements are numbered afresh."""
        inside, outside = set(contracted), set(deleted)
        names = {e: name for name, e in enumerate(sorted(set(range(self.n)) - inside - outside))}
        kept = {S: w for S, w in self.weights.items() if inside.issubset(S) and outside.isdisjoint(S)}
        return SmallLaw({tuple(names[e] for e in S if e in names): w for S, w in kept.items()}, len(names))

    @cached_property
    def core(self) -> "SmallLaw":
        """Without the elements that are in every draw or in none."""
        return self.minor(*([e for e, p in enumerate(self.marginals) if p == value] for value in (1, 0)))

    @cached_property
    def shape(self) -> tuple[object, ...]:
        """Equal only for laws that differ by a relabelling, and often equal then."""
        pairs = self.incidence.T @ (self.incidence * np.exp(self.logs)[:, None])
        order = sorted(range(self.n), key=lambda e: np.sort(pairs[e]).round(9).tolist())
        names, unit = {e: name for name, e in enumerate(order)}, math.gcd(*self.weights.values())
        return self.n, *sorted((tuple(sorted(names[e] for e in S)), w // unit) for S, w in self.weights.items())
