"""The isotropic transformation: element e becomes t_e = ⌈n·u_e/K⌉ copies, each with 1/t_e of its weight."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, product
from typing import Any

from flint import fmpq
from sympy import Rational

from ..instances import InputError, Instance, Subset, Table
from ..instances.numbers import Numbers
from .dispatch import exact
from .law import ExactLaw
from .rationals import require_enumerable

ROUNDING = Rational(1, 10**9)
MIN_FLOAT = Rational(1, 2**1074)


@dataclass(frozen=True)
class Isotropic:
    """A law after the transformation. The copies are numbered 0..|U|-1, those of element 0 first."""

    law: ExactLaw
    overestimates: tuple[Rational, ...]
    copies: tuple[int, ...]

    @property
    def size(self) -> int:
        """|U|."""
        return sum(self.copies)

    @cached_property
    def owners(self) -> tuple[int, ...]:
        """The element that each copy stands for."""
        return tuple(element for element, count in enumerate(self.copies) for _ in range(count))

    @property
    def marginals(self) -> tuple[Rational, ...]:
        """Of each copy: p_e/t_e."""
        return tuple(self.law.marginals[element] / self.copies[element] for element in self.owners)

    def merge(self, copies: Iterable[int]) -> Subset:
        return tuple(sorted(self.owners[copy] for copy in copies))

    def table_size(self) -> int:
        return sum(math.prod(self.copies[e] for e in subset) for subset in self.law.integer_weights())

    @cached_property
    def distribution(self) -> Table:
        """The transformed law, as an instance on U."""
        require_enumerable(self.table_size(), "sets of copies")
        starts = [0, *accumulate(self.copies)]
        weights: dict[Subset, Fraction] = {}
        for subset, weight in self.law.integer_weights().items():
            share = Fraction(weight, math.prod(self.copies[e] for e in subset))
            weights |= dict.fromkeys(product(*(range(starts[e], starts[e + 1]) for e in subset)), share)
        total = sum(weights.values())
        return Table({subset: weight / total for subset, weight in weights.items()}, self.size)


def copy_counts(overestimates: tuple[Rational, ...]) -> tuple[int, ...]:
    bounds = [fmpq(u.p, u.q) for u in overestimates]
    K = sum(bounds)
    return tuple(int((len(bounds) * u / K).ceil()) if u else 0 for u in bounds)


def isotropic(instance: Instance, overestimates: Any = None) -> Isotropic:
    """Transform with overestimates u_e ≥ p_e of the marginals, by default the marginals themselves."""
    law = exact(instance)
    bounds = law.marginals
    if overestimates is not None:
        given = Numbers(overestimates, "overestimates")
        if given.floats.shape != (instance.n,):
            raise InputError(f"overestimates must hold one number for each of the {instance.n} elements")
        for element, (u, p) in enumerate(zip(given.exact, bounds, strict=True)):
            if u < p * (1 - ROUNDING) - MIN_FLOAT:
                raise InputError(f"overestimates[{element}] is {Rational(u).n(9)}, below the marginal {p.n(9)}")
        # A float such as 2/3 may fall a rounding short of the marginal that it means.
        bounds = tuple(max(Rational(u), p) for u, p in zip(given.exact, bounds, strict=True))
    return Isotropic(law, bounds, copy_counts(bounds))
