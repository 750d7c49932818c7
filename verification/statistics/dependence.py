"""Tests that the draws are independent of one another."""

import math

import numpy as np

from ...instances import Array
from . import evalues
from .events import NONE, Evidence, Test
from .null import Batch, ListedNull, NullLaw

LAGS = (1, 2, 3, 4, 8, 16, 0)  # 0 stands for half a batch, as in antithetic sampling
SIGNATURE = 256
EVEN_CELLS = 32


def _triples(values: Array, lag: int) -> tuple[Array, Array, Array]:
    """Disjoint triples of draws: one, another `lag` later, and one far from both."""
    size = len(values)
    if not lag:
        count, half = size // 4, size // 2
        return values[:count], values[half : half + count], values[count : 2 * count][::-1]
    blocks = size // (3 * lag)
    near = values[: 2 * lag * blocks].reshape(blocks, 2, lag, *values.shape[1:])
    far = values[size - lag * blocks :].reshape(blocks, lag, *values.shape[1:])
    return near[:, 0], near[:, 1], far


class Neighbours(Test):
    """Is a draw more like a near one than a far one? By symmetry it is not, whatever the law."""

    def __init__(self, share: float, tolerance: float) -> None:
        self._log_share, self._slack = math.log(share / (2 * len(LAGS))), 6 * tolerance
        self.share = share
        self._nearer, self._further = np.zeros((2, len(LAGS), 2))
        self._triples, self._draws = np.zeros((len(LAGS), 2)), 0

    def add(self, batch: Batch) -> None:
        self._draws += len(batch.rows)
        for index, lag in enumerate(LAGS):
            own, near, far = _triples(batch.packed, lag)
            to_near, to_far = (np.bitwise_count(own ^ other).sum(axis=-1, dtype=np.int32) for other in (near, far))
            closer, further = to_near < to_far, to_near > to_far
            self._nearer[index] += np.count_nonzero(closer), np.count_nonzero(closer & (to_near == 0))
            self._further[index] += np.count_nonzero(further), np.count_nonzero(further & (to_far == 0))
            self._triples[index] += to_near.size

    def strongest(self) -> Evidence:
        nearer, further = self._nearer.ravel(), self._further.ravel()
        values = evalues.mean(nearer - further, nearer + further, self._triples.ravel(), self._slack)
        best = int(values.argmax())
        lag = LAGS[best // 2]
        other = {0: "the draw half a batch later", 1: "the next draw"}.get(lag, f"the draw {lag} later")
        relation = (
            f"equalled {other} but not a distant one" if best % 2 else f"was more like {other} than like a distant one"
        )
        text = (
            f"in {self._draws:,} draws, a draw {relation} {nearer[best]:,.0f} times, and the reverse held "
            f"{further[best]:,.0f} times; independent draws give each equally often"
        )
        figures = {"expected": 0.5, "observed": nearer[best] / max(nearer[best] + further[best], 1)}
        return Evidence(values[best] + self._log_share, "dependence", draws=self._draws, text=text, figures=figures)


class Repeats(Test):
    """Do the opening draws come again, in order? Their chance to do so at any one place is known."""

    def __init__(self, null: NullLaw, share: float, tolerance: float) -> None:
        self._null, self.share, self._tolerance = null, share, tolerance
        self._signature, self._surprise, self._draws, self._found = np.zeros(0, np.uint64), 0.0, 0, NONE

    def add(self, batch: Batch) -> None:
        begin = 0
        if not self._draws:
            chances = self._null.chance_bounds(batch, min(SIGNATURE, len(batch.rows))) + self._tolerance
            surprises = -np.cumsum(np.log(np.clip(chances, 1e-9, 1)))
            begin = min(int(np.searchsorted(surprises, 80)) + 1, len(surprises))
            self._signature, self._surprise = batch.codes[:begin].copy(), surprises[begin - 1]
            self._surprise *= len(set(self._signature.tolist())) > 1  # a run of one draw is for the other tests
        length = len(self._signature)
        if self._found is NONE and self._surprise > 10:
            places = begin + np.flatnonzero(
                batch.codes[begin : max(len(batch.codes) - length + 1, 0)] == self._signature[0]
            )
            for offset, code in enumerate(self._signature):
                if not len(places := places[batch.codes[places + offset] == code]):
                    break
            else:
                place = self._draws + int(places[0])
                text = (
                    f"the first {length} draws came again, in the same order, from draw {place + 1:,}: the random "
                    "stream repeats"
                )
                log_evalue = self._surprise + math.log(evalues.nth_share(place) * self.share)
                self._found = Evidence(log_evalue, "repeated-stream", draws=place + length, text=text)
        self._draws += len(batch.rows)

    def strongest(self) -> Evidence:
        return self._found


class Evenness(Test):
    """Do counts lie too close to their means, as after stratified sampling? Asked of each batch and of the total."""

    def __init__(self, null: NullLaw, share: float, tolerance: float) -> None:
        self.share, self._log_share = share, math.log(share / (2 * evalues.EVENNESS_BETS))
        self._tolerance = tolerance
        if isinstance(null, ListedNull):
            size = len(null.sets)
            self._cells = np.append(np.arange(size) * min(size, EVEN_CELLS) // size, 0)
            self._chances = np.bincount(self._cells[:-1], null.probabilities)
        else:
            self._element = int(abs(null.marginals - 0.5).argmin())
            self._chances = np.array([1 - null.marginals[self._element], null.marginals[self._element]])
        self._counts, self._batches = np.zeros(len(self._chances)), 0
        self._by_batch = np.zeros(evalues.EVENNESS_BETS)

    def add(self, batch: Batch) -> None:
        cells = batch.distinct[:, self._element] if batch.outcomes is None else self._cells[batch.outcomes]
        counts = np.bincount(cells, minlength=len(self._chances))
        self._by_batch += evalues.evenness(counts, self._chances, self._tolerance)
        self._counts += counts
        self._batches += 1

    def strongest(self) -> Evidence:
        if not self._batches:
            return NONE
        in_total = evalues.evenness(self._counts, self._chances, self._tolerance).max()
        in_total += math.log(evalues.nth_share(self._batches - 1))
        draws = int(self._counts.sum())
        where = "in total" if in_total >= self._by_batch.max() else "batch by batch"
        text = f"the counts in {draws:,} draws lie far closer to their means, {where}, than independent draws allow"
        return Evidence(max(in_total, self._by_batch.max()) + self._log_share, "too-even", draws=draws, text=text)
