"""How a run spends its budget: on a family, or on instances that the user names."""

import math
from collections.abc import Sequence
from typing import Any

from ...instances import Instance
from ..families.recipe import members, recipe_of
from ..families.simpler import complexity
from ..report import KINDS, Finding
from ..statistics.events import Event
from .campaign import Campaign
from .probe import Probe
from .search import FIRST_DEPTH, SUSPECT, Search
from .shrinking import shrink

POOL = 120
OPENING_DRAWS = 2
OPENING_SHARE = 0.2
SHARE_AFTER_A_FINDING = 0.55
SLOW_KINDS = ("hang", "crash")  # each costs seconds to meet again
SEARCH_SHARE = 0.7  # the rest is kept for confirming and shrinking
FEWEST_COVERED = 5


def _focus(finding: Finding | None) -> Event | None:
    return Event(finding.event["form"], tuple(finding.event["items"])) if finding and finding.event else None


class Plan:
    """After `run`, however it ended, `probes` hold the draws that a pass would rest on."""

    probes: list[Probe]
    needed: int  # how many instances a pass must cover

    def __init__(self, campaign: Campaign, earlier: Sequence[Finding]) -> None:
        self._campaign, self._earlier = campaign, earlier
        self.probes, self.needed = [], 1
        self.unshrunk: set[str] = set()

    def run(self) -> None:
        raise NotImplementedError

    def counts(self, probe: Probe) -> bool:
        return True

    def _open(self, instances: Sequence[Instance]) -> set[Instance]:
        """A few draws on each, the smallest first, to find gross faults and time the sampler. Returns the faulty."""
        campaign = self._campaign
        probes = [campaign.probe(instance) for instance in sorted(instances, key=complexity)]
        while hit := campaign.pull([(probe, OPENING_DRAWS) for probe in probes if not probe.finding]):
            assert hit.finding is not None
            campaign.findings.setdefault(hit.finding.kind, hit.finding)
            if hit.finding.kind in SLOW_KINDS:
                break
        return {probe.instance for probe in probes if probe.finding}


class GivenInstances(Plan):
    """The tests are fixed before any draw, so the first draws are already a confirmation.

    Nothing is shrunk: the sampler may have been written for these instances alone.
    """

    def __init__(self, campaign: Campaign, earlier: Sequence[Finding], instances: Sequence[Instance]) -> None:
        super().__init__(campaign, earlier)
        self._instances, self.needed = instances, len(instances)

    def run(self) -> None:
        campaign, known = self._campaign, {finding.instance: finding for finding in self._earlier}
        campaign.stage = "testing"
        self._open(self._instances)
        alpha = campaign.settings.alpha / len(self._instances)
        ordered = sorted(self._instances, key=lambda instance: instance not in known)
        self.probes = [campaign.probe(instance, alpha, _focus(known.get(instance))) for instance in ordered]
        each = campaign.draws_left / len(self.probes)
        target = math.inf if len(self.probes) == 1 else FIRST_DEPTH
        while not campaign.findings and not campaign.is_spent and self.probes[-1].draws < each - 1:
            if (hit := campaign.pull([(probe, min(target, each)) for probe in self.probes])) and hit.finding:
                campaign.findings[hit.finding.kind] = hit.finding
            target *= 2


class FamilySearch(Plan):
    def __init__(self, campaign: Campaign, earlier: Sequence[Finding], family: Any) -> None:
        super().__init__(campaign, earlier)
        self._family, self._recipe = family, recipe_of(family)
        self._has_only_trivial_members = False

    def counts(self, probe: Probe) -> bool:
        return self._has_only_trivial_members or not probe.has_one_outcome

    def _retry_earlier(self) -> Finding | None:
        campaign = self._campaign
        for earlier in self._earlier:
            if self._recipe is None or self._recipe.holds(earlier.instance):
                probe = campaign.probe(earlier.instance, campaign.next_alpha(), _focus(earlier))
                if campaign.pull([(probe, 4 * earlier.draws + 64)]):
                    return probe.finding
        return None

    def run(self) -> None:
        campaign = self._campaign
        campaign.allow(0.4)
        if finding := self._retry_earlier():
            campaign.findings[finding.kind] = finding
            return
        spent = max(campaign.draws / campaign.settings.draws, campaign.seconds / campaign.settings.seconds)
        self._pool = pool = members(self._family, POOL, campaign.settings.seed)
        campaign.allow(spent * bool(self._earlier) + OPENING_SHARE)
        faulty = self._open(pool)
        for kind in list(campaign.findings):
            self._shrink(kind)
        search = Search(campaign, [instance for instance in pool if instance not in faulty])
        self.probes, self.needed = search.probes, min(FEWEST_COVERED, len(pool))
        # An exception on some corner case must not hide a bias everywhere else, so the search goes on after one.
        while all(found.is_hard and found.kind not in SLOW_KINDS for found in campaign.findings.values()):
            if not (finding := self._next_finding(search)):
                break
            campaign.findings[finding.kind] = finding
            self._shrink(finding.kind)
        if len(pool) < 4 * FEWEST_COVERED:
            varied = sum(not campaign.oracle_for(instance).has_one_outcome for instance in pool)
            self._has_only_trivial_members, self.needed = not varied, min(self.needed, max(varied, 1))

    def _next_finding(self, search: Search) -> Finding | None:
        campaign = self._campaign
        campaign.stage, search.kinds = "searching", set(KINDS) - campaign.findings.keys()
        campaign.allow(SHARE_AFTER_A_FINDING if campaign.findings else SEARCH_SHARE)
        if finding := search.run():
            return finding
        campaign.allow(1)
        suspect = search.worst()
        return search.confirm(suspect) if suspect and suspect.score > SUSPECT - 3 else None

    def _shrink(self, kind: str) -> None:
        self._campaign.allow(1)
        self.unshrunk.add(kind)
        shrink(self._campaign, kind, self._pool, self._recipe.admits if self._recipe else None)
        if not self._campaign.is_spent:
            self.unshrunk.remove(kind)
