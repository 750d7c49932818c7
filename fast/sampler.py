"""`Sampler`: preprocess once, then draw in batches."""

import warnings
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from ..instances import Array, InputError, Instance, MixingWarning, Seed, TooLargeError
from ..instances.base import as_subset, generator, require_instance
from ..instances.errors import number_between, one_of, whole_number
from .choice import prepare
from .method import Cheapest, Method, Progress, draw_batch
from .streams import new_key
from .walk import Walk

MAX_ENTRIES = 2**30
GUARANTEES = {
    "exact": "exact, up to the rounding of floats",
    "measured": "within total variation {tolerance:g} by a step count calibrated on small cases: measured, not proved",
    "proved": "within total variation {tolerance:g} by a proved bound on the mixing time",
    "none": "mixing is not guaranteed, since the law is not known to be strongly Rayleigh or log-concave",
}


class Sampler:
    """Independent draws from an instance.

    `method` is "auto" or one that `methods_for(instance)` lists. An up-down walk takes enough steps to come
    within `tolerance` in total variation, by the calibrated count (`bound="measured"`) or by the slower one
    with a proof (`bound="proved"`). `rng` seeds the calls of `sample` that bring no `rng` of their own.
    """

    def __init__(
        self,
        instance: Instance,
        method: str = "auto",
        *,
        tolerance: float = 1e-6,
        bound: str = "measured",
        rng: Seed = None,
    ) -> None:
        self.instance = require_instance(instance)
        self.tolerance = number_between("tolerance", tolerance, 0, 1)
        one_of("bound", bound, ("measured", "proved"))
        self._rng = None if rng is None else generator(rng)
        self._drawn = 0
        self._method = prepare(instance, method, self.tolerance, bound)
        if self._method.guarantee == "none":
            warnings.warn(GUARANTEES["none"], MixingWarning, stacklevel=2)

    @property
    def method(self) -> str:
        return self._method.representative().name

    @property
    def guarantee(self) -> str:
        """One of "exact", "proved", "measured" and "none"."""
        return self._method.representative().guarantee

    @property
    def steps(self) -> int | None:
        """The walk's steps for one draw; None for an exact method."""
        return getattr(self._method.representative(), "steps", None)

    @property
    def copies(self) -> Array:
        """The walk's t_e."""
        return self._walk.copies.copy()

    @property
    def overestimates(self) -> Array:
        """The walk's u_e: the marginals themselves where those are cheap."""
        return self._walk.overestimates.copy()

    @property
    def has_marginals(self) -> bool:
        """Whether `overestimates` are the marginals."""
        return self._walk.has_marginals

    @property
    def rounding(self) -> float:
        """An estimate of the distance that floats add on an ill-conditioned kernel; otherwise near 0."""
        return self._method.representative().rounding

    @property
    def nanoseconds(self) -> float:
        """A rough cost of one draw, from a formula and not from a clock."""
        return self._method.representative().likely_nanoseconds()

    @property
    def description(self) -> str:
        steps = "" if self.steps is None else f", {self.steps:,} steps a draw"
        parts = [f"{self.method}{steps}: {GUARANTEES[self.guarantee].format(tolerance=self.tolerance)}"]
        if self.rounding > min(self.tolerance, 1e-9):
            parts.append(f"the kernel is ill-conditioned, so rounding may add about {self.rounding:.0e}")
        return "; ".join([*parts, *self.instance.notes])

    @property
    def _walk(self) -> Walk:
        method = self._method.representative()
        if not isinstance(method, Walk):
            raise InputError(f'this sampler\'s method is {self.method!r}, which is no walk: use method="up-down"')
        return method

    def _draw(self, method: Method, size: int, rng: Seed, workers: int, progress: Progress | None = None) -> Array:
        size = whole_number("size", size)
        workers = whole_number("workers", workers, 1)
        if rng is None:  # on the sampler's own stream, earlier batches count towards paying for a longer preparation
            self._drawn += size
        method = method.for_batch(self._drawn if rng is None else size)
        if size * max(method.width, 1) > MAX_ENTRIES:
            raise TooLargeError(
                f"size={size:,} draws of {method.width:,} elements are past the limit of {MAX_ENTRIES:,} "
                "numbers in one batch: draw several batches"
            )
        return draw_batch(method, size, new_key(generator(self._rng if rng is None else rng)), workers, progress)

    def prepare(self, size: int) -> None:
        """Settle on the method that suits this many draws in all, and do its preprocessing now."""
        if isinstance(self._method, Cheapest):
            self._method = self._method.for_batch(whole_number("size", size))

    def sample(self, size: int = 1, *, rng: Seed = None, workers: int = 1, progress: Progress | None = None) -> Any:
        """A (size, k) array with a sorted draw in each row, or a list of arrays if the draws vary in size.

        The result does not depend on `workers`, the number of threads. `progress` is told each piece's size.
        """
        rows = self._draw(self._method, size, rng, workers, progress)
        if self.instance.k is not None:
            return rows
        present = rows < self.instance.n
        flat = rows[present]
        return [flat[begin:end] for begin, end in pairwise([0, *np.cumsum(present.sum(axis=1)).tolist()])]

    def walk(
        self,
        size: int,
        *,
        steps: int,
        start: Iterable[int] | None = None,
        structure: str | None = None,
        rng: Seed = None,
        workers: int = 1,
    ) -> Array:
        """Where `size` independent walks stand after `steps` steps from `start`, to study convergence.

        For trees, `structure` overrides the choice between "pointers" and a "link-cut" tree.
        """
        first = None if start is None else as_subset(start, self.instance.n)
        walk = self._walk if structure is None else self._walk.with_structure(structure)
        return self._draw(walk.variant(whole_number("steps", steps), first), size, rng, workers)

    def __repr__(self) -> str:
        return f"<Sampler: {self.description}>"
