"""The search of a pool of instances, and the confirmation of what it suspects.

The search spends no α: it only decides where to look. A finding is a hard fault, or comes from a
confirmation, whose draws are fresh and whose α is its own.
"""

import math
from collections.abc import Collection, Iterator, Sequence

from ...instances import Instance
from ..driver.alpha import Alpha
from ..driver.shrinking import complexity
from ..report import Finding
from ..statistics.evalues import TILTS
from .findings import plainest
from .probe import Probe
from .scheduler import Goals, Scheduler

SUSPECT = 2.0  # a log e-value that a right sampler reaches on a few instances in a thousand
FAINT = -1.0  # a confirmation whose log e-value stays below this is let go
FIRST_DEPTH = 512
GROUP = 4
MAX_FOR_ONE_OUTCOME = 2048


def _suspicion(probe: Probe) -> float:
    """The log e-value, without the price of choosing a bet's size, which would hide a faint signal among the others."""
    price = math.log(2 * len(TILTS))
    return max(evidence.log_evalue + (price if evidence.event else 0) for evidence in probe.evidence)


def _rounds(count: int) -> Iterator[tuple[int, int]]:
    """How many instances, and how many draws each: both grow, so that stopping at any time is fair to both."""
    breadth = 8
    depth = FIRST_DEPTH
    yield from ((GROUP, depth // 4), (breadth, depth // 4), (breadth, depth // 2))  # for very slow samplers
    while True:
        yield breadth, depth
        if breadth < count:
            breadth *= 2
            yield breadth, depth
            yield count, depth // 8  # a fault that one draw shows needs breadth more than depth
        depth *= 2


class Search:
    """`kinds` are those of the findings wanted. Each confirmation takes the next of `alphas`."""

    def __init__(self, scheduler: Scheduler, alphas: Iterator[Alpha], pool: Sequence[Instance]) -> None:
        self._scheduler = scheduler
        self._budget = scheduler.run.budget
        self._alphas = alphas
        self.probes = [scheduler.probe(instance) for instance in pool]

    def _pull(self, goals: Goals, kinds: Collection[str]) -> Finding | None:
        return next((finding for finding in self._scheduler.findings(goals) if finding.kind in kinds), None)

    def _is_open(self, probe: Probe) -> bool:
        return not probe.finding and probe.instance not in self._scheduler.run.declined

    def _confirm(self, suspect: Probe, kinds: Collection[str]) -> Finding | None:
        """Test on fresh draws. If the suspect is cleared, the search goes on with those in place of its own."""
        focus = plainest(suspect.evidence, suspect.log_evalue - 2).event
        fresh = self._scheduler.probe(suspect.instance, next(self._alphas), focus, suspect.generation + 1)
        goal = max(2 * suspect.draws, FIRST_DEPTH)
        with self._budget.phase("confirming"):
            # A real fault gains evidence in step with the draws, so one that has none by now is let go.
            for least in (FAINT, SUSPECT, SUSPECT, math.inf):
                finding = self._pull([(fresh, goal)], kinds)
                if finding or self._budget.is_spent or fresh.log_evalue < least:
                    break
                goal *= 3
        is_cut_short = self._budget.is_spent or fresh.instance in self._scheduler.run.declined
        if finding or not is_cut_short or fresh.draws >= suspect.draws:
            self.probes[self.probes.index(suspect)] = fresh
        return finding

    def _follow_up(self, probes: list[Probe], kinds: Collection[str]) -> Finding | None:
        suspects = [probe for probe in probes if self._is_open(probe) and probe.log_evalue > SUSPECT]
        for suspect in sorted(suspects, key=lambda probe: complexity(probe.instance)):
            finding = None if self._budget.is_spent else self._confirm(suspect, kinds)
            if finding:
                return finding
        return None

    def _worst(self) -> Probe | None:
        tried = (probe for probe in self.probes if probe.draws and self._is_open(probe) and not probe.has_one_outcome)
        return max(tried, key=_suspicion, default=None)

    def _chase(self, draws: float, kinds: Collection[str]) -> Finding | None:
        """Move draws to whichever instance looks worst, for as long as it does."""
        end = self._budget.draws + draws
        while not self._budget.is_spent:
            probe = self._worst()
            if probe is None or self._budget.draws + probe.draws / 4 >= end:
                break
            finding = self._pull([(probe, probe.draws * 3 // 2 + 1)], kinds) or self._follow_up([probe], kinds)
            if finding:
                return finding
        return None

    def confirm_worst(self, kinds: Collection[str]) -> Finding | None:
        """For the end of the search: a faint signal is worth the draws that are left."""
        suspect = self._worst()
        return self._confirm(suspect, kinds) if suspect and suspect.log_evalue > FAINT else None

    def _round(self, breadth: int, depth: int, kinds: Collection[str]) -> Finding | None:
        before = self._budget.draws
        for first in range(0, min(breadth, len(self.probes)), GROUP):
            group = self.probes[first : first + GROUP]
            # The pool begins with its most telling members, which get more once each has had enough to count.
            goal = depth * max(4 // (1 + first // GROUP), 1) if depth > FIRST_DEPTH else depth
            goals: Goals = [(p, min(goal, MAX_FOR_ONE_OUTCOME) if p.has_one_outcome else goal) for p in group]
            finding = self._pull(goals, kinds) or self._follow_up(group, kinds)
            if finding or self._budget.is_spent:
                return finding
        return self._chase((self._budget.draws - before) / 3, kinds)

    def run(self, kinds: Collection[str], max_depth: float = math.inf) -> Finding | None:
        for breadth, depth in _rounds(len(self.probes)):
            if depth > max_depth or self._budget.is_spent:
                break
            before = self._budget.draws
            finding = self._round(breadth, depth, kinds)
            if finding:
                return finding
            if self._budget.draws == before and depth > MAX_FOR_ONE_OUTCOME and not self._worst():
                break
        return None
