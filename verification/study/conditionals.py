"""The links of the complement law: μ with a set T of elements deleted.

Each link's constant is the search's upper end. So a link that loses the improved contraction surely does, and
the shares and the local-to-global bounds are estimates from above.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np

from ...instances import Subset, TooLargeError
from .brackets import QUICK, THOROUGH, Bracket, slides_bound
from .contraction import Contraction
from .small_law import SmallLaw

MAX_LINKS, MAX_WORK = 4200, 5_000_000


@dataclass(frozen=True)
class Link:
    deleted: Subset
    constant: float  # C̄ of what is left
    improved_bound: float  # (n' - k)·ln(n'/k), for the n' elements left
    largest_marginal: float

    @property
    def keeps_improvement(self) -> bool:
        return self.constant >= self.improved_bound * (1 - 1e-9)

    @property
    def ratio(self) -> float:
        return self.constant / self.improved_bound if self.improved_bound else math.inf


@dataclass(frozen=True)
class Level:
    size: int  # of the deleted sets
    links: list[Link]

    @property
    def share_keeping(self) -> float:
        return fmean(link.keeps_improvement for link in self.links)

    @property
    def worst(self) -> Link:
        return min(self.links, key=lambda link: link.ratio)


@dataclass(frozen=True)
class LocalToGlobal:
    """Each is a κ: one step up shrinks the divergence by the factor 1 - κ."""

    worst_case: float
    average_case: float
    true_contraction: float  # by search, so from above


@dataclass(frozen=True)
class Concentration:
    """Σ_j (1 - p_j)·(P(i | j ∉ S) - p_i) = p_i·(1 - p_i), exactly. A strongly Rayleigh law has no negative term."""

    element: int
    terms: dict[int, Fraction]
    variance: Fraction

    @property
    def holds(self) -> bool:
        return sum(self.terms.values()) == self.variance


def concentration(law: SmallLaw) -> list[Concentration]:
    marginals = law.marginals
    # For each j, the probability of "i in the draw and j not".
    apart = [law.sums_by_element(w * (j not in S) for S, w in law.weights.items()) for j in range(law.n)]
    return [
        Concentration(
            i,
            {j: Fraction(apart[j][i], law.total) - (1 - marginals[j]) * p for j in range(law.n) if j != i},
            p * (1 - p),
        )
        for i, p in enumerate(marginals)
    ]


class Conditionals:
    def __init__(self, law: SmallLaw) -> None:
        self._law = law

    def _deleted_sets(self) -> Iterator[list[Subset]]:
        layer = set(self._law.complement.sets)
        count = 0
        while layer != {()}:
            layer = {smaller for subset in layer for smaller in combinations(subset, len(subset) - 1)}
            if (count := count + len(layer)) > MAX_LINKS or count * len(self._law.sets) > MAX_WORK:
                raise TooLargeError(
                    f"the conditionals number over {count:,}, on {len(self._law.sets):,} sets; the limits are "
                    f"{MAX_LINKS:,} links and {MAX_WORK:,} for the product. Study a minor"
                )
            yield sorted(layer)

    @cached_property
    def levels(self) -> list[Level]:
        """By the number of elements deleted, from none to n - k - 1."""
        law, levels = self._law, []
        constants: dict[object, float] = {}
        for layer in reversed(list(self._deleted_sets())):
            links = []
            for deleted in layer:
                rest = law.minor(deleted=deleted)
                if rest.shape not in constants:
                    is_plain = rest.n - rest.k == 1 and len(rest.sets) > 1  # D is then the identity
                    constants[rest.shape] = (
                        1.0 if is_plain else Bracket(rest.complement, QUICK if deleted else THOROUGH).estimate
                    )
                links.append(
                    Link(deleted, constants[rest.shape], slides_bound(rest.n, rest.k), float(max(rest.marginals)))
                )
            levels.append(Level(len(layer[0]), links))
        return levels

    @property
    def worst_link(self) -> Link | None:
        return min((level.worst for level in self.levels), key=lambda link: link.ratio, default=None)

    @cached_property
    def concentration(self) -> list[Concentration]:
        return concentration(self._law)

    @cached_property
    def local_to_global(self) -> LocalToGlobal:
        if len(self._law.sets) == 1:
            return LocalToGlobal(1.0, 1.0, 1.0)
        keeps = {link.deleted: max(1 - 1 / link.constant, 1e-300) for level in self.levels for link in level.links}
        # The mean, over the orders in which T can be deleted, of one over the product of the factors on the way.
        inverse: dict[Subset, float] = {(): 1.0}
        for level in self.levels[1:]:
            for link in level.links:
                before = combinations(link.deleted, level.size - 1)
                inverse[link.deleted] = fmean(inverse[smaller] / keeps[smaller] for smaller in before)
        last = [link.deleted for link in self.levels[-1].links]
        complement, place = self._law.complement, {deleted: index for index, deleted in enumerate(last)}
        channel = np.zeros((len(complement.sets), len(last)))
        for row, subset in zip(channel, complement.sets, strict=True):
            row[[place[smaller] for smaller in combinations(subset, complement.k - 1)]] = 1 / complement.k
        return LocalToGlobal(
            math.prod(min(keeps[link.deleted] for link in level.links) for level in self.levels[:-1]),
            1 / max(inverse[deleted] for deleted in last),
            1 - 1 / Contraction(complement.logs, channel).search(THOROUGH if channel.size < 10**5 else QUICK).ratio
            if len(last) > 1
            else 1.0,
        )
