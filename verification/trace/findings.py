"""A traced law that is too far from the right one, put into words."""

import heapq
from fractions import Fraction
from typing import Any

from sympy import Rational

from ...instances import Instance
from ..report import MAX_BARS, Finding
from .calls import is_fault
from .laws import THRESHOLD, PairTrace, Trace

PLACES = ("as the first of a batch of 2, ", "as the second of a batch of 2, ")


def _spelled(value: Rational) -> str:
    return str(value) if value.q < 10**9 else f"{float(value):.15g}"


def _probability(mass: Rational, law: Trace) -> str:
    return f"probability {'at least ' if law.unexplored else ''}{_spelled(mass)}"


def finding_in(law: Trace, instance: Instance, tolerance: float, uncertainty: float, place: str = "") -> Finding | None:
    """`uncertainty` excuses a difference between laws, but no exception and no malformed draw."""
    allowed = tolerance + uncertainty + THRESHOLD
    ending = f"; the total variation is {law.distance!r}"
    faults = dict(law.faults)
    is_broken = sum(faults.values()) > tolerance + THRESHOLD
    for subset in law.table.keys() - law.target.keys():
        faults["impossible", f"the draw {instance.set_name(subset)} has probability 0"] = law.table[subset]
    if sum(faults.values()) <= allowed:
        faults = law.faults if is_broken else {}
    if faults:
        (kind, words), mass = max(sorted(faults.items()), key=lambda item: item[1])
        message = f"{place}{words}, with {_probability(mass, law)}{ending}"
        return Finding(kind, instance, message, expected="0", observed=float(mass), draws=law.branches)
    if law.distance.lower <= allowed:
        return None
    possible = law.table.keys() & law.target.keys()
    worst = max(sorted(possible), key=lambda subset: law.table[subset] - law.target[subset])
    seen = law.table[worst]
    right = _spelled(law.target[worst])
    shown = law.target if len(law.target) <= 10 * len(law.table) + MAX_BARS else possible
    ranked = heapq.nsmallest(MAX_BARS, shown, key=lambda subset: law.target[subset] - law.table.get(subset, 0))
    bars = tuple((instance.set_name(S), float(law.target[S]), float(law.table.get(S, 0))) for S in sorted(ranked))
    return Finding(
        "bias",
        instance,
        f"{place}the outcome {instance.set_name(worst)} has {_probability(seen, law)}; {right} is right{ending}",
        expected=right,
        observed=float(seen),
        draws=law.branches,
        elements=worst,
        frequencies=bars,
        is_traced=True,
    )


def finding_in_pair(pair: PairTrace, instance: Instance, tolerance: float, uncertainty: float) -> Finding | None:
    for law, place in zip(pair.places, PLACES, strict=True):
        # An exception in either draw takes the place of both.
        allowed = 2 * tolerance if law.faults else tolerance
        finding = finding_in(law, instance, allowed, uncertainty, place)
        if finding:
            return finding
    # Two independent draws are at most twice as far from two right ones as one is from one.
    target: dict[Any, Rational] = pair.places[0].target
    if pair.excess(target) <= 2 * (tolerance + uncertainty + THRESHOLD):
        return None
    right = {
        outcomes: Fraction(target.get(outcomes[0], 0) * target.get(outcomes[1], 0))
        for outcomes in pair.joint
        if not any(map(is_fault, outcomes))
    }
    worst = max(right, key=lambda outcomes: pair.joint[outcomes] - right[outcomes])
    names = " and then ".join(instance.set_name(subset) for subset in worst)  # type: ignore[arg-type]
    seen = Rational(pair.joint[worst])
    expected = _spelled(Rational(right[worst]))
    message = f"a batch of 2 is {names} with {_probability(seen, pair.places[0])}; {expected} is right"
    return Finding(
        "dependence", instance, message, expected=expected, observed=float(seen), draws=pair.places[0].branches
    )
