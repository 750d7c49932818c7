"""The run's α, and the only ways to divide it.

A statistical finding needs an e-value of at least 1/a, where a is a part of α. For a right sampler that happens with
probability at most a (Ville's inequality). A part can be divided or spent, and only once. So the parts spent in a run
sum to at most α, whatever an examiner does, and by the union bound so does the chance of a false alarm.
"""

import itertools
import math
from collections.abc import Iterator

from ..statistics.evalues import nth_share


class Alpha:
    """A part of the run's α."""

    def __init__(self, value: float) -> None:
        self._value = value
        self._is_used = False

    def _use(self) -> float:
        if self._is_used:
            raise RuntimeError("a part of α was used twice")
        self._is_used = True
        return self._value

    def split(self, count: int) -> list["Alpha"]:
        """Equal parts, for tests whose number is known before any draw."""
        value = self._use()
        return [Alpha(value / count) for _ in range(count)]

    def series(self) -> Iterator["Alpha"]:
        """The parts 1/2, 1/6, 1/12, ..., for any number of tests, each chosen after the last has been seen."""
        value = self._use()
        return (Alpha(value * nth_share(index)) for index in itertools.count())

    def spend(self) -> float:
        """The log e-value at which one trial, on draws that nothing has looked at, makes a finding."""
        return -math.log(self._use())
