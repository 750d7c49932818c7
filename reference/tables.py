"""Laws that are known by listing their sets."""

import math
from functools import cached_property

from flint import fmpq

from ..instances import Bases, Density, Subset, Table
from .law import ExactLaw, Ratios
from .rationals import as_integers, require_enumerable


class ListedLaw(ExactLaw):
    instance: Table | Bases | Density

    def __init__(self, instance: Table | Bases | Density) -> None:
        self.instance = instance
        if not isinstance(instance, Table):
            require_enumerable(self.table_size(), f"{instance.k}-subsets to ask the oracle about")
        if isinstance(instance, Density):
            self.notes = ("each weight is the exponential of its log-weight, rounded to 53 bits",)

    @cached_property
    def _listed(self) -> tuple[dict[Subset, int], fmpq]:
        weights = self.instance.weights if isinstance(self.instance, Table) else self.instance.listed_weights()
        integers, unit = as_integers(list(weights.values()))
        return dict(zip(weights, integers, strict=True)), unit

    @cached_property
    def _sum(self) -> int:
        return sum(self._listed[0].values())

    def _total(self) -> fmpq:
        return self._sum * self._listed[1]

    def _chance(self, inside: Subset, outside: Subset) -> fmpq:
        weights, needed, banned = self._listed[0], set(inside), set(outside)
        if len(inside) + len(outside) == self.instance.n:
            return fmpq(weights.get(inside, 0), self._sum)
        return fmpq(sum(w for S, w in weights.items() if banned.isdisjoint(S) and needed.issubset(S)), self._sum)

    def _weights_by_element(self, given: int | None) -> Ratios:
        sums = [0] * self.instance.n
        for subset, weight in self._listed[0].items():
            if given is None or given in subset:
                for element in subset:
                    sums[element] += weight
        return sums, self._sum

    def marginal_ratios(self) -> Ratios:
        return self._weights_by_element(None)

    def pair_ratios(self, element: int) -> Ratios:
        return self._weights_by_element(element)

    def pair_nanoseconds(self) -> int:
        return 500 * self.table_size()

    def table_size(self) -> int:
        instance = self.instance
        return len(instance.sets) if isinstance(instance, Table) else math.comb(instance.n, instance.k)

    def integer_weights(self) -> dict[Subset, int]:
        return dict(self._listed[0])
