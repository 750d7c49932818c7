"""The two steps by which the talk bounds C̄."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.special import rel_entr, softmax

from ...instances import InputError, Instance, Subset, Table
from ...reference import exact
from .brackets import Bracket
from .contraction import SMALLEST_DIVERGENCE, Candidate, Contraction
from .divergences import Nu, as_nu, divergences, support

STATEMENTS = ("KL(ν‖μ) ≥ k·KL(νD‖μD)", "k·KL(νD‖μD) ≥ (n−k)·ln(n/k)·KL(ν̄D‖μ̄D)")


@dataclass(frozen=True)
class Step:
    """One inequality of the talk's proof of the bound on C̄, evaluated for one law ν.

    Attributes
    ----------
    statement : str
        The inequality `left` ≥ `right`, in symbols.
    left, right : float
        Its two sides.
    holds : bool
        Whether it holds for this ν.
    nu : dict
        ν, as exact probabilities of sets.

    Examples
    --------
    >>> import isowalk as iw
    >>> first, second = iw.study("uniform-2-4").proof_steps({(0, 1): 1, (0, 2): 1, (0, 3): 1})
    >>> round(second.left, 6), round(second.right, 6), second.holds
    (0.287682, 0.398812, False)
    """

    statement: str
    left: float
    right: float
    holds: bool
    nu: dict[Subset, Fraction] = field(repr=False)


def _step(law: Table, nu: Nu, which: int) -> Step:
    whole, inside, outside = divergences(law, nu)
    left, right = (inside, outside * math.log(law.n / max(law.k, 1))) if which else (whole, inside)
    return Step(STATEMENTS[which], float(left), float(right), bool(left >= right * (1 - 1e-12)), support(law, nu))


def given_steps(law: Table, nu: Mapping[Any, Any] | Instance) -> tuple[Step, Step]:
    weights = exact(nu if isinstance(nu, Instance) else Table(nu, law.n)).integer_weights()
    strays = weights.keys() - law.sets
    if strays:
        raise InputError(f"ν gives weight to {min(strays)}, which μ never draws")
    total = sum(weights.values())
    listed = [Fraction(weights.get(subset, 0), total) for subset in law.sets]
    return _step(law, listed, 0), _step(law, listed, 1)


def worst_second_step(law: Table) -> Step:
    """Over conditionings, point masses and tilts, sharpened by a random search."""
    if len(law.sets) == 1:
        return _step(law, law.probabilities, 1)
    marginals = np.array(law.marginals, float)
    rng = np.random.default_rng(0)
    tilts = Contraction(law.log_probabilities, law.incidence / law.k).starts(max(min(64, 200_000 // len(law.sets)), 4))
    for round_number in range(30):
        shares = np.clip(softmax(tilts + law.log_probabilities, axis=1) @ law.incidence, 0, 1)
        inside = rel_entr(shares, marginals).sum(axis=1)
        outside = rel_entr(1 - shares, 1 - marginals).sum(axis=1)
        is_usable = (np.minimum(inside, outside) > SMALLEST_DIVERGENCE) & np.isfinite(inside + outside)
        best = tilts[np.argmin(np.where(is_usable, inside / np.where(is_usable, outside, 1), np.inf))]
        tilts = np.vstack([best, best + 0.85**round_number * rng.normal(size=(16, law.n)) @ law.incidence.T])
    return _step(law, as_nu(law, Candidate(0, best)), 1)


def worst_steps(law: Table, constant: Bracket) -> tuple[Step, Step]:
    witness = [constant.witness.get(subset, Fraction(0)) for subset in law.sets]
    return _step(law, witness if constant.witness else law.probabilities, 0), worst_second_step(law)
