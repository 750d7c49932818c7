"""A family as a Hypothesis strategy, and the way back from a strategy to a list of instances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException
from hypothesis.internal.conjecture.providers import HypothesisProvider

from ...instances import InputError, Instance
from ...instances.base import require_instance

DRAWN_ENTRY_BY_ENTRY = 24


class Choices:
    """The choices that build one instance. Hypothesis makes them, and shrinks each towards its first option."""

    def __init__(self, between: Callable[[int, int], int]) -> None:
        self.between = between

    @classmethod
    def seeded(cls, entropy: int) -> "Choices":
        rng = np.random.default_rng(entropy)
        return cls(lambda low, high: int(rng.integers(low, high + 1)))

    def pick(self, options: Sequence[Any]) -> Any:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items: Sequence[Any]) -> list[Any]:
        rest = list(items)
        return [rest.pop(self.between(0, len(rest) - 1)) for _ in items]

    def matrix(self, rows: int, columns: int, entries: Sequence[int]) -> Any:
        return np.array([self.pick(entries) for _ in range(rows * columns)], np.int64).reshape(rows, columns)


@dataclass(frozen=True)
class Recipe:
    """What the harness knows about a built-in family beyond its strategy."""

    name: str
    named: Callable[[], Sequence[Instance]]  # hard cases, the most telling first
    admits: Callable[[Any], bool]  # whether a shrunk instance is still a member

    def holds(self, instance: Instance) -> bool:
        """As `admits`, for an instance of any type."""
        example = self.named()[0]
        is_alike = type(instance) is type(example) and getattr(instance, "is_marginal", 0) == getattr(
            example, "is_marginal", 0
        )
        return is_alike and bool(self.admits(instance))


def family(recipe: Recipe, build: Callable[[Choices, int], Instance], max_elements: int) -> st.SearchStrategy[Any]:
    """`build(choices, most)` makes a random member with at most that many elements."""

    @st.composite
    def members(draw: st.DrawFn) -> Instance:
        choices = Choices(lambda low, high: draw(st.integers(low, high)))
        if choices.between(0, 4) == 4:
            return choices.pick(recipe.named())
        if max_elements <= DRAWN_ENTRY_BY_ENTRY or choices.between(0, 3) < 3:
            return build(choices, min(max_elements, DRAWN_ENTRY_BY_ENTRY))
        # Entry by entry, a large instance would overflow Hypothesis's buffer.
        return build(Choices.seeded(choices.between(0, 2**32)), max_elements)

    strategy = members().filter(recipe.admits)
    strategy.isowalk_recipe = recipe  # type: ignore[attr-defined]
    return strategy


def recipe_of(strategy: object) -> Recipe | None:
    """None for a user's own strategy, which includes a filtered or mapped family."""
    return vars(strategy).get("isowalk_recipe")


def run_examples(
    strategy: st.SearchStrategy[Any], visit: Callable[[Instance], None], count: int, entropy: int, phases: list[Phase]
) -> None:
    """Have Hypothesis visit about `count` instances, the same ones for the same entropy."""

    # Every setting is given, since Hypothesis changes its defaults under CI.
    @seed(entropy)
    @settings(
        max_examples=max(count, 1),
        database=None,
        deadline=None,
        derandomize=False,
        phases=phases,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
        print_blob=False,
        backend="hypothesis",
        report_multiple_bugs=False,
    )
    @given(strategy)
    def example(instance: Instance) -> None:
        visit(require_instance(instance))

    # Hypothesis mixes in constants from whichever modules are loaded, which would make a seed unrepeatable.
    with mock.patch.object(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None, create=True):
        try:
            example()
        except HypothesisException as error:
            raise InputError(f"the family gave no instances: {error}") from error


def members(strategy: st.SearchStrategy[Any], count: int, entropy: int) -> list[Instance]:
    """The named cases, with a generated instance after every second one, then the other generated ones."""
    recipe = recipe_of(strategy)
    named = recipe.named() if recipe else []
    generated: list[Instance] = []
    run_examples(strategy, generated.append, max(count - len(named), count // 2), entropy, [Phase.generate])
    generated = [generated[i] for i in np.random.default_rng(entropy).permutation(len(generated))]
    mixed = [item for i in range(0, len(named), 2) for item in (*named[i : i + 2], *generated[i // 2 : i // 2 + 1])]
    return list(dict.fromkeys([*mixed, *generated]))
