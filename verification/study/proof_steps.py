"""The two steps by which the slides bound C̄."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.special import rel_entr, softmax

from ...instances import InputError, Subset, Table
from .brackets import Bracket
from .contraction import SMALLEST_DIVERGENCE, Candidate, Contraction
from .divergences import Nu, as_nu, divergences
from .small_law import SmallLaw

STATEMENTS = ("KL(ν‖μ) ≥ k·KL(νD‖μD)", "k·KL(νD‖μD) ≥ (n−k)·ln(n/k)·KL(ν̄D‖μ̄D)")


@dataclass(frozen=True)
class Step:
    statement: str
    left: float
    right: float
    holds: bool  # for this ν
    nu: dict[Subset, Fraction] = field(repr=False)


def _step(law: SmallLaw, nu: Nu, which: int) -> Step:
    whole, inside, outside = divergences(law, nu)
    left, right = (inside, outside * math.log(law.n / max(law.k, 1))) if which else (whole, inside)
    listed = {subset: chance for subset, chance in zip(law.sets, nu, strict=True) if chance}
    return Step(STATEMENTS[which], float(left), float(right), bool(left >= right * (1 - 1e-12)), listed)


def given_steps(law: SmallLaw, nu: Mapping[Any, Any] | Table) -> tuple[Step, Step]:
    weights = (nu if isinstance(nu, Table) else Table(nu, law.n)).weights
    if stray := next((subset for subset in weights if subset not in law.weights), None):
        raise InputError(f"ν gives weight to {stray}, which μ never draws")
    total = sum(weights.values())
    listed = [weights.get(subset, Fraction(0)) / total for subset in law.sets]
    return _step(law, listed, 0), _step(law, listed, 1)


def worst_second_step(law: SmallLaw) -> Step:
    """Over conditionings, point masses and tilts, sharpened by a random search."""
    if len(law.sets) == 1:
        return _step(law, law.probabilities, 1)
    marginals, rng = np.array(law.marginals, float), np.random.default_rng(0)
    tilts = Contraction(law.logs, law.incidence / law.k).starts(max(min(64, 200_000 // len(law.sets)), 4))
    for round_number in range(30):
        shares = np.clip(softmax(tilts + law.logs, axis=1) @ law.incidence, 0, 1)
        inside, outside = rel_entr(shares, marginals).sum(axis=1), rel_entr(1 - shares, 1 - marginals).sum(axis=1)
        is_usable = (np.minimum(inside, outside) > SMALLEST_DIVERGENCE) & np.isfinite(inside + outside)
        best = tilts[np.argmin(np.where(is_usable, inside / np.where(is_usable, outside, 1), np.inf))]
        tilts = np.vstack([best, best + 0.85**round_number * rng.normal(size=(16, law.n)) @ law.incidence.T])
    return _step(law, as_nu(law, Candidate(0, best)), 1)


def worst_steps(law: SmallLaw, constant: Bracket) -> tuple[Step, Step]:
    first = (
        [constant.witness.get(subset, Fraction(0)) for subset in law.sets] if constant.witness else law.probabilities
    )
    return _step(law, first, 0), worst_second_step(law)
