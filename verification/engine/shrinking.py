"""Making a finding's instance small, without leaving the family."""

from collections.abc import Callable, Iterator, Sequence

from ...instances import Instance
from ..families.simpler import complexity, simpler
from ..report import Finding
from .campaign import Campaign
from .search import FIRST_DEPTH, Search

ALIKE = {"bias": ("bias", "missing"), "missing": ("bias", "missing")}
MOST_CANDIDATES = 24
QUICK_TIMEOUT = 1.0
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
        most = MOST_CANDIDATES * (4 if finding.is_hard else 1)
        fresh = [other for other in candidates(finding.instance, pool, admits, most) if other not in cleared]
        if finding.is_hard:
            smaller = _same_hard_fault(campaign, finding, fresh)
        else:
            fresh = [other for other in fresh if not campaign.oracle_for(other).has_one_outcome]
            kinds = ALIKE.get(finding.kind, (finding.kind,))
            smaller = Search(campaign, fresh, kinds).run(max(2 * finding.draws, 4 * FIRST_DEPTH))
        if smaller is None:
            return
        if finding.is_hard:
            cleared |= set(fresh[: fresh.index(smaller.instance)])
        yield (finding := smaller)


def shrink(campaign: Campaign, kind: str, pool: Sequence[Instance], admits: Admits) -> None:
    """Replace the campaign's finding of this kind by ever smaller ones, each confirmed in its own right."""
    campaign.stage = "shrinking"
    finding = campaign.findings[kind]
    if kind != "hang":
        for smaller in _steps(campaign, finding, pool, admits):
            campaign.findings[kind] = smaller
        return
    # Waiting out every candidate would take too long, so only the last gets the full timeout.
    campaign.timeout = min(campaign.timeout, QUICK_TIMEOUT)
    quick = list(_steps(campaign, finding, pool, admits))
    campaign.timeout = campaign.settings.timeout
    if quick and (confirmed := _same_hard_fault(campaign, quick[-1], [quick[-1].instance])):
        campaign.findings[kind] = confirmed
