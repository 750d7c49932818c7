"""`falsify`: hunt for the instance that breaks an inequality, or comes closest."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from hypothesis import Phase, target
from hypothesis.strategies import SearchStrategy

from ...instances import InputError, Instance, Seed, TooLargeError
from ...instances.errors import as_printable, brief, number_between, one_of, whole_number
from ..engine.campaign import Progress, seed_from
from ..engine.subjects import function_name
from ..families.recipe import recipe_of, run_examples
from ..families.simpler import complexity, simpler
from ..harness import given_instances
from .claims import CLAIMS
from .sections import plain

ROUNDING = 1e-9  # two sides that agree to this are equal


@dataclass(frozen=True)
class Falsification:
    """`verdict` is "refuted", "survived" (which proves nothing) or "untested". `instance` breaks it, or came
    closest.
    """

    claim: str
    verdict: str
    instance: Instance | None
    margin: float | None  # negative for a violation; for two sides, relative to their size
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
        return as_printable(
            "\n".join(lines + ["A search that finds nothing is no proof."] * (self.verdict == "survived"))
        )


class _Refuted(Exception):
    pass


def _margin(value: Any) -> tuple[float, tuple[float, float] | None]:
    if isinstance(value, bool | np.bool_):
        return (1.0 if value else -1.0), None
    try:
        if isinstance(value, Real) or not hasattr(value, "__len__"):
            margin, sides = float(value), None
        else:
            left, right = map(float, value)
            sides = left, right
            size = max(abs(left), abs(right))
            margin = (
                0.0 if left == right else math.copysign(1, left - right) if math.isinf(size) else (left - right) / size
            )
            margin = margin if abs(margin) > ROUNDING or math.isnan(margin) else 0.0
        if not math.isnan(margin):
            return margin, sides
    except (TypeError, ValueError):
        pass
    raise InputError(f"the claim returned {brief(value)}: it must give (left, right), a margin, a bool or None")


class _Hunt:
    def __init__(self, claim: Callable[[Instance], Any], seconds: float, progress: Progress | None) -> None:
        self._claim, self._seconds, self._progress, self._began = claim, seconds, progress, time.monotonic()
        self.results: dict[Instance, tuple[float, tuple[float, float] | None]] = {}
        self._seen: set[Instance] = set()

    def margin(self, instance: Instance) -> float | None:
        """None where the claim does not apply, the instance is too large, or time is up."""
        spent = (time.monotonic() - self._began) / self._seconds
        if instance not in self._seen and spent < 1:
            self._seen.add(instance)
            if self._progress:
                self._progress("searching", spent)
            with suppress(TooLargeError):
                if (value := self._claim(instance)) is not None:
                    self.results[instance] = _margin(value)
        return self.results[instance][0] if instance in self.results else None

    def breaks(self, instance: Instance) -> bool:
        return (self.margin(instance) or 0) < 0

    def example(self, instance: Instance) -> None:
        if self.breaks(instance):
            raise _Refuted
        if (margin := self.margin(instance)) is not None and math.isfinite(margin):
            target(-margin)

    def best(self) -> Instance | None:
        broken = [instance for instance, (margin, _) in self.results.items() if margin < 0]
        return (
            min(broken, key=complexity)
            if broken
            else min(self.results, key=lambda i: (self.results[i][0], complexity(i)), default=None)
        )


def falsify(
    claim: str | Callable[[Instance], Any],
    family: Any,
    *,
    examples: int = 300,
    seconds: float = 60,
    rng: Seed = None,
    progress: Progress | None = None,
) -> Falsification:
    """Search a family, or a list of instances, for a violation, and shrink it.

    `claim` is the name of a built-in one, or a function of an instance. That returns `(left, right)` to claim
    left ≥ right, a margin that should not be negative, a bool, or None where it does not apply.
    """
    if not callable(claim):
        one_of("claim", claim, tuple(CLAIMS))
    function, words = (
        (CLAIMS[claim], CLAIMS[claim].statement) if isinstance(claim, str) else (claim, function_name(claim))
    )
    hunt, seed = _Hunt(function, number_between("seconds", seconds, 0, math.inf), progress), seed_from(rng)
    recipe = recipe_of(family) if isinstance(family, SearchStrategy) else None
    listed = given_instances(family) or (recipe.named() if recipe else [])
    if not any(map(hunt.breaks, sorted(listed, key=complexity))) and isinstance(family, SearchStrategy):
        with suppress(_Refuted):
            run_examples(
                family,
                hunt.example,
                whole_number("examples", examples, 1),
                seed,
                [Phase.generate, Phase.target, Phase.shrink],
            )
    best = hunt.best()
    while (
        recipe
        and best is not None
        and hunt.breaks(best)
        and any(hunt.breaks(other) for other in simpler(best) if recipe.admits(other))
    ):
        best = hunt.best()
    margin, sides = (None, None) if best is None else hunt.results[best]
    verdict = "untested" if margin is None else "refuted" if margin < 0 else "survived"
    return Falsification(words, verdict, best, margin, sides, len(hunt.results), seed)
