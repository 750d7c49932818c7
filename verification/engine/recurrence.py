"""Whether a fault comes again: how often a hard one does, and whether a replay had the draws to meet it."""

import math

from scipy.special import bdtr, bdtrc

from ..report import Finding
from ..statistics.fault_rate import RISK, FaultCount
from .campaign import Campaign
from .findings import with_rate
from .probe import Probe

ENOUGH_FAULTS = {"crash": 3}  # each costs a new process
USUALLY_ENOUGH_FAULTS = 10
COUNTING_SHARE = 0.25  # of the budget, at the most


def _count_afresh(campaign: Campaign, finding: Finding) -> FaultCount:
    count = FaultCount()
    while count.faults < ENOUGH_FAULTS.get(finding.kind, USUALLY_ENOUGH_FAULTS) and not campaign.is_spent:
        probe = campaign.probe(finding.instance)
        campaign.pull([(probe, math.inf)])
        if not probe.finding or probe.finding.kind != finding.kind:
            return count + FaultCount(clean=probe.faults.clean if probe.finding else probe.draws)
        count += probe.faults
    return count


def measure_rate(campaign: Campaign, kind: str) -> None:
    """Give the campaign's finding of this kind its rate, if one draw shows it.

    The draws that found it overstate the rate, since they are the luckiest of many streams. So it is counted on
    fresh ones. Only if those never show it do the first count, at a risk that all the streams share.
    """
    finding = campaign.findings[kind]
    if not finding.is_hard or kind == "hang":  # each hang costs the whole timeout
        return
    campaign.stage = "counting"
    campaign.allow(campaign.share_spent + COUNTING_SHARE)
    first, streams = campaign.fault_counts[finding.instance, kind], campaign.streams
    fresh = _count_afresh(campaign, finding)
    count, risk = (fresh, RISK / 2) if fresh.faults else (first + fresh, RISK / 2 / streams)
    campaign.findings[kind] = with_rate(finding, count, risk)


def draws_to_meet(finding: Finding) -> int:
    """How many draws of a sampler that still has this fault are all but sure to show it."""
    if not finding.is_hard:
        return 4 * finding.draws + 64
    if finding.rate and finding.rate[0]:
        return math.ceil(-math.log(RISK) / finding.rate[0])
    # Without a rate, only a fault that came at once or often can be taken for a common one.
    is_common = finding.draws <= 1 or (finding.observed or 0) >= 0.25
    return 1000 if is_common else min(max(100 * finding.draws, 100_000), 400_000)


def _refutes(finding: Finding, probe: Probe) -> bool:
    """Whether, at the frequency once seen, the event's count would rarely have come this near to being right."""
    focus = probe.trial.focus if probe.trial else None
    if focus is None or finding.observed is None or not probe.focus or finding.event != probe.focus.to_json():
        return False
    hits, draws = int(focus.counts[0]), focus.draws
    if finding.observed > focus.probabilities[0]:
        return bool(bdtr(hits, draws, finding.observed) <= RISK)
    return hits > 0 and bool(bdtrc(hits - 1, draws, finding.observed) <= RISK)


def doubt_about(finding: Finding, probe: Probe) -> str | None:
    """Why this probe, which found nothing, does not show the earlier finding to be mended."""
    needed = draws_to_meet(finding)
    if probe.draws >= needed or _refutes(finding, probe):
        return None
    return (
        f"Too few draws to meet the earlier finding ({finding.kind}) on {finding.instance!r} again: it had "
        f"{probe.draws:,}, and a sampler that still has that fault could get through fewer than {needed:,}."
    )
