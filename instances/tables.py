"""Distributions given by a table of weights."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from .base import Instance, Subset, as_subset
from .errors import InputError, brief, element_count, whole_number
from .numbers import Numbers


class Table(Instance):
    """Subsets with probability proportional to the given weights.

    `n` defaults to the largest element plus one. `strongly_rayleigh=True` is the caller's promise, which
    allows the walk its sublinear step count. `k` is None if the sets differ in size.
    """

    type_name = "table"
    sets: tuple[Subset, ...]  # those of positive weight, sorted
    weight_numbers: Numbers
    strongly_rayleigh: bool

    def __init__(self, weights: Mapping[Any, Any], n: int | None = None, *, strongly_rayleigh: bool = False) -> None:
        if not isinstance(weights, Mapping):
            raise InputError(f"weights={brief(weights)} must map sets of elements to numbers")
        n = None if n is None else whole_number("n", n)
        sets = [as_subset(key, n) for key in weights]
        if len(set(sets)) < len(sets):
            twice = next(subset for index, subset in enumerate(sets) if subset in sets[:index])
            raise InputError(f"the set {twice} is given twice, in different orders")

        def describe(index: int) -> str:
            return f"the weight of {sets[min(index, len(sets) - 1)]}"

        numbers = Numbers(list(weights.values()), "weights", describe, any_size=True)
        numbers.require_non_negative(describe)
        if numbers.floats.ndim != 1 or not numbers.floats.any():
            raise InputError(f"the table {brief(weights)} must give some set a single positive weight")
        kept = sorted(np.flatnonzero(numbers.floats).tolist(), key=sets.__getitem__)
        sizes = {len(sets[index]) for index in kept}
        self._set(
            sets=tuple(sets[index] for index in kept),
            weight_numbers=numbers[kept],
            n=element_count(max((subset[-1] + 1 for subset in sets if subset), default=0) if n is None else n),
            k=sizes.pop() if len(sizes) == 1 else None,
            strongly_rayleigh=bool(strongly_rayleigh),
        )

    @property
    def weights(self) -> dict[Subset, Fraction]:
        return dict(zip(self.sets, self.weight_numbers.exact, strict=True))

    def listed_log_weights(self) -> dict[Subset, float]:
        return {subset: math.log(w.numerator) - math.log(w.denominator) for subset, w in self.weights.items()}

    @cached_property
    def is_log_concave(self) -> bool:
        """Whether the generating polynomial is, decided exactly. Matroids and strongly Rayleigh laws are.

        That holds just when the support is a matroid and every quadratic derivative has one positive
        eigenvalue (Brändén and Huh, "Lorentzian polynomials").
        """
        if self.k is None or not _is_matroid(self.sets):
            return False
        if len(set(self.weight_numbers.exact)) == 1:
            return True
        links: dict[Subset, dict[Subset, Fraction]] = defaultdict(dict)
        for subset, weight in self.weights.items():
            for pair in combinations(subset, 2):
                links[tuple(e for e in subset if e not in pair)][pair] = weight
        return all(map(has_one_positive_eigenvalue, links.values()))

    def to_json(self) -> dict[str, Any]:
        return {
            "type": self.type_name,
            "n": self.n,
            "sets": [list(subset) for subset in self.sets],
            "weights": self.weight_numbers.to_json(),
            "strongly_rayleigh": self.strongly_rayleigh,
        }

    def __repr__(self) -> str:
        if len(self.sets) > 40:
            return f"<Table: {len(self.sets):,} sets of {self.n:,} elements>"
        promise = ", strongly_rayleigh=True" if self.strongly_rayleigh else ""
        return f"Table({dict(zip(self.sets, self.weight_numbers.to_json(), strict=True))}, n={self.n}{promise})"


def _is_matroid(bases: Iterable[Subset]) -> bool:
    """The exchange axiom: the elements that complete any B - e meet every basis."""
    masks = []
    completions: dict[int, int] = defaultdict(int)
    for basis in bases:
        masks.append(mask := sum(1 << e for e in basis))
        for e in basis:
            completions[mask ^ 1 << e] |= 1 << e
    return all(mask & cocircuit for cocircuit in set(completions.values()) for mask in masks)


def has_one_positive_eigenvalue(pair_weights: Mapping[Subset, Fraction]) -> bool:
    """For the symmetric matrix with these positive entries off its diagonal and zeros elsewhere."""
    from flint import fmpq, fmpq_mat

    position = {e: index for index, e in enumerate({e for pair in pair_weights for e in pair})}
    matrix = fmpq_mat(len(position), len(position))
    for (e, f), weight in pair_weights.items():
        i, j = position[e], position[f]
        matrix[i, j] = matrix[j, i] = fmpq(weight.numerator, weight.denominator)
    # All roots are real, so Descartes' rule of signs counts the positive ones exactly.
    signs = [coefficient > 0 for coefficient in matrix.charpoly().coeffs() if coefficient != 0]
    return sum(signs[i] != signs[i - 1] for i in range(1, len(signs))) == 1
