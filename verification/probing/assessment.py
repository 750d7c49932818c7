"""What probes that found nothing have ruled out, and what they leave in doubt."""

from collections.abc import Sequence
from dataclasses import replace

from ..driver.examiner import Assessment
from ..driver.verdict import USEFUL_BOUND
from ..statistics.evalues import nth_share
from ..statistics.null import UNRESOLVED
from .findings import coverage_from
from .probe import Probe

UNSETTLED = 7.0  # a log e-value that a right sampler's trial reaches less than once in a thousand


def _doubts(probes: Sequence[Probe]) -> list[str]:
    for probe in probes:
        if probe.log_evalue > UNSETTLED:
            return [
                f"A suspicion on {probe.instance!r} was neither confirmed nor cleared. Allow more draws or seconds."
            ]
    for probe in probes:
        if probe.strict_log_evalue > UNSETTLED:
            return [
                f"On {probe.instance!r} the draws differ from the law as isowalk reads it, but the kernel's numbers "
                "are too coarse to say that the sampler is wrong. Give it in higher precision, or lower k."
            ]
    return []


def assessment_of(probes: Sequence[Probe], miss_rate: float) -> Assessment:
    """All the bounds hold together, but for this chance. It is no false alarm, so it takes nothing from α."""
    coverage = []
    for probe in probes:
        if probe.trial:
            bounds = coverage_from(probe.trial, miss_rate * nth_share(probe.generation) / len(probes))
            coverage.append(replace(bounds, instance=probe.instance, is_merged=probe.is_merged))
    notes = [note for probe in probes for note in probe.notes]
    return Assessment(coverage=coverage, doubts=_doubts(probes), instance_notes=notes)


def shortfall_of(probes: Sequence[Probe], covered: int, needed: int) -> str:
    """Why the probes cover too few instances. Where no number of draws would help, it says so."""
    for probe in probes:
        if probe.trial and not probe.trial.null.is_exact:
            null = probe.trial.null
            if not null.has_sampler:
                return null.why_no_sampler
            if null.sampler_error >= USEFUL_BOUND / 2:
                return UNRESOLVED
    bound = USEFUL_BOUND + max((probe.tolerance for probe in probes), default=0)
    if needed == 1:
        return f"Too few draws: it takes about 400 to bound every element's error below {bound:g}."
    return (
        f"Too few draws: {covered} of the {needed} instances that a pass needs had enough (about 500) to bound the "
        f"error of every element below {bound:g}. Allow more draws or seconds."
    )
