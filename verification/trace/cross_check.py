"""A traced law against ordinary draws. This can only refuse the trace: it never fails the sampler.

Every test is an exact binomial one, of an event whose probability the trace brackets. If the draws are independent
and follow the traced law, one comparison refuses with probability at most 2 · REFUSAL_RATE.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from scipy.special import bdtr, bdtrc

REFUSAL_RATE = 1e-8
ROUNDING = 1e-13  # of probability, that real floats may move from one branch to another
Events = Callable[[Any], Iterable[Hashable]]  # those that an outcome belongs to


def _is_plausible(count: int, trials: int, least: float, most: float, level: float) -> bool:
    least = min(max(least - ROUNDING, 0.0), 1.0)
    most = min(most + ROUNDING, 1.0)
    as_few = bdtr(count, trials, least)
    as_many = bdtrc(count - 1, trials, most) if count else 1.0
    return min(as_few, as_many) > level / 2


class CrossCheck:
    """`law` holds the traced probabilities; the mass `unexplored` may lie anywhere."""

    def __init__(self, law: Mapping[Any, float], unexplored: float, events: Events) -> None:
        self._law = law
        self._unexplored = unexplored
        self._events = events
        self._chances: dict[Hashable, float] = defaultdict(float)
        for outcome, mass in law.items():
            for event in events(outcome):
                self._chances[event] += mass

    def agrees_with(self, outcomes: Sequence[Any]) -> bool:
        return self._has_no_strangers(outcomes) and self._has_right_counts(outcomes, REFUSAL_RATE)

    def agrees_with_batches(self, batches: Sequence[Sequence[Any]]) -> bool:
        """Of one size. Also by place in the batch and between neighbours, where vectorised code goes wrong."""
        everything = [outcome for batch in batches for outcome in batch]
        half = len(batches[0]) // 2
        groups = [
            everything,
            [outcome for batch in batches for outcome in batch[:half]],
            [outcome for batch in batches for outcome in batch[half:]],
            [batch[0] for batch in batches],
            [batch[-1] for batch in batches],
        ]
        couples = [
            [couple for batch in batches for couple in zip(batch[::2], batch[1::2], strict=False)],
            [couple for batch in batches for couple in zip(batch[:half], batch[half:], strict=False)],
        ]
        level = REFUSAL_RATE / (len(groups) + len(couples))
        return (
            self._has_no_strangers(everything)
            and all(self._has_right_counts(group, level) for group in groups)
            and all(self._has_right_repeats(each, level) for each in couples)
        )

    def _has_no_strangers(self, outcomes: Sequence[Any]) -> bool:
        count = sum(outcome not in self._law for outcome in outcomes)
        return _is_plausible(count, len(outcomes), 0.0, self._unexplored, REFUSAL_RATE)

    def _has_right_counts(self, outcomes: Sequence[Any], level: float) -> bool:
        counts: Counter[Hashable] = Counter()
        for outcome, count in Counter(outcomes).items():
            counts.update(dict.fromkeys(self._events(outcome), count))
        return all(
            _is_plausible(counts[event], len(outcomes), chance, chance + self._unexplored, level / len(self._chances))
            for event, chance in self._chances.items()
        )

    def _has_right_repeats(self, couples: Sequence[tuple[Any, Any]], level: float) -> bool:
        least = math.fsum(mass**2 for mass in self._law.values())
        count = sum(first == second for first, second in couples)
        return _is_plausible(count, len(couples), least, least + 2 * self._unexplored, level)


def blind_spot(draws: int) -> float:
    """About the error, in a probability near 1/2, that this many draws show half the time."""
    return min(math.sqrt(math.log(100 / REFUSAL_RATE) / (2 * draws)), 1.0)
