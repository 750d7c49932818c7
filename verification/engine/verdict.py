"""From the probes at the end of a run to its verdict."""

from collections.abc import Callable, Sequence

from ..report import Coverage
from ..statistics.evalues import share
from .findings import coverage_from
from .probe import Probe

USEFUL_BOUND = 0.25
UNSETTLED = 7.0  # a score that a right sampler's trial reaches less than once in a thousand


def judge(
    probes: Sequence[Probe],
    needed: int,
    alpha: float,
    tolerance: float,
    counts: Callable[[Probe], bool] = lambda _: True,
) -> tuple[str, list[Coverage], list[str]]:
    """For a run without findings: the verdict, what is ruled out, and why it is no pass, if it is not."""
    covered = [
        (probe, coverage)
        for probe in probes
        if probe.trial
        and (coverage := coverage_from(probe.trial, alpha * share(probe.generation) / len(probes))).event_bound
        <= USEFUL_BOUND + tolerance
    ]
    notes = []
    if (count := sum(counts(probe) for probe, _ in covered)) < needed:
        notes.append(
            f"Too few draws: {count} of the {needed} instances that a pass needs had enough (about 500) to bound the "
            f"error of every element below {USEFUL_BOUND + tolerance:g}. Allow more draws or seconds."
            if needed > 1
            else f"Too few draws: it takes about 400 to bound every element's error below {USEFUL_BOUND + tolerance:g}."
        )
    if doubt := next((probe for probe in probes if probe.score > UNSETTLED), None):
        notes.append(
            f"A suspicion on {doubt.instance!r} was neither confirmed nor cleared. Allow more draws or seconds."
        )
    return "inconclusive" if notes else "pass", [coverage for _, coverage in covered], notes
