"""How fast the walks mix, from their transition matrices. Nothing is simulated; the powers are taken in floats."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from scipy.special import comb, rel_entr, softmax
from sympy import Rational

from ...fast.walk import measured_steps, proved_steps
from ...instances import Array, TooLargeError
from ...instances.errors import number_between
from ...reference.isotropy import copy_counts
from ...reference.walk import Moves, down_up_moves, up_down_moves
from .small_law import SmallLaw

MAX_STATES, MAX_BLOCK_ENTRIES = 1300, 30_000_000
MAX_DOUBLINGS = 24  # beyond 2^24 steps, rounding would have a say


def as_matrix(moves: Moves) -> Array:
    """In the order of the sorted states."""
    place = {state: index for index, state in enumerate(sorted(moves))}
    matrix = np.zeros((len(place), len(place)))
    for state, row in moves.items():
        matrix[place[state], [place[target] for target in row]] = [int(p.p) / int(p.q) for p in row.values()]
    return matrix


def _distance(deviation: Array) -> float:
    return float(abs(deviation).sum(axis=1).max() / 2)


def mixing_time(matrix: Array, target: Array, tolerance: float) -> int | None:
    """The first t at which every start is within the tolerance, by repeated squaring; None if there is none in
    reach.
    """
    if 1 - target.min() <= tolerance:
        return 0
    powers = [matrix - target]
    while _distance(powers[-1]) > tolerance:
        if len(powers) > MAX_DOUBLINGS:
            return None
        powers.append(powers[-1] @ powers[-1])
    steps, current = 0, None
    for exponent in range(len(powers) - 2, -1, -1):
        if _distance(trial := powers[exponent] if current is None else current @ powers[exponent]) > tolerance:
            steps, current = steps + 2**exponent, trial
    return steps + 1


@dataclass(frozen=True)
class Curves:
    """From the worst start at each time."""

    steps: list[int]
    total_variation: list[float]
    divergence: list[float]


@dataclass(frozen=True)
class Chain:
    """One walk, with copies merged. `contraction_rank` is the r of the proved bound, if one applies."""

    name: str
    is_transformed: bool
    _law: SmallLaw = field(repr=False)
    _build: Callable[[], Array] = field(repr=False)
    _copies: Sequence[int] = field(repr=False)
    contraction_rank: int | None = field(repr=False)

    @cached_property
    def matrix(self) -> Array:
        return self._build()

    @cached_property
    def gap(self) -> float:
        # For a reversible chain, this symmetric matrix has the same eigenvalues.
        values = np.linalg.eigvalsh(np.sqrt(self.matrix * self.matrix.T))
        return 1.0 if len(values) < 2 else float(1 - values[-2]) * bool(1 - values[-2] > 1e-13)

    def t_mix(self, tolerance: float = 0.01) -> int | None:
        return (
            mixing_time(self.matrix, np.exp(self._law.logs), number_between("tolerance", tolerance, 1e-12, 1))
            if self.gap
            else None
        )

    def proved_bound(self, tolerance: float = 0.01) -> int | None:
        if self.contraction_rank is None or not self._law.table.is_log_concave:
            return None
        surprise = (self._law.incidence @ np.log(np.maximum(self._copies, 1)) - self._law.logs).max()
        return proved_steps(self.contraction_rank, surprise, tolerance)

    def default_steps(self, tolerance: float = 0.01) -> int | None:
        """What the sampler takes for a strongly Rayleigh law with these copies."""
        largest = max((p / t for p, t in zip(self._law.marginals, self._copies, strict=True) if t), default=0)
        return (
            measured_steps(self._law.k, float(sum(self._copies) * largest), tolerance)
            if self.name == "sampler"
            else None
        )

    @cached_property
    def curves(self) -> Curves:
        """Until about distance 0.001: at every step for a small law, and at fewer for a large one."""
        end = min(math.ceil(9 / self.gap), 2**MAX_DOUBLINGS) if self.gap else 20
        stride = -(-end // (400 if len(self.matrix) <= 200 else 16))
        leap, current = np.linalg.matrix_power(self.matrix, stride), np.eye(len(self.matrix))
        target, curves = np.maximum(np.exp(self._law.logs), 1e-300), Curves([], [], [])
        for step in range(0, end + 1, stride):
            curves.steps.append(step)
            curves.total_variation.append(_distance(current - target))
            curves.divergence.append(max(float(rel_entr(current, target).sum(axis=1).max()), 0.0))
            current = current @ leap
        return curves


def _up_down(law: SmallLaw, copies: Sequence[int], is_lazy: bool) -> Array:
    matrix, holding = as_matrix(up_down_moves(law.weights, copies)), law.k / max(sum(copies), 1)
    return matrix if is_lazy or holding == 1 else np.maximum(matrix - holding * np.eye(len(matrix)), 0) / (1 - holding)


def _block(law: SmallLaw, copies: Sequence[int], size: int) -> Array:
    """Add copies up to `size` in all, then draw afresh among those. Only each element's count of them matters."""
    counts = np.zeros((1, 0), np.int64)
    for element, most in enumerate(copies):
        counts = np.vstack(
            [np.column_stack([counts, np.full(len(counts), count)]) for count in range(min(most, size) + 1)]
        )
        totals = counts.sum(axis=1)
        counts = counts[(totals <= size) & (totals + sum(copies[element + 1 :]) >= size)]
        if len(counts) * max(len(law.sets), 100) > MAX_BLOCK_ENTRIES:
            raise TooLargeError(
                f"the block walk has over {len(counts):,} kinds of block, past its limit: try a smaller block"
            )
    shares = counts / np.maximum(copies, 1)
    fits = law.incidence @ (counts == 0).T == 0
    logs = np.where(fits, law.incidence @ np.log(np.where(counts, shares, 1)).T, -np.inf)[:, fits.any(axis=0)]
    ways = np.log(comb(copies, counts[fits.any(axis=0)])).sum(axis=1)
    return softmax(logs + ways, axis=1) @ softmax(logs + law.logs[:, None], axis=0).T


def chains(law: SmallLaw, block: int | None) -> dict[tuple[str, bool], Chain]:
    if len(law.sets) > MAX_STATES:
        raise TooLargeError(f"{len(law.sets):,} sets are past the limit of {MAX_STATES:,} for transition matrices")
    found, k = {}, law.k
    isotropic = copy_counts(tuple(map(Rational, law.marginals)))
    for is_transformed, copies in ((False, (1,) * law.n), (True, isotropic)):
        size = sum(copies)
        for name, build, rank in (
            ("up-down", partial(_up_down, law, copies, False), size - k),
            ("sampler", partial(_up_down, law, copies, True), size),
            ("down-up", lambda: as_matrix(down_up_moves(law.weights)), k),
            ("block", partial(_block, law, copies, min(max(block or 2 * k, k), size)), None),
        ):
            found[name, is_transformed] = Chain(name, is_transformed, law, build, copies, rank)
    return found
