"""The search of a pool of instances, and the confirmation of what it suspects.

The search spends no α: it only decides where to look. A finding is a hard fault, or comes from a
confirmation, whose draws are fresh and whose α is its own.
"""

import math
from collections.abc import Collection, Iterator, Sequence

from ...instances import Instance
from ..families.simpler import complexity
from ..report import Finding
from ..statistics.evalues import TILTS
from .campaign import Campaign
from .findings import plainest
from .probe import Probe

SUSPECT = 2.0  # a score that a right sampler reaches on a few instances in a thousand
FIRST_DEPTH = 512
GROUP = 4
MAX_FOR_ONE_OUTCOME = 2048


def _suspicion(probe: Probe) -> float:
    """The score, less the price of choosing a bet's size, which would hide a faint signal among the others."""
    return max(
        evidence.log_evalue + math.log(2 * len(TILTS)) * (evidence.event is not None) for evidence in probe.evidence
    )


def _rounds(count: int) -> Iterator[tuple[int, int]]:
    """How many instances, and how many draws each: both grow, so that stopping at any time is fair to both."""
    breadth, depth = 8, FIRST_DEPTH
    yield from ((GROUP, depth // 4), (breadth, depth // 4), (breadth, depth // 2))  # for very slow samplers
    while True:
        yield breadth, depth
        if breadth < count:
            yield (breadth := 2 * breadth), depth
            yield count, depth // 8  # a fault that one draw shows needs breadth more than depth
        depth *= 2


class Search:
    def __init__(self, campaign: Campaign, pool: Sequence[Instance], kinds: Collection[str] | None = None) -> None:
        """`kinds` are the kinds of finding wanted, or None for any."""
        self._campaign, self.kinds = campaign, kinds
        self.probes = [campaign.probe(instance) for instance in pool]

    def _pull(self, plan: list[tuple[Probe, float]]) -> Finding | None:
        while hit := self._campaign.pull([(probe, target) for probe, target in plan if not probe.finding]):
            assert hit.finding is not None
            if self.kinds is None or hit.finding.kind in self.kinds:
                return hit.finding
        return None

    def confirm(self, suspect: Probe) -> Finding | None:
        """Test on fresh draws. If the suspect is cleared, the search goes on with those in place of its own."""
        campaign = self._campaign
        focus = plainest(suspect.evidence, suspect.log_evalue - 2).event
        fresh = campaign.probe(suspect.instance, campaign.next_alpha(), focus)
        stage, campaign.stage = campaign.stage, "confirming"
        finding, target = None, max(2 * suspect.draws, FIRST_DEPTH)
        # A real fault gains evidence in step with the draws, so one that has none by now is let go.
        for least in (-1, SUSPECT, SUSPECT, math.inf):
            if (finding := self._pull([(fresh, target)])) or campaign.is_spent or fresh.log_evalue < least:
                break
            target *= 3
        campaign.stage = stage
        is_cut_short = campaign.is_spent or fresh.instance in campaign.declined
        if finding or not is_cut_short or fresh.draws >= suspect.draws:
            self.probes[self.probes.index(suspect)] = fresh
            fresh.threshold, fresh.generation = math.inf, suspect.generation + 1
        return finding

    def _follow_up(self, probes: list[Probe]) -> Finding | None:
        suspects = [probe for probe in probes if not probe.finding and probe.log_evalue > SUSPECT]
        suspects = [probe for probe in suspects if probe.instance not in self._campaign.declined]
        for suspect in sorted(suspects, key=lambda probe: complexity(probe.instance)):
            if not self._campaign.is_spent and (finding := self.confirm(suspect)):
                return finding
        return None

    def worst(self) -> Probe | None:
        tried = (probe for probe in self.probes if probe.draws and not probe.finding and not probe.has_one_outcome)
        accepted = (probe for probe in tried if probe.instance not in self._campaign.declined)
        return max(accepted, key=_suspicion, default=None)

    def _chase(self, draws: float) -> Finding | None:
        """Move draws to whichever instance looks worst, for as long as it does."""
        end = self._campaign.draws + draws
        while not self._campaign.is_spent and (probe := self.worst()) and self._campaign.draws + probe.draws / 4 < end:
            if finding := self._pull([(probe, probe.draws * 3 // 2 + 1)]) or self._follow_up([probe]):
                return finding
        return None

    def run(self, max_depth: float = math.inf) -> Finding | None:
        campaign = self._campaign
        for breadth, depth in _rounds(len(self.probes)):
            if depth > max_depth:
                break
            before = campaign.draws
            for first in range(0, min(breadth, len(self.probes)), GROUP):
                group = self.probes[first : first + GROUP]
                # The pool begins with its most telling members, which get more once each has had enough to count.
                wanted = depth * (max(4 // (1 + first // GROUP), 1) if depth > FIRST_DEPTH else 1)
                plan = [(p, min(wanted, MAX_FOR_ONE_OUTCOME if p.has_one_outcome else math.inf)) for p in group]
                if finding := self._pull(plan) or self._follow_up(group):
                    return finding
                if campaign.is_spent:
                    return None
            if finding := self._chase((campaign.draws - before) / 3):
                return finding
            if campaign.draws == before and depth > MAX_FOR_ONE_OUTCOME and not self.worst():
                break
        return None
