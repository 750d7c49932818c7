"""Evidence put into words and figures."""

from dataclasses import replace

import numpy as np

from ...instances.dpps import WORTH_A_NOTE
from ...instances.errors import rounded_up
from ..report import Coverage, Finding
from ..statistics.bias import Rates
from ..statistics.events import Evidence, percent
from ..statistics.fault_rate import RISK, FaultCount, rate_words
from ..statistics.null import ListedNull
from ..statistics.trial import Trial

MAX_BARS = 24
LONGEST_FRACTION = 24


def _frequencies(trial: Trial) -> tuple[tuple[str, float, float], ...]:
    """Of the outcomes if they are few, else of the elements that are furthest off."""
    null, instance = trial.null, trial.null.instance
    if trial.table and isinstance(null, ListedNull) and len(null.sets) <= MAX_BARS:
        rates, names = trial.table, dict(enumerate(map(instance.set_name, null.sets)))
    elif not isinstance(trial.elements, Rates):
        return ()
    else:
        rates = trial.elements
        furthest = np.argsort(-abs(rates.counts / trial.draws - rates.probabilities), kind="stable")[:MAX_BARS]
        names = {e: instance.element_name(e) for e in sorted(furthest.tolist())}
    return tuple(
        (name, float(rates.probabilities[i]), float(rates.counts[i] / trial.draws)) for i, name in names.items()
    )


def plainest(evidence: list[Evidence], threshold: float) -> Evidence:
    """Of the evidence that reaches the threshold, what explains most: a cause first, then a small event."""

    def obscurity(item: Evidence) -> tuple[int, float]:
        is_cause = item.kind in ("repeated-stream", "impossible", "dependence")
        is_small = item.event is not None and len(item.event.items) <= 2
        return (
            0 if is_cause else 1 if item.kind == "missing" else 2 if is_small else 3 if item.event else 4
        ), -item.log_evalue

    return min((item for item in evidence if item.log_evalue >= threshold), key=obscurity)


def finding_from(trial: Trial, evidence: Evidence, tolerance: float) -> Finding:
    null, event = trial.null, evidence.event
    message, expected, observed = (
        evidence.text,
        evidence.figures.get("expected"),
        evidence.figures.get("observed"),
    )
    spelled = None if expected is None else f"{expected:.6g}"
    elements: tuple[int, ...] = ()
    if event:
        exact, observed = event.exact(null), evidence.count / evidence.draws
        is_short = not isinstance(exact, float) and int(getattr(exact, "q", 1)) < 10 ** (LONGEST_FRACTION // 2)
        spelled = str(exact) if is_short else f"{float(exact):.12g}"
        right = percent(float(exact), observed)
        right = f"exactly {spelled}{f' ({right})' if '/' in spelled else ''}" if is_short else right
        message = (
            f"{event.phrase(null)} {percent(observed, float(exact))} of {evidence.draws:,} draws; {right} is right"
        )
        elements = event.items if event.form == "holds" else ()
        if event.form == "outcomes" and len(event.items) == 1 and isinstance(null, ListedNull):
            elements = null.sets[event.items[0]]
    if evidence.kind in ("bias", "missing", "impossible"):
        if tolerance:
            message += f", give or take what the tolerance of {tolerance:g} allows"
        if null.uncertainty > WORTH_A_NOTE:
            message += f", give or take the {rounded_up(null.uncertainty)} that the kernel's rounding leaves open"
    return Finding(
        evidence.kind,
        null.instance,
        message,
        event.to_json() if event else None,
        spelled,
        None if observed is None else float(observed),
        evidence.draws,
        "",
        elements,
        _frequencies(trial),
        tuple(trial.history),
    )


def with_rate(finding: Finding, count: FaultCount, risk: float = RISK) -> Finding:
    """A hard finding, with what this count says of how often it comes."""
    low, high = count.interval(risk)
    seen = None if count.spoiled_batches else count.faulty / (count.faulty + count.clean)
    return replace(finding, message=f"{finding.message}; {rate_words(low, high)}", observed=seen, rate=(low, high))


def coverage_from(trial: Trial, risk: float) -> Coverage:
    outcomes = len(trial.table.counts) if trial.table else None
    return Coverage(
        trial.null.instance,
        trial.draws,
        *trial.bounds(risk),
        outcomes,
        len(trial.pairs.counts),
        trial.is_exact,
        tuple(trial.history),
    )
