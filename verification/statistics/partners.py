"""Draws of our own sampler, set beside each draw under test, and the bet that tells the two apart.

If a draw and its m partners follow one law, it is as likely as each of them to have the highest score. So for any
g > 0 that was fixed beforehand, g(draw) over the mean of g in the group has mean 1. Partners are used once.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...instances import Array
from . import evalues
from .null import Batch, NullLaw

MIN_PARTNERS = 2
EARLY_PARTNERS = 1024  # draw t has this over t + 8: many partners matter only to a fault that few draws show
PARTNER_NANOSECONDS = 2 * 10**7  # for each draw
MAX_SLACK = 0.05  # what the tolerance may take from each draw's bet
PILOT_DRAWS = 200
PILOT_NANOSECONDS = 10**9
LOST = -40.0  # a log e-value from which a bet is given up


@dataclass
class Groups:
    """Each of a batch's draws, followed by its partners. The draw's row is only read where it is possible."""

    rows: Array  # by draw, place in the group and element, padded with n
    is_possible: Array
    slack: float  # the total variation between a right sampler's group and one that is all from the law
    pilot: "Pilot"

    @property
    def flat_rows(self) -> Array:
        return self.rows.reshape(math.prod(self.rows.shape[:2]), self.rows.shape[2])

    @cached_property
    def statistics(self) -> Array:
        """By draw, place in the group and statistic, in standard deviations from the pilot's mean."""
        values = self.pilot.measure(self.flat_rows)
        return ((values - self.pilot.means) / self.pilot.deviations).reshape(*self.rows.shape[:2], values.shape[1])


class Pilot:
    """The scale of each statistic, from draws of our own that nothing else uses. Constant ones are left out."""

    def __init__(self, null: NullLaw, rng: np.random.Generator) -> None:
        self.kind = null.kind
        count = int(np.clip(PILOT_NANOSECONDS / null.sampler_nanoseconds, 4, PILOT_DRAWS))
        values = self.kind.statistics(null.reference_draws(count, rng))
        self.phrases = [phrase for phrase, column in values.items() if varies(column)]
        self.means = np.array([values[phrase].mean() for phrase in self.phrases])
        self.deviations = np.array([values[phrase].std() for phrase in self.phrases])

    def measure(self, rows: Array) -> Array:
        values = self.kind.statistics(rows)
        return np.array([values[phrase] for phrase in self.phrases]).reshape(len(self.phrases), len(rows)).T


def varies(values: Array) -> bool:
    """By more than rounding."""
    return bool(np.ptp(values) > 1e-7 * max(abs(values).max(), 1))


class Partners:
    """How many a draw gets depends only on its place in the stream."""

    def __init__(self, null: NullLaw, allowance: float, limit: int, rng: np.random.Generator) -> None:
        self._null = null
        self._allowance = allowance
        self._rng = rng
        self._limit = min(limit, PARTNER_NANOSECONDS / null.sampler_nanoseconds, MAX_SLACK / max(allowance, 1e-9))
        self.pilot = Pilot(null, rng)

    def groups(self, batch: Batch, place: int) -> Groups:
        size = len(batch.rows)
        count = max(int(min(self._limit, EARLY_PARTNERS / (place + size / 2 + 8))), MIN_PARTNERS)
        ours = self._null.reference_draws(size * count, self._rng)
        rows = np.full((size, count + 1, max(batch.rows.shape[1], ours.shape[1])), self._null.instance.n)
        rows[:, 1:, : ours.shape[1]] = ours.reshape(size, count, ours.shape[1])
        rows[:, 0, : batch.rows.shape[1]] = batch.rows
        rows[~batch.is_possible, 0] = rows[~batch.is_possible, 1]  # so that every row can be measured
        return Groups(rows, batch.is_possible, self._allowance + count * self._null.sampler_error, self.pilot)


class GroupBets:
    """For each of several scores and each stake λ, the bet with g = exp(λ·score)."""

    def __init__(self, columns: int) -> None:
        self.logs = np.zeros((columns, len(evalues.SCORE_STAKES)))

    def add(self, scores: Array, slack: float) -> None:
        """`scores` are by draw, place in the group and column, and of about unit deviation."""
        size, group = scores.shape[:2]
        scores = np.clip(scores, -evalues.SCORE_LIMIT, evalues.SCORE_LIMIT)
        gaps = np.moveaxis(scores[:, 1:] - scores[:, :1], 0, -1).copy()  # the draws last, where numpy is quickest
        for index in np.flatnonzero((self.logs > -np.inf).any(axis=0)):
            stake = evalues.SCORE_STAKES[index]
            gains = np.log(group / (1 + np.exp(stake * gaps).sum(axis=0))).sum(axis=1)
            # A group within `slack` of exchangeable raises the bet's mean by at most that share of its range.
            extreme = math.exp(2 * abs(stake) * evalues.SCORE_LIMIT)
            spread = group / (1 + (group - 1) / extreme) - group / (1 + (group - 1) * extreme)
            self.logs[:, index] += gains - size * math.log1p(slack * spread)
        self.logs[self.logs < LOST] = -np.inf
