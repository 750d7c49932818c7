"""Making a finding's instance small, without leaving the family."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from ...instances import Instance
from ..families.simpler import complexity, simpler
from ..report import Finding
from .campaign import Campaign
from .search import FIRST_DEPTH, Search
from .timings import first_call_timeout

ALIKE = {"bias": ("bias", "missing"), "missing": ("bias", "missing")}
MAX_CANDIDATES = 24
Admits = Callable[[Instance], bool] | None  # None where only the pool is known to lie in the family


def _spread(items: list[Instance], most: int) -> list[Instance]:
    return items if len(items) <= most else [items[i * (len(items) - 1) // (most - 1)] for i in range(most)]


def candidates(instance: Instance, pool: Sequence[Instance], admits: Admits, most: int) -> list[Instance]:
    """The instance's minors and the smaller members of the pool, the simplest first."""
    limit = complexity(instance)
    minors = [other for other in simpler(instance) if admits(other)] if admits else []
    members = sorted((other for other in pool if complexity(other) < limit), key=complexity)
    return sorted(dict.fromkeys([*_spread(minors, most), *_spread(members, most // 2)]), key=complexity)


def _same_hard_fault(campaign: Campaign, finding: Finding, pool: list[Instance]) -> Finding | None:
    probes = [campaign.probe(instance) for instance in pool]
    for draws in (4,) if finding.kind == "hang" and not finding.draws else (16, max(128, 4 * finding.draws)):
        while hit := campaign.pull([(probe, draws) for probe in probes if not probe.finding]):
            if hit.finding and hit.finding.kind == finding.kind:
                return hit.finding
    return None


def _steps(campaign: Campaign, finding: Finding, pool: Sequence[Instance], admits: Admits) -> Iterator[Finding]:
    cleared: set[Instance] = set()
    while not campaign.is_spent:
        most = MAX_CANDIDATES * (4 if finding.is_hard else 1)
        fresh = [other for other in candidates(finding.instance, pool, admits, most) if other not in cleared]
        fresh = [other for other in fresh if other not in campaign.declined]
        if finding.is_hard:
            smaller = _same_hard_fault(campaign, finding, fresh)
        else:
            in_time = takewhile(lambda _: not campaign.is_spent, fresh)  # each needs its reference built
            fresh = [other for other in in_time if not campaign.null_for(other).has_one_outcome]
            kinds = ALIKE.get(finding.kind, (finding.kind,))
            smaller = Search(campaign, fresh, kinds).run(max(2 * finding.draws, 4 * FIRST_DEPTH))
        if smaller is None:
            return
        if finding.is_hard:
            cleared |= set(fresh[: fresh.index(smaller.instance)])
        finding = smaller
        yield finding


def shrink(campaign: Campaign, kind: str, pool: Sequence[Instance], admits: Admits) -> bool:
    """Replace the campaign's finding of this kind by ever smaller ones, each confirmed in its own right.

    Returns whether there was budget enough to finish.
    """
    campaign.stage = "shrinking"
    finding = campaign.findings[kind]
    if kind != "hang":
        for smaller in _steps(campaign, finding, pool, admits):
            campaign.findings[kind] = smaller
        return not campaign.is_spent
    if campaign.seconds_left < first_call_timeout(campaign.settings.timeout):
        return False
    # Waiting out every candidate would take too long, so only the last gets the full timeout.
    campaign.is_hasty = True
    hints = list(_steps(campaign, finding, pool, admits))
    campaign.is_hasty = False
    if not hints:
        return not campaign.is_spent
    confirmed = _same_hard_fault(campaign, hints[-1], [hints[-1].instance])
    if confirmed:
        campaign.findings[kind] = confirmed
    return confirmed is not None and not campaign.is_spent
