"""The table of statistical tests: when each applies, and how much of a trial's α it gets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from . import bias, means, two_sample
from .dependence import Evenness, Neighbours, Repeats
from .events import Event, Test
from .null import ListedNull

SLIGHT = 1e-4  # an allowance that leaves the whole-law and evenness bets their power


@dataclass
class Setting:
    """What is known before the first draw. Nothing else may decide which tests a trial has."""

    null: Any  # a NullLaw, of the class that a row's condition has established
    tolerance: float
    allowance: float  # the tolerance, and what rounding leaves uncertain

    @property
    def is_listed(self) -> bool:
        return isinstance(self.null, ListedNull)

    @property
    def has_moments_only(self) -> bool:
        return self.null.is_exact and not self.is_listed

    @property
    def is_slight(self) -> bool:
        return self.allowance <= SLIGHT

    @property
    def needs_partners(self) -> bool:
        """Whether some mean that matters is known only from our own sampler's draws."""
        are_means_known = self.is_listed or (self.null.is_exact and self.null.kind.is_product)
        return not are_means_known and self.null.has_sampler

    @cached_property
    def outcomes(self) -> bias.Rates:
        """Counted once, for all the tests that read them."""
        return bias.outcomes(self.null, self.allowance)


class Row(NamedTuple):
    name: str
    weight: float  # its share of α is this over the sum for the rows that apply
    applies: Callable[[Setting], object]
    build: Callable[[Setting], Test]


def _always(_: Setting) -> bool:
    return True


def _learned_sets(setting: Setting) -> Test:
    return bias.LearnedSets(setting.null, setting.outcomes, setting.allowance)


ROWS = (
    Row("elements", 18, lambda s: s.null.is_exact, lambda s: bias.elements(s.null, s.allowance)),
    Row("elements", 18, lambda s: not s.null.is_exact, lambda s: two_sample.elements(s.null, s.allowance)),
    Row("pairs", 10, lambda s: s.null.is_exact, lambda s: bias.pairs(s.null, s.allowance)),
    Row("pairs", 10, lambda s: not s.null.is_exact, lambda s: two_sample.pairs(s.null, s.allowance)),
    # Independent draws are symmetric under any reading of a kernel, so its uncertainty does not enter.
    Row("neighbours", 7, _always, lambda s: Neighbours(s.tolerance)),
    Row("repeats", 2, _always, lambda s: Repeats(s.null, s.allowance)),
    # Without an allowance, a single impossible draw is a finding.
    Row("impossible", 3, lambda s: s.allowance, lambda s: bias.one_event(s.null, Event("impossible"), s.allowance)),
    Row("evenness", 4, lambda s: s.null.is_exact and s.is_slight, lambda s: Evenness(s.null, s.allowance)),
    Row("outcomes", 8, lambda s: s.is_listed, lambda s: s.outcomes),
    Row("log-probability", 4, lambda s: s.is_listed, lambda s: means.log_probability(s.null, s.allowance)),
    Row("learned sets", 4, lambda s: s.is_listed and s.is_slight, _learned_sets),
    Row("learned sets", 44, lambda s: s.is_listed and not s.is_slight, _learned_sets),
    Row(
        "whole law", 40, lambda s: s.is_listed and s.is_slight, lambda s: bias.WholeLaw(s.null, s.outcomes, s.allowance)
    ),
    Row("sizes", 3, lambda s: s.is_listed and s.null.instance.k is None, lambda s: bias.sizes(s.null, s.allowance)),
    Row("sums", 25, lambda s: s.has_moments_only, lambda s: means.linear(s.null, s.allowance)),
    Row("spreads", 14, lambda s: s.has_moments_only, lambda s: means.spreads(s.null, s.allowance)),
    Row("paired sums", 20, lambda s: s.needs_partners, lambda s: two_sample.sums(s.null, s.allowance)),
)
