"""The null hypothesis, as the statistics need it: a table where that is small, else marginals and pairs."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...instances import Array, Instance, Subset, TooLargeError
from ...instances.errors import TooRoundedError
from ...reference import ExactLaw, exact
from ...reference.law import Ratios
from ..kinds import as_kind

MAX_OUTCOMES = 50_000
MAX_PAIRS = 60_000
PAIRS_SHARE = 0.25  # of the time allowed for a reference
QUICK_NANOSECONDS = 10**8
OUR_TOLERANCE = 1e-6
MANY_DRAWS = 10_000
OPENING_DRAWS = 4
UNRESOLVED = (
    "The kernel is so nearly singular that floats cannot resolve its law, so there is no reference to judge the draws "
    "by. Lower k."
)
MALFORMED_CODE = np.uint64(1)  # the empty set's is 0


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
    is_well_formed: Array
    is_possible: Array
    packed: Array  # each draw as bits, in 64-bit words
    distinct: Array  # a mask for each of the draws, or for each distinct one
    multiplicity: Array  # of the rows of `distinct`
    outcomes: Array | None = None  # places in the table; one past its end for an impossible draw
    partners: "Batch | None" = None  # as many draws of our own sampler


def _packed(mask: Array) -> Array:
    octets = np.packbits(mask, axis=1)
    return np.ascontiguousarray(np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8)))).view(np.uint64)


class NullLaw:
    """`pairs[i, f]` is the probability that a draw holds both `anchors[i]` and f.

    This base class knows no probabilities, and has only our own sampler's draws to offer.
    """

    is_exact = False
    law: ExactLaw | None = None
    sampler_seconds = math.inf  # for each step of preparing our sampler, and for its first batch
    why_no_sampler = ""
    marginals: Array
    anchors: Array
    pairs: Array

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.kind = as_kind(instance)
        self.uncertainty = instance.uncertainty  # the total variation that a right sampler may lie from this law
        self._element_codes = np.append(
            np.random.default_rng(0).integers(2**64, size=instance.n, dtype=np.uint64), np.uint64(0)
        )

    def _codes(self, rows: Array) -> Array:
        return self._element_codes[rows] @ np.ones(rows.shape[1], np.uint64)

    def _draw_codes(self, rows: Array, is_well_formed: Array) -> Array:
        codes = self._codes(rows)
        codes[~is_well_formed] = MALFORMED_CODE
        return codes

    def _choose_anchors(self, most: int) -> Array:
        """Elements spread evenly over the range of those that are neither certain nor impossible."""
        n = self.instance.n
        most = min(most, max(MAX_PAIRS // max(n, 1), 1))
        if most >= n:
            return np.arange(n)
        open_ = np.flatnonzero((self.marginals > 0) & (self.marginals < 1))
        return np.unique(open_[np.linspace(0, len(open_) - 1, min(most, len(open_))).astype(int)])

    def _batch(self, rows: Array, is_well_formed: Array, is_possible: Array) -> Batch:
        mask = as_mask(rows, self.instance.n)
        codes = self._draw_codes(rows, is_well_formed)
        return Batch(rows, codes, is_well_formed, is_possible, _packed(mask), mask, np.ones(len(rows), np.float32))

    def describe(self, rows: Array, is_well_formed: Array) -> Batch:
        is_possible = is_well_formed.copy()
        is_possible[is_well_formed] = self.kind.possible_rows(self.law, rows[is_well_formed])
        return self._batch(rows, is_well_formed, is_possible)

    def chance_bounds(self, batch: Batch, count: int) -> Array:
        """Upper bounds on the probabilities of the first draws; trees and DPPs are negatively correlated."""
        if self.law is None:
            return np.ones(count)
        return np.append(self.marginals, 1)[batch.rows[:count]].prod(axis=1)

    @cached_property
    def element_log_weights(self) -> Array | None:
        """0 for an element that is never drawn."""
        with np.errstate(divide="ignore"):
            logs = self.kind.element_log_weights()
        return None if logs is None else np.where(np.isfinite(logs), logs, 0)

    @cached_property
    def _own_sampler(self) -> Any:
        """None where floats cannot sample the law, or not in time."""
        from ...fast import Sampler
        from ...fast.patience import TooSlowError, prepared_within, require_time

        try:
            with prepared_within(self.sampler_seconds):
                sampler = Sampler(self.kind.for_own_sampler(), tolerance=OUR_TOLERANCE)
                sampler.prepare(MANY_DRAWS)
                require_time(sampler.nanoseconds * OPENING_DRAWS)
        except TooRoundedError:
            self.why_no_sampler = UNRESOLVED
        except TooSlowError as error:
            self.why_no_sampler = f"There was no time to build a reference: {error}. Allow more seconds."
        return None if self.why_no_sampler else sampler

    @property
    def has_sampler(self) -> bool:
        return self._own_sampler is not None

    @property
    def sampler_error(self) -> float:
        """How far our own sampler may lie from the law: by its step count, and by its floats."""
        return float(OUR_TOLERANCE + max(self._own_sampler.rounding, self.instance.float_error))

    def reference_draws(self, size: int, rng: np.random.Generator) -> Batch:
        draws = self._own_sampler.sample(size, rng=rng)
        rows = padded(draws, self.instance.n) if self.instance.k is None else draws
        return self._batch(rows, np.ones(size, bool), np.ones(size, bool))

    @property
    def has_one_outcome(self) -> bool:
        return False

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the verdict should know about the reference."""
        return self.law.notes if self.law else self.instance.notes


class MomentNull(NullLaw):
    """Exact marginals, and the pairs that can be had in time."""

    is_exact = True

    def __init__(self, instance: Instance, law: ExactLaw, nanoseconds: float) -> None:
        super().__init__(instance)
        self.law = law
        self.marginals = as_floats(law.marginal_ratios())
        affordable = nanoseconds / max(law.pair_nanoseconds(), 1)
        self.anchors = self._choose_anchors(max(int(PAIRS_SHARE * affordable), 1) if affordable >= 1 else 0)
        self.pairs = np.array([as_floats(law.pair_ratios(e)) for e in self.anchors.tolist()]).reshape(-1, instance.n)

    def inclusion(self, elements: Subset) -> Any:
        """A Rational where that is quick, and else the float that is at hand."""
        assert self.law is not None
        if self.law.pair_nanoseconds() > QUICK_NANOSECONDS:
            if len(elements) == 1:
                return float(self.marginals[elements[0]])
            for anchor, other in (elements, elements[::-1]) if len(elements) == 2 else ():
                if anchor in self.anchors:
                    return float(self.pairs[np.searchsorted(self.anchors, anchor), other])
        return self.law.inclusion(elements)


class ListedNull(NullLaw):
    """The probability of every outcome."""

    is_exact = True

    def __init__(self, instance: Instance, weights: Mapping[Subset, Any], law: ExactLaw | None = None) -> None:
        super().__init__(instance)
        self.law = law
        self.sets = sorted(weights)
        total = sum(weights.values())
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

    def describe(self, rows: Array, is_well_formed: Array) -> Batch:
        codes = self._draw_codes(rows, is_well_formed)
        count = len(self.sets)
        n = self.instance.n
        places = np.minimum(np.searchsorted(self._sorted_codes, codes), count - 1)
        is_possible = self._sorted_codes[places] == codes
        outcomes = np.where(is_possible, self._by_code[places], count)
        counts = np.bincount(outcomes, minlength=count + 1)[:count]
        seen = np.flatnonzero(counts)
        strays = np.flatnonzero(~is_possible)
        # An impossible draw has no row in the table, and its elements count all the same.
        mask = np.vstack([as_mask(self.rows[seen], n), as_mask(rows[strays], n)])
        mask_of_draw = np.append(np.cumsum(counts > 0) - 1, 0)[outcomes]
        mask_of_draw[strays] = len(seen) + np.arange(len(strays))
        multiplicity = np.append(counts[seen], np.ones(len(strays))).astype(np.float32)
        packed = _packed(mask)[mask_of_draw]
        return Batch(rows, codes, is_well_formed, is_possible, packed, mask, multiplicity, outcomes)

    def chance_bounds(self, batch: Batch, count: int) -> Array:
        assert batch.outcomes is not None
        return np.append(self.probabilities, 0)[batch.outcomes[:count]]

    @property
    def has_one_outcome(self) -> bool:
        return len(self.sets) == 1


def _exact_null(instance: Instance, nanoseconds: float) -> NullLaw | None:
    kind = as_kind(instance)
    if kind.exact_nanoseconds() > nanoseconds:
        return None
    law = exact(instance)
    if law.marginal_nanoseconds() > nanoseconds:
        return None
    if kind.may_be_listed(law, MAX_OUTCOMES * 20 // max(instance.k or 0, 20), nanoseconds):
        return ListedNull(instance, law.integer_weights(), law)
    return MomentNull(instance, law, nanoseconds)


def null_for(instance: Instance, seconds: float = 15.0, sampler_seconds: float = math.inf) -> NullLaw:
    """The most exact that can be had in about this time, by an estimate that reads no clock."""
    if as_kind(instance).is_always_listed:
        law = exact(instance)
        return ListedNull(instance, law.integer_weights(), law)
    null = None
    with suppress(TooLargeError):
        null = _exact_null(instance, seconds * 1e9)
    null = null or NullLaw(instance)
    null.sampler_seconds = sampler_seconds
    return null
