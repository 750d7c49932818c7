"""Families of matroids and of strongly Rayleigh tables."""

import math
from functools import cache
from itertools import combinations, product

from hypothesis import strategies as st

from ...instances import KDPP, Bases, Instance, Table
from ...instances.errors import whole_number
from ...reference import exact
from . import graphs, kernels
from .recipe import Choices, Recipe, family

FANO = [[number >> bit & 1 for number in range(1, 8)] for bit in range(3)]
S8 = [list(map(int, row)) for row in ("10000111", "01001011", "00101101", "00011111")]
LARGEST_TABLE = 12


def uniform(k: int, n: int) -> Table:
    return Table(dict.fromkeys(combinations(range(n), k), 1), n, strongly_rayleigh=True)


def partition(parts: int, size: int) -> Table:
    """One element from each part."""
    ranges = (range(part * size, (part + 1) * size) for part in range(parts))
    return Table(dict.fromkeys(product(*ranges), 1), strongly_rayleigh=True)


def vamos() -> Table:
    planes = {(0, 1, 2, 3), (0, 1, 4, 5), (2, 3, 4, 5), (0, 1, 6, 7), (2, 3, 6, 7)}
    return Table({basis: 1 for basis in combinations(range(8), 4) if basis not in planes}, strongly_rayleigh=True)


def tilted(instance: Instance, field: list[int], *, strongly_rayleigh: bool) -> Table:
    """Each set's weight times the product of `field` over it, which keeps both properties that matter here."""
    weights = {S: weight * math.prod(field[e] for e in S) for S, weight in exact(instance).integer_weights().items()}
    return Table(weights, instance.n, strongly_rayleigh=strongly_rayleigh)


def _field(choices: Choices, size: int) -> list[int]:
    palette = choices.pick([(1,), (1, 2), (1, 2, 3, 4, 8, 32)])
    return [choices.pick(palette) for _ in range(size)]


def matroids(max_elements: int = 8, *, weighted: bool = False) -> st.SearchStrategy[Bases | Table]:
    """Linear matroids over GF(2), GF(3) and the rationals; if `weighted`, as tables with a weight an element."""
    most = whole_number("max_elements", max_elements, 1)

    @cache
    def named() -> list[Instance]:
        cases = [Bases(FANO), Bases(S8), Bases(FANO, 3), Bases([[1, 0, 1, 1], [0, 1, 1, 2]], 3), Bases([[1]])]
        cases += [Bases(kernels.incidence(graphs.DIAMOND).T, None), Bases([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0]])]
        small = [case for case in cases if case.n <= most]
        return [tilted(case, [1] * case.n, strongly_rayleigh=False) if weighted else case for case in small]

    def build(choices: Choices, limit: int) -> Instance:
        size, field = choices.between(min(2, limit), min(limit, LARGEST_TABLE)), choices.pick((2, 3, None))
        matroid = Bases(
            choices.matrix(choices.between(1, max(size - 1, 1)), size, (1, 0) if field == 2 else (1, 0, -1)),
            field,
        )
        return tilted(matroid, _field(choices, size), strongly_rayleigh=False) if weighted else matroid

    def admits(instance: Instance) -> bool:
        return instance.n <= most and (not isinstance(instance, Table) or instance.is_log_concave)

    return family(Recipe("matroids", named, admits, build, min(most, LARGEST_TABLE)))


def tables(max_elements: int = 7) -> st.SearchStrategy[Table]:
    """Strongly Rayleigh tables: uniform and partition matroids, Vámos, and the laws of integer vectors, with
    element weights.
    """
    most = whole_number("max_elements", max_elements, 1)

    @cache
    def named() -> list[Instance]:
        borderline = Table(
            {pair: 4 if pair == (0, 1) else 1 for pair in combinations(range(4), 2)}, strongly_rayleigh=True
        )
        cases = [uniform(2, 4), borderline, uniform(2, 5), vamos(), uniform(1, 3), uniform(1, 1), uniform(0, 2)]
        cases += [
            partition(parts, size) for parts in (2, 3) for size in range(2, min(most, LARGEST_TABLE) // parts + 1)
        ]
        return [case for case in [*cases, Table({(0,): 1, (2,): 3}, 4, strongly_rayleigh=True)] if case.n <= most]

    def build(choices: Choices, limit: int) -> Table:
        size = choices.between(min(2, limit), min(limit, LARGEST_TABLE))
        k = choices.between(1, max(size - 1, 1))
        rows = choices.matrix(size, k, kernels.ENTRIES)
        is_uniform = choices.between(0, 1) == 0 or kernels.rank(rows) < k
        base = uniform(k, size) if is_uniform else KDPP.from_features(rows, k)
        return tilted(base, _field(choices, size), strongly_rayleigh=True)

    def admits(instance: Table) -> bool:
        return instance.n <= most and instance.strongly_rayleigh

    return family(Recipe("tables", named, admits, build, min(most, LARGEST_TABLE)))
