"""Tables, matroids and densities: the kinds whose exact law is always a list of sets."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...instances import Bases, Density, InputError, Table
from .base import Kind, Maker, digits_of, exact_matrix, without_runs


class TableKind(Kind):
    instance: Table

    def described(self) -> dict[str, Any]:
        weights = self.instance.weight_numbers.exact
        total = sum(weights)
        return {"sets": self.instance.sets, "weights": [float(weight / total) for weight in weights]}

    @property
    def digits(self) -> float:
        return digits_of(self.instance.weight_numbers)

    def _minor(self, element: int, is_inside: bool) -> Table:
        table = self.instance
        weights = {
            tuple(e - 1 if e > element else e for e in subset if e != element): weight
            for subset, weight in table.weights.items()
            if (element in subset) == is_inside
        }
        return Table(weights, table.n - 1, strongly_rayleigh=table.strongly_rayleigh)

    def simplifications(self) -> Iterator[Maker]:
        return (partial(self._minor, e, is_inside) for e in range(self.instance.n) for is_inside in (False, True))


class BasesKind(Kind):
    instance: Bases

    def described(self) -> dict[str, Any]:
        return self.instance.to_json()

    @property
    def digits(self) -> float:
        return digits_of(self.instance.numbers)

    def simplifications(self) -> Iterator[Maker]:
        matrix = exact_matrix(self.instance.numbers)
        yield from (partial(Bases, matrix[:, kept], self.instance.field) for kept in without_runs(self.instance.n))
        yield from (partial(Bases, matrix[kept], self.instance.field) for kept in without_runs(len(matrix)) if kept)


class DensityKind(Kind):
    instance: Density

    def described(self) -> dict[str, Any]:
        raise InputError("a Density is a Python function, which cannot be sent to another program")

    @property
    def user_function(self) -> Any:
        return self.instance._function
