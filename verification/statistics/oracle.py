"""The exact law as the statistics need it: a table where that is small, else marginals and pairs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...instances import DPP, KDPP, Array, Instance, SpanningTrees, Subset, TooLargeError
from ...reference import ExactLaw, exact
from ...reference.law import Ratios
from .support import possible_rows

MOST_OUTCOMES = 50_000
MOST_PAIRS = 60_000
PAIR_NANOSECONDS = 4 * 10**9


def as_floats(ratios: Ratios) -> Array:
    denominator = int(ratios[1])
    return np.array([int(numerator) / denominator for numerator in ratios[0]])


def padded(subsets: Iterable[Subset], n: int) -> Array:
    """A row for each set, filled up with n."""
    subsets = list(subsets)
    width = max(map(len, subsets), default=0)
    return np.array([(*subset, *(n,) * (width - len(subset))) for subset in subsets], np.int64).reshape(
        len(subsets), width
    )


def as_mask(rows: Array, n: int) -> Array:
    mask = np.zeros((len(rows), n + 1), bool)
    np.put_along_axis(mask, rows, True, axis=1)
    return mask[:, :n]


@dataclass(frozen=True)
class Batch:
    """Draws, described for the tests."""

    rows: Array
    codes: Array  # equal just for equal draws, but for a chance of 2^-64 a pair
    is_possible: Array
    packed: Array  # each draw as bits, in 64-bit words
    distinct: Array  # a mask for each of the draws, or for each distinct one
    multiplicity: Array  # of the rows of `distinct`
    outcomes: Array | None = None  # places in the table; one past its end for an impossible draw
    partners: "Batch | None" = None  # as many draws of the second opinion


def _packed(mask: Array) -> Array:
    octets = np.packbits(mask, axis=1)
    return np.ascontiguousarray(np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8)))).view(np.uint64)


class Oracle:
    """`pairs[i, f]` is the probability that a draw holds both `anchors[i]` and f.

    This base class knows no probabilities, and has only the second opinion to offer.
    """

    law: ExactLaw | None = None
    marginals: Array
    anchors: Array
    pairs: Array

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self._element_codes = np.append(
            np.random.default_rng(0).integers(2**64, size=instance.n, dtype=np.uint64), np.uint64(0)
        )

    def _codes(self, rows: Array) -> Array:
        return self._element_codes[rows] @ np.ones(rows.shape[1], np.uint64)

    def _choose_anchors(self, most: int) -> Array:
        """Elements spread evenly over the range of those that are neither certain nor impossible."""
        n = self.instance.n
        most = min(most, max(MOST_PAIRS // max(n, 1), 1))
        if most >= n:
            return np.arange(n)
        open_ = np.flatnonzero((self.marginals > 0) & (self.marginals < 1))
        return np.unique(open_[np.linspace(0, len(open_) - 1, min(most, len(open_))).astype(int)])

    def _batch(self, rows: Array, is_possible: Array) -> Batch:
        mask = as_mask(rows, self.instance.n)
        return Batch(rows, self._codes(rows), is_possible, _packed(mask), mask, np.ones(len(rows), np.float32))

    def describe(self, rows: Array, is_well_formed: Array) -> Batch:
        is_possible = is_well_formed.copy()
        is_possible[is_well_formed] = possible_rows(self.instance, self.law, rows[is_well_formed])
        return self._batch(rows, is_possible)

    def chance_bounds(self, batch: Batch, count: int) -> Array:
        """Upper bounds on the probabilities of the first draws; trees and DPPs are negatively correlated."""
        if self.law is None:
            return np.ones(count)
        return np.append(self.marginals, 1)[batch.rows[:count]].prod(axis=1)

    @cached_property
    def _own_sampler(self) -> Any:
        from ...fast import Sampler

        return Sampler(self.instance)

    def second_opinion(self, size: int, rng: np.random.Generator) -> Batch:
        draws = self._own_sampler.sample(size, rng=rng)
        return self._batch(padded(draws, self.instance.n) if self.instance.k is None else draws, np.ones(size, bool))

    @property
    def has_one_outcome(self) -> bool:
        return False

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the verdict should know about the reference."""
        return self.law.notes if self.law else self.instance.notes


class MomentOracle(Oracle):
    def __init__(self, instance: Instance, law: ExactLaw) -> None:
        super().__init__(instance)
        self.law, self.marginals = law, as_floats(law.marginal_ratios())
        self.anchors = self._choose_anchors(max(1, PAIR_NANOSECONDS // max(law.pair_nanoseconds(), 1)))
        self.pairs = np.array([as_floats(law.pair_ratios(e)) for e in self.anchors.tolist()]).reshape(-1, instance.n)


class TableOracle(Oracle):
    def __init__(self, instance: Instance, weights: Mapping[Subset, Any], law: ExactLaw | None = None) -> None:
        super().__init__(instance)
        self.law, self.sets, total = law, sorted(weights), sum(weights.values())
        self.probabilities = np.array([weights[subset] / total for subset in self.sets])
        self.rows = padded(self.sets, instance.n)
        self.marginals = self._sums_by_element(self.probabilities)
        self.anchors = self._choose_anchors(2 * 10**7 // max(self.rows.size, 1) + 1)
        holding = ((self.rows == e).any(axis=1) for e in self.anchors)
        self.pairs = np.array([self._sums_by_element(self.probabilities * mask) for mask in holding])
        codes = self._codes(self.rows)
        self._by_code = np.argsort(codes)
        self._sorted_codes = codes[self._by_code]

    def _sums_by_element(self, weights: Array) -> Array:
        n = self.instance.n
        return np.minimum(np.bincount(self.rows.ravel(), np.repeat(weights, self.rows.shape[1]), n + 1)[:n], 1.0)

    @cached_property
    def _rows_and_none(self) -> Array:
        return np.vstack([self.rows, np.full((1, self.rows.shape[1]), self.instance.n)])

    def describe(self, rows: Array, is_well_formed: Array) -> Batch:
        codes, count = self._codes(rows), len(self.sets)
        places = np.minimum(np.searchsorted(self._sorted_codes, codes), count - 1)
        is_possible = is_well_formed & (self._sorted_codes[places] == codes)
        outcomes = np.where(is_possible, self._by_code[places], count)
        counts = np.bincount(outcomes, minlength=count + 1)
        seen = np.flatnonzero(counts)
        mask = as_mask(self._rows_and_none[seen], self.instance.n)
        packed = _packed(mask)[np.cumsum(counts > 0)[outcomes] - 1]
        return Batch(rows, codes, is_possible, packed, mask, counts[seen].astype(np.float32), outcomes)

    def chance_bounds(self, batch: Batch, count: int) -> Array:
        assert batch.outcomes is not None
        return np.append(self.probabilities, 0)[batch.outcomes[:count]]

    @property
    def has_one_outcome(self) -> bool:
        return len(self.sets) == 1


def oracle_for(instance: Instance, seconds: float = 15.0) -> Oracle:
    """The most exact that can be had in about this time, by an estimate that reads no clock."""
    if not isinstance(instance, SpanningTrees | KDPP | DPP):
        return TableOracle(instance, (law := exact(instance)).integer_weights(), law)
    with suppress(TooLargeError):
        if (law := exact(instance)).marginal_nanoseconds() < seconds * 1e9:
            if law.table_size() * max(instance.k or 0, 20) <= MOST_OUTCOMES * 20:
                return TableOracle(instance, law.integer_weights(), law)
            return MomentOracle(instance, law)
    return Oracle(instance)
