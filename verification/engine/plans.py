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
from .global_generators import own_turn
from .probe import Probe
from .recurrence import doubt_about, draws_to_meet, measure_rate
from .search import FIRST_DEPTH, SUSPECT, Search
from .shrinking import shrink
from .subjects import Declined
from .timings import OPENING_DRAWS, OPENING_REQUESTS

POOL = 120
OPENING_SHARE = 0.2
SHARE_AFTER_A_FINDING = 0.55
SLOW_KINDS = ("hang", "crash")  # each costs seconds to meet again
SEARCH_SHARE = 0.7  # the rest is kept for confirming and shrinking
SHRINKING_SHARE = 0.85  # the rest is kept for counting how often a hard fault comes
MIN_COVERED = 5


def _focus(finding: Finding | None) -> Event | None:
    return Event(finding.event["form"], tuple(finding.event["items"])) if finding and finding.event else None


class Plan:
    """After `run`, however it ended, `probes` hold the draws that a pass would rest on."""

    probes: list[Probe]

    def __init__(self, campaign: Campaign, earlier: Sequence[Finding]) -> None:
        self._campaign, self._earlier = campaign, earlier
        self.probes = []
        self.unshrunk: set[str] = set()
        self._retried: list[tuple[Finding, Probe]] = []

    def run(self) -> None:
        raise NotImplementedError

    @property
    def needed(self) -> int:
        """How many instances a pass must cover."""
        raise NotImplementedError

    def counts(self, probe: Probe) -> bool:
        return True

    def _accepted(self, instances: Sequence[Instance]) -> list[Instance]:
        return [instance for instance in instances if instance not in self._campaign.declined]

    @property
    def accepted_probes(self) -> list[Probe]:
        """Without those on instances that the sampler declined, even if it did so only after some draws."""
        return [probe for probe in self.probes if probe.instance not in self._campaign.declined]

    def doubts(self) -> list[str]:
        """About earlier findings that had too few draws to be met again."""
        retried = [pair for pair in self._retried if pair[1].instance not in self._campaign.declined]
        return list(dict.fromkeys(filter(None, (doubt_about(finding, probe) for finding, probe in retried))))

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
        self._instances = instances

    @property
    def needed(self) -> int:
        return max(len(self._accepted(self._instances)), 1)

    def run(self) -> None:
        campaign, known = self._campaign, {finding.instance: finding for finding in self._earlier}
        campaign.stage = "testing"
        for _ in range(OPENING_REQUESTS):  # all before the draws are shared out, so that each gets its share
            if not campaign.findings:
                self._open(self._instances)
        alpha = campaign.settings.alpha / len(self._instances)
        ordered = sorted(self._accepted(self._instances), key=lambda instance: instance not in known)
        self.probes = [campaign.probe(instance, alpha, _focus(known.get(instance))) for instance in ordered]
        by_instance = {probe.instance: probe for probe in self.probes}
        self._retried = [(old, by_instance[old.instance]) for old in self._earlier if old.instance in by_instance]
        each = campaign.draws_left / max(len(self.probes), 1)
        target = math.inf if len(self.probes) == 1 else FIRST_DEPTH
        while not campaign.findings and not campaign.is_spent:
            if all(probe.draws >= each - 1 for probe in self.accepted_probes):
                break
            hit = campaign.pull([(probe, min(target, each)) for probe in self.probes])
            if hit and hit.finding:
                campaign.findings[hit.finding.kind] = hit.finding
            target *= 2
        for kind in campaign.findings:
            measure_rate(campaign, kind)
        if len(self._instances) == 1 and campaign.declined:
            raise Declined(campaign.declined[self._instances[0]])


class FamilySearch(Plan):
    def __init__(self, campaign: Campaign, earlier: Sequence[Finding], family: Any) -> None:
        super().__init__(campaign, earlier)
        self._family, self._recipe = family, recipe_of(family)
        self._pool: list[Instance] = []

    def _varied_members(self) -> int | None:
        """In a small family, how many members may have more than one outcome, which are those that count."""
        if not 0 < len(self._pool) < 4 * MIN_COVERED:
            return None
        return len(set(self._accepted(self._pool)) - self._campaign.with_one_outcome)

    @property
    def needed(self) -> int:
        varied = self._varied_members()
        return MIN_COVERED if varied is None else min(MIN_COVERED, max(varied, 1))

    def counts(self, probe: Probe) -> bool:
        return self._varied_members() == 0 or not probe.has_one_outcome

    def _retry_earlier(self) -> Finding | None:
        campaign = self._campaign
        for earlier in self._earlier:
            if self._recipe is None or self._recipe.holds(earlier.instance):
                probe = campaign.probe(earlier.instance, campaign.next_alpha(), _focus(earlier))
                self._retried.append((earlier, probe))
                if campaign.pull([(probe, draws_to_meet(earlier))]):
                    return probe.finding
        return None

    def run(self) -> None:
        campaign = self._campaign
        campaign.allow(0.4)
        if finding := self._retry_earlier():
            campaign.findings[finding.kind] = finding
            measure_rate(campaign, finding.kind)
            return
        spent = campaign.share_spent
        with own_turn(campaign.seconds_left / 2):  # Hypothesis seeds and resets the global generators too
            pool = members(self._family, POOL, campaign.settings.seed)
        self._pool = pool
        if not self._earlier:
            campaign.begin_shares()
        campaign.allow(spent * bool(self._earlier) + OPENING_SHARE)
        faulty = self._open(pool)
        for kind in list(campaign.findings):
            self._shrink(kind)
        search = Search(campaign, [instance for instance in self._accepted(pool) if instance not in faulty])
        self.probes = search.probes
        # An exception on some corner case must not hide a bias everywhere else, so the search goes on after one.
        while all(found.is_hard and found.kind not in SLOW_KINDS for found in campaign.findings.values()):
            if not (finding := self._next_finding(search)):
                break
            campaign.findings[finding.kind] = finding
            self._shrink(finding.kind)

    def _next_finding(self, search: Search) -> Finding | None:
        campaign = self._campaign
        campaign.stage, search.kinds = "searching", set(KINDS) - campaign.findings.keys()
        campaign.allow(SHARE_AFTER_A_FINDING if campaign.findings else SEARCH_SHARE)
        if finding := search.run():
            return finding
        campaign.allow(1)
        suspect = search.worst()
        return search.confirm(suspect) if suspect and suspect.log_evalue > SUSPECT - 3 else None

    def _shrink(self, kind: str) -> None:
        campaign = self._campaign
        campaign.allow(SHRINKING_SHARE if campaign.findings[kind].is_hard and kind != "hang" else 1)
        self.unshrunk.add(kind)
        if shrink(campaign, kind, self._pool, self._recipe.admits if self._recipe else None):
            self.unshrunk.remove(kind)
        measure_rate(campaign, kind)
