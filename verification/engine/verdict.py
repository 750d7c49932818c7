"""From the probes at the end of a run to its verdict."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..report import Coverage
from ..statistics.evalues import nth_share
from ..statistics.null import UNRESOLVED
from ..statistics.trial import Trial
from .findings import coverage_from
from .probe import Probe

USEFUL_BOUND = 0.25
UNSETTLED = 7.0  # a score that a right sampler's trial reaches less than once in a thousand


def _lack_of_reference(trial: Trial | None) -> str:
    """Why no number of draws could make this trial a pass, if that is so."""
    if trial is None or trial.is_exact:
        return ""
    if not trial.has_reference:
        return trial.null.why_no_sampler
    return UNRESOLVED if trial.null.sampler_error >= USEFUL_BOUND / 2 else ""


def judge(
    probes: Sequence[Probe],
    needed: int,
    alpha: float,
    tolerance: float,
    counts: Callable[[Probe], bool] = lambda _: True,
) -> tuple[str, list[Coverage], list[str]]:
    """For a run without findings: the verdict, what is ruled out, and why it is no pass, if it is not."""
    covered = []
    for probe in probes:
        if probe.trial:
            coverage = coverage_from(probe.trial, alpha * nth_share(probe.generation) / len(probes))
            if coverage.event_bound <= USEFUL_BOUND + tolerance:
                covered.append((probe, replace(coverage, instance=probe.instance, is_merged=probe.is_merged)))
    notes = []
    count = sum(counts(probe) for probe, _ in covered)
    lacks = [reason for probe in probes if (reason := _lack_of_reference(probe.trial))]
    if count < needed and lacks:
        notes.append(lacks[0])
    elif count < needed:
        notes.append(
            f"Too few draws: {count} of the {needed} instances that a pass needs had enough (about 500) to bound the "
            f"error of every element below {USEFUL_BOUND + tolerance:g}. Allow more draws or seconds."
            if needed > 1
            else f"Too few draws: it takes about 400 to bound every element's error below {USEFUL_BOUND + tolerance:g}."
        )
    if doubt := next((probe for probe in probes if probe.log_evalue > UNSETTLED), None):
        notes.append(
            f"A suspicion on {doubt.instance!r} was neither confirmed nor cleared. Allow more draws or seconds."
        )
    elif doubt := next((probe for probe in probes if probe.strict_log_evalue > UNSETTLED), None):
        notes.append(
            f"On {doubt.instance!r} the draws differ from the law as isowalk reads it, but the kernel's numbers are "
            "too coarse to say that the sampler is wrong. Give it in higher precision, or lower k."
        )
    return "inconclusive" if notes else "pass", [coverage for _, coverage in covered], notes
