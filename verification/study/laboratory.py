"""`study`: everything that can be asked of one small law."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from ...instances import Instance, Table, TooLargeError
from ...instances.base import require_instance
from ...instances.errors import whole_number
from ...reference import isotropic
from .brackets import Bracket, corrected_bound, slides_bound
from .catalogue import named
from .conditionals import Conditionals
from .mixing import Chain, chains
from .proof_steps import Step, given_steps, worst_steps
from .rayleigh import Rayleigh, decide
from .sheets import DEFAULT_SECTIONS, Findings
from .small_law import MAX_SETS, SmallLaw


class Study:
    """Each part is computed when it is first asked for. Printing shows the constants and strong Rayleigh-ness."""

    def __init__(self, instance: Instance, name: str | None = None, block: int | None = None) -> None:
        self.instance, self.name, self._block = instance, name or repr(instance), block

    @cached_property
    def law(self) -> SmallLaw:
        return SmallLaw.of(self.instance)

    @cached_property
    def entropy_constant(self) -> Bracket:
        """C."""
        return Bracket(self.law)

    @cached_property
    def complement_constant(self) -> Bracket:
        """C̄. Its witness is a law on complements."""
        return Bracket(self.law.complement)

    @property
    def slides_bound(self) -> float:
        return slides_bound(self.law.n, self.law.k)

    @property
    def corrected_bound(self) -> float:
        return corrected_bound(self.law)

    @cached_property
    def transformed(self) -> "Study":
        """The study of the law on the copies."""
        transformation = isotropic(self.law.table)
        if set(transformation.copies) == {1} or not self.law.k:
            return self
        if (count := transformation.table_size()) > MAX_SETS:
            raise TooLargeError(f"the transformed law has {count:,} sets, past the study's limit of {MAX_SETS:,}")
        return Study(transformation.distribution, f"{self.name}, transformed")

    def proof_steps(self, nu: Mapping[Any, Any] | Table | None = None) -> tuple[Step, Step]:
        """Both steps for ν, given as weights of sets; by default each for the worst ν found."""
        return worst_steps(self.law, self.entropy_constant) if nu is None else given_steps(self.law, nu)

    @cached_property
    def conditionals(self) -> Conditionals:
        return Conditionals(self.law)

    @cached_property
    def mixing(self) -> dict[tuple[str, bool], Chain]:
        """By name ("up-down", "sampler", "down-up" or "block") and whether the law is transformed."""
        return chains(self.law, self._block)

    @cached_property
    def strongly_rayleigh(self) -> Rayleigh:
        return decide(self.instance, lambda: self.law)

    def report(
        self, sections: Iterable[str] | str = DEFAULT_SECTIONS, *, nu: Any = None, tolerance: float = 0.01
    ) -> Findings:
        """Tables, JSON and plots of "constants", "proof", "conditionals", "mixing" and "rayleigh", or of "all"."""
        return Findings(self, sections, nu, tolerance)

    def to_json(self, sections: Iterable[str] | str = DEFAULT_SECTIONS) -> dict[str, Any]:
        return self.report(sections).to_json()

    def plot(self, sections: Iterable[str] | str = ("constants", "mixing")) -> Any:
        """A matplotlib Figure."""
        return self.report(sections).plot()

    def __repr__(self) -> str:
        return f"<Study of {self.name}>"

    def __str__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def study(instance: Instance | str, *, block: int | None = None) -> Study:
    """Study an instance, or a case of the catalogue. `block` is the block walk's size, by default 2k."""
    block = None if block is None else whole_number("block", block, 1)
    return (
        Study(named(instance), instance, block)
        if isinstance(instance, str)
        else Study(require_instance(instance), None, block)
    )
