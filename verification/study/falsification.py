"""`falsify`: hunt for the instance that breaks an inequality, or comes closest."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from hypothesis import Phase, target
from sympy.logic.boolalg import BooleanAtom

from ...instances import InputError, Instance, Seed, TooLargeError
from ...instances.errors import as_printable, brief, number_between, one_of, whole_number
from ..driver.budget import Budget, Progress
from ..driver.run import seed_from
from ..driver.shrinking import Shrinker, Unfinished, complexity
from ..driver.targets import Family, as_target
from ..engine.subjects import function_name
from ..families.recipe import recipe_of, run_examples
from ..report import Finding
from .claims import CLAIMS
from .sections import plain

ROUNDING = 1e-9  # two sides that agree to this are equal


@dataclass(frozen=True)
class Falsification:
    """The outcome of `falsify`.

    Attributes
    ----------
    claim : str
        Its statement, or the function's name.
    verdict : {"refuted", "survived", "untested"}
        Surviving proves nothing.
    instance : Instance or None
        The one that breaks the claim, or came closest.
    margin : float or None
        Negative for a violation. For two sides, it is relative to their size.
    sides : tuple of float or None
        The left and the right on that instance.
    tried : int
        To how many instances the claim applied.
    seed : int
        The one that repeats the search.

    Examples
    --------
    >>> import isowalk as iw
    >>> result = iw.falsify(lambda table: (4, table.n), [iw.Table({(0,): 1, (1,): 1})])
    >>> result.verdict, result.sides, result.margin
    ('survived', (4.0, 2.0), 0.5)
    """

    claim: str
    verdict: str
    instance: Instance | None
    margin: float | None
    sides: tuple[float, float] | None
    tried: int
    seed: int

    def to_json(self) -> dict[str, Any]:
        return dict(plain(vars(self)))

    def __str__(self) -> str:
        lines = [f"{self.verdict.upper()}: {self.claim} ({self.tried:,} instances, seed {self.seed})"]
        if self.instance is not None:
            figures = "left {:.9g}, right {:.9g}".format(*self.sides) if self.sides else f"margin {self.margin:.6g}"
            lines.append(f"  {'on' if self.verdict == 'refuted' else 'closest on'} {self.instance!r}: {figures}")
        if self.verdict == "survived":
            lines.append("A search that finds nothing is no proof.")
        return as_printable("\n".join(lines))


class _Refuted(Exception):
    pass


def _relative_margin(left: float, right: float) -> float:
    if left == right:
        return 0.0
    size = max(abs(left), abs(right))
    margin = math.copysign(1, left - right) if math.isinf(size) else (left - right) / size
    return 0.0 if abs(margin) <= ROUNDING else margin


def _margin(value: Any) -> tuple[float, tuple[float, float] | None]:
    if isinstance(value, bool | np.bool_ | BooleanAtom):
        return (1.0 if value else -1.0), None
    with suppress(TypeError, ValueError):
        sides = None
        if not isinstance(value, Real) and hasattr(value, "__len__"):
            left, right = map(float, value)
            sides = left, right
        margin = _relative_margin(*sides) if sides else float(value)
        if not math.isnan(margin):
            return margin, sides
    raise InputError(f"the claim returned {brief(value)}: it must give (left, right), a margin, a bool or None")


class _Hunt:
    def __init__(self, claim: Callable[[Instance], Any], budget: Budget) -> None:
        self._claim = claim
        self._budget = budget
        self.results: dict[Instance, tuple[float, tuple[float, float] | None]] = {}
        self._seen: set[Instance] = set()

    def margin(self, instance: Instance) -> float | None:
        """None where the claim does not apply, the instance is too large, or time is up."""
        if instance not in self._seen and not self._budget.is_spent:
            self._seen.add(instance)
            self._budget.show_progress()
            with suppress(TooLargeError):
                value = self._claim(instance)
                if value is not None:
                    self.results[instance] = _margin(value)
        return self.results[instance][0] if instance in self.results else None

    def first_broken(self, instances: Iterable[Instance]) -> Finding | None:
        return next((Finding("refuted", each, "") for each in instances if (self.margin(each) or 0) < 0), None)

    def example(self, instance: Instance) -> None:
        margin = self.margin(instance)
        if margin is not None and margin < 0:
            raise _Refuted
        if margin is not None and math.isfinite(margin):
            target(-margin)

    def best(self) -> Instance | None:
        """The simplest that breaks the claim, or else the closest."""
        broken = [instance for instance, (margin, _) in self.results.items() if margin < 0]
        if broken:
            return min(broken, key=complexity)
        return min(self.results, key=lambda instance: (self.results[instance][0], complexity(instance)), default=None)

    def search(self, strategy: Any, family: Family, examples: int, seed: int) -> None:
        recipe = recipe_of(strategy)
        if not self.first_broken(sorted(recipe.named() if recipe else [], key=complexity)):
            with suppress(_Refuted):
                run_examples(strategy, self.example, examples, seed, [Phase.generate, Phase.target, Phase.shrink])
        finding = self.first_broken(filter(None, [self.best()]))
        if finding:
            shrinker = Shrinker(self._budget, family.minors)
            with suppress(Unfinished):
                list(shrinker.steps(finding, lambda _, candidates: self.first_broken(candidates), is_decisive=True))


def falsify(
    claim: str | Callable[[Instance], Any],
    family: Any,
    *,
    examples: int = 300,
    seconds: float = 60,
    rng: Seed = None,
    progress: Progress | None = None,
) -> Falsification:
    """Search for an instance that breaks a claim, and shrink it.

    Parameters
    ----------
    claim : str or callable
        The name of a built-in one, or a function of an instance. That returns `(left, right)` to claim left ≥ right,
        a margin that should not be negative, a bool, or None where it does not apply.
    family : family, Instance or list of Instance
        Where to look.
    examples : int
        How many members Hypothesis may try.
    seconds : float
        After this no further instance is tried.
    rng : int or numpy.random.Generator, optional
        The seed.
    progress : callable, optional
        Called with what is going on and the share of the time spent.

    Returns
    -------
    Falsification
        The verdict, with the instance that breaks the claim or comes closest.

    Examples
    --------
    >>> import isowalk as iw
    >>> result = iw.falsify(lambda graph: graph.n == graph.k, iw.families.trees(weighted=False), rng=0)
    >>> result.verdict, result.instance.n  # the smallest graph that is no tree
    ('refuted', 3)
    """
    if not callable(claim):
        one_of("claim", claim, tuple(CLAIMS))
    budget = Budget(math.inf, number_between("seconds", seconds, 0, math.inf), progress)
    hunt = _Hunt(claim if callable(claim) else CLAIMS[claim], budget)
    seed = seed_from(rng)
    instances = as_target(family)
    with budget.phase("searching"):
        if isinstance(instances, Family):
            hunt.search(family, instances, whole_number("examples", examples, 1), seed)
        else:
            hunt.first_broken(sorted(instances, key=complexity))
    words = function_name(claim) if callable(claim) else CLAIMS[claim].statement
    best = hunt.best()
    if best is None:
        return Falsification(words, "untested", None, None, None, 0, seed)
    margin, sides = hunt.results[best]
    return Falsification(words, "refuted" if margin < 0 else "survived", best, margin, sides, len(hunt.results), seed)
