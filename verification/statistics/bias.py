"""Tests of the law that the draws follow."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...instances import Array
from . import evalues
from .events import NONE, Event, Evidence, Test, percent
from .null import Batch, ListedNull, NullLaw


class Rates(Test):
    """Many events with known probabilities, sharing one weight equally."""

    def __init__(
        self,
        probabilities: Array,
        count: Callable[[Batch], Array],
        event: Callable[[int], Event],
        share: float,
        tolerance: float,
    ) -> None:
        self.probabilities, self._count, self._event, self.share = probabilities, count, event, share
        self._log_share, self._tolerance = math.log(share / max(len(probabilities), 1)), tolerance
        self.counts, self.draws = np.zeros(len(probabilities)), 0

    def add(self, batch: Batch) -> None:
        self.counts += self._count(batch)
        self.draws += len(batch.rows)

    def strongest(self) -> Evidence:
        if not self.draws or not len(self.counts):
            return NONE
        values = evalues.rate(self.counts, self.draws, self.probabilities, self._tolerance)
        best = int(values.argmax())
        event, count = self._event(best), int(self.counts[best])
        kind = (
            "impossible"
            if event.form == "impossible"
            else "missing"
            if event.form == "outcomes" and not count
            else "bias"
        )
        return Evidence(values[best] + self._log_share, kind, event, count, self.draws)

    @property
    def largest_gap(self) -> float:
        return float(abs(self.counts / self.draws - self.probabilities).max(initial=0))


def one_event(null: NullLaw, event: Event, share: float, tolerance: float) -> Rates:
    if event.form == "outcomes" and isinstance(null, ListedNull):
        probability = null.probabilities[list(event.items)].sum()
    else:
        probability = float(event.exact(null))
    return Rates(
        np.array([probability]),
        lambda batch: np.array([event.count(batch)]),
        lambda _: event,
        share,
        tolerance,
    )


def elements(null: NullLaw, share: float, tolerance: float) -> Rates:
    return Rates(
        null.marginals,
        lambda batch: batch.multiplicity @ batch.distinct,
        lambda e: Event("holds", (e,)),
        share,
        tolerance,
    )


def pairs(null: NullLaw, share: float, tolerance: float) -> Rates:
    anchors, others = null.anchors, np.arange(null.instance.n)
    first, second = np.nonzero((others > anchors[:, None]) | ~np.isin(others, anchors))

    def count(batch: Batch) -> Array:
        masks = batch.distinct.astype(np.float32)  # exact, since a batch has under 2^24 draws
        return ((masks[:, anchors].T * batch.multiplicity) @ masks)[first, second]

    def event(index: int) -> Event:
        return Event("holds", tuple(sorted((int(anchors[first[index]]), int(second[index])))))

    return Rates(null.pairs[first, second] if len(first) else np.zeros(0), count, event, share, tolerance)


def outcomes(null: ListedNull, share: float, tolerance: float) -> Rates:
    size = len(null.sets)

    def count(batch: Batch) -> Array:
        return np.bincount(np.asarray(batch.outcomes), minlength=size)[:size]

    return Rates(null.probabilities, count, lambda place: Event("outcomes", (place,)), share, tolerance)


def sizes(null: ListedNull, share: float, tolerance: float) -> Rates:
    chances = np.bincount(list(map(len, null.sets)), null.probabilities)

    def count(batch: Batch) -> Array:
        return np.bincount(batch.distinct.sum(axis=1), batch.multiplicity, len(chances))[: len(chances)]

    return Rates(chances, count, lambda size: Event("size", (size,)), share, tolerance)


def _excess_event(table: Rates) -> Event:
    return Event("outcomes", tuple(np.flatnonzero(table.counts > table.draws * table.probabilities).tolist()))


class WholeLaw(Test):
    """A bias spread thinly over many outcomes. It reads the counts of `table`."""

    def __init__(self, null: ListedNull, table: Rates, share: float, tolerance: float) -> None:
        self._null, self._table, self.share, self._tolerance = null, table, share, tolerance

    def add(self, batch: Batch) -> None:
        pass

    def strongest(self) -> Evidence:
        counts, chances, draws = self._table.counts, self._table.probabilities, self._table.draws
        if not counts.any():
            return NONE
        worst = self._table.strongest()
        assert worst.event is not None
        (place,) = worst.event.items
        expected, observed = chances[place], worst.count / draws
        text = (
            f"the counts of the {len(counts):,} outcomes in {draws:,} draws do not fit the law as a whole; furthest "
            f"off, {worst.event.phrase(self._null)} {percent(observed, expected)} where "
            f"{percent(expected, observed)} is right"
        )
        log_evalue = evalues.whole_law(counts, chances, self._tolerance) + math.log(self.share)
        return Evidence(log_evalue, draws=draws, text=text, figures={"expected": expected, "observed": observed})


class LearnedSets(Test):
    """Each time the draws double, the outcomes seen too often so far become an event for the later draws."""

    def __init__(self, null: ListedNull, table: Rates, share: float, tolerance: float) -> None:
        self._null, self._table, self.share, self._tolerance = null, table, share, tolerance
        self._recent: list[Rates] = []
        self._made, self._next = 0, max(256, len(null.sets))

    def add(self, batch: Batch) -> None:
        for test in self._recent:
            test.add(batch)
        if self._table.draws >= self._next:
            share = self.share * evalues.nth_share(self._made // 8) / 8
            self._recent = [
                *self._recent[-2:],
                one_event(self._null, _excess_event(self._table), share, self._tolerance),
            ]
            self._made, self._next = self._made + 1, 2 * self._table.draws

    def strongest(self) -> Evidence:
        best = max((test.strongest() for test in self._recent), key=lambda evidence: evidence.log_evalue, default=NONE)
        return replace(best, kind="bias")
