"""The bounds of the analysis that hold. A search for a ν that breaks them is evidence, and no proof."""

from ...instances import Table
from ..study import claims
from ..study.conditionals import concentration
from ..study.small_law import MAX_ELEMENTS
from .case import MAX_STATES, Case, Claim, NotApplicable, applies, require


def _small_law(case: Case, *guarantees: str) -> Table:
    """The law, if it is small and the walk has one of these guarantees on it."""
    applies(case.instance.k and case.instance.n <= MAX_ELEMENTS and len(case.weights) <= MAX_STATES)
    applies(case.sampler.guarantee in guarantees)
    return Table.unchecked(case.weights, case.instance.n)


def _share(sides: claims.Sides, words: str) -> float:
    if sides is None:
        raise NotApplicable
    left, right = sides
    require(left >= right * (1 - 1e-9), f"a witness ν gives {words} ≤ {left:.9g}, below the bound {right:.9g}")
    return min(right / left, 1.0)


def entropic_independence(case: Case) -> float:
    return _share(claims.entropic_independence(_small_law(case, "measured", "proved")), "C")


def corrected_bound(case: Case) -> float:
    return _share(claims.corrected(_small_law(case, "measured")), "C̄")


def concentration_identity(case: Case) -> None:
    for row in concentration(_small_law(case, "measured")):
        require(row.holds, f"the terms for element {row.element} do not sum to p(1 - p)")
        require(min(row.terms.values(), default=0) >= 0, f"element {row.element} is positively correlated with another")


CLAIMS = [
    Claim("entropic-independence", "no ν found with C < k", entropic_independence),
    Claim("corrected-bound", "none below the corrected bound on C̄", corrected_bound),
    Claim("concentration", "the identity, with no negative term", concentration_identity),
]
