"""Beyond a table: draws that equal an earlier one, however long before."""

import math

import numpy as np

from ...instances import Array
from . import evalues
from .events import NONE, Evidence, Test
from .null import Batch, NullLaw
from .partners import GroupBets

MAX_REMEMBERED = 2**20  # of 24 bytes each
NEVER = np.iinfo(np.int64).max
TELLING = 5.0  # a log e-value at which one repeat explains more than their count
STAKE = 0.1  # over the draw's number
MAX_WEIGHED = 8  # repeats in a batch, since each may take a pass over the instance
MAX_WEIGHED_IN_ALL = 64
SAME_CODES = 2.0**-128  # the chance that two different draws have them


class Memory:
    """The first place of each distinct draw. When it is full, it keeps those whose code is in ever smaller a range."""

    def __init__(self, n: int) -> None:
        self._element_codes = np.random.default_rng(1).integers(2**64, size=(2, n + 1), dtype=np.uint64)
        self._element_codes[:, n] = 0
        self._codes = np.zeros((2, 0), np.uint64)  # sorted by the first
        self._places = np.zeros(0, np.int64)
        self._highest_code = np.uint64(2**64 - 1)
        self.draws = 0

    def _codes_of(self, rows: Array) -> Array:
        return np.array([codes[rows].sum(axis=-1) for codes in self._element_codes])

    def _first_places(self, codes: Array) -> Array:
        if not len(self._places):
            return np.full(codes.shape[1:], NEVER)
        found = np.minimum(np.searchsorted(self._codes[0], codes[0]), len(self._places) - 1)
        return np.where((self._codes[:, found] == codes).all(axis=0), self._places[found], NEVER)

    def add(self, rows: Array, is_possible: Array) -> Array:
        """Take in the first row of each group. For each row, the place of the earlier draw that it equals, or -1."""
        if len(self._places) > MAX_REMEMBERED:
            self._highest_code //= np.uint64(2)
            kept = np.searchsorted(self._codes[0], self._highest_code, "right")
            self._codes = self._codes[:, :kept]
            self._places = self._places[:kept]
        codes = self._codes_of(rows)
        own = codes[:, :, 0]
        new = np.flatnonzero(is_possible & (own[0] <= self._highest_code) & (self._first_places(own) == NEVER))
        new = new[np.unique(own[0, new], return_index=True)[1]]
        positions = np.searchsorted(self._codes[0], own[0, new])
        self._codes = np.insert(self._codes, positions, own[:, new], axis=1)
        self._places = np.insert(self._places, positions, self.draws + new)
        first = self._first_places(codes)
        is_earlier = first < self.draws + np.arange(len(rows))[:, None]
        is_earlier[~is_possible, 0] = False
        self.draws += len(rows)
        return np.where(is_earlier, first, -1)


class Collisions(Test):
    """Two bets. One weighs a repeat against its own chance, and so needs one or two where the outcomes are countless.

    Draw t stakes λ = STAKE/t on being one of the t - 1 before it, each at the odds of its probability. The other bet is
    for where repeats are common: it counts them against how often a partner equals one of those earlier draws.
    """

    def __init__(self, null: NullLaw, tolerance: float) -> None:
        self._null = null
        self._tolerance = tolerance
        self._memory = Memory(null.instance.n)
        self._log_evalue = 0.0
        self._weighed = 0
        self._rarest = (math.inf, 0, 0)  # the log of a repeat's chance, and its two places
        self._bets = GroupBets(1)
        self._repeats = np.zeros(2)  # seen, and expected

    def _weigh(self, rows: Array, earlier: Array, numbers: Array) -> None:
        self._log_evalue += float(np.log1p(-STAKE / numbers).sum())
        for index in np.flatnonzero(earlier >= 0)[: min(MAX_WEIGHED, MAX_WEIGHED_IN_ALL - self._weighed)]:
            self._weighed += 1
            number = int(numbers[index])
            log_chance = self._null.log_chance_bound(rows[index][rows[index] < self._null.instance.n])
            chance = math.exp(log_chance) + self._tolerance + SAME_CODES
            self._log_evalue += math.log1p(STAKE / (number - STAKE) / (number - 1) / chance)
            if log_chance < self._rarest[0]:
                self._rarest = log_chance, int(earlier[index]) + 1, number

    def add(self, batch: Batch) -> None:
        numbers = self._memory.draws + 1 + np.arange(len(batch.rows))
        groups = batch.optional_groups
        earlier = self._memory.add(groups.rows if groups else batch.rows[:, None], batch.is_possible)
        self._weigh(batch.rows, earlier[:, 0], numbers)
        if groups:
            is_repeat = earlier >= 0
            self._bets.add(np.where(is_repeat, 2.0, 0.0)[..., None], groups.slack)
            self._repeats += is_repeat[:, 0].sum(), is_repeat[:, 1:].mean(axis=1).sum()

    def strongest(self) -> Evidence:
        draws = self._memory.draws
        if not self._weighed and not self._repeats.any():
            return NONE
        by_count = evalues.mixture(self._bets.logs)
        if self._weighed and self._log_evalue >= min(by_count, TELLING):
            log_chance, first, second = self._rarest
            text = (
                f"draws {first:,} and {second:,} were the same set, whose probability is at most "
                f"1e{math.ceil(log_chance / math.log(10))}: the random stream repeats, or has too few states"
            )
            return Evidence(max(self._log_evalue, by_count), "repeated-stream", draws=draws, text=text).times(0.5)
        seen, expected = self._repeats
        text = (
            f"{seen:,.0f} of {draws:,} draws equalled an earlier one; {expected:,.1f} is right, by draws of isowalk's "
            "own sampler"
        )
        kind = "bias" if seen > expected else "too-even"
        return Evidence(by_count, kind, draws=draws, text=text, expected=expected, observed=seen).times(0.5)
