"""A kernel as an exactly positive semidefinite matrix of rationals."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_mat, fmpz_mat

from ..instances.kernels import FeatureKernel, FunctionKernel, Kernel, MatrixKernel
from .rationals import as_integers, identity, is_semidefinite, require_affordable, submatrix

MOST_ENTRIES = 600_000


@dataclass(frozen=True)
class ExactKernel:
    """unit · left · rightᵀ, for integer matrices with a row an element; `right` is None for the identity."""

    left: fmpz_mat
    right: fmpz_mat | None
    unit: fmpq
    notes: tuple[str, ...] = ()

    @cached_property
    def integers(self) -> fmpz_mat:
        return self.left if self.right is None else self.left * self.right.transpose()

    @cached_property
    def rows(self) -> list[list[Any]]:
        return list(self.integers.tolist())

    @property
    def matrix(self) -> fmpq_mat:
        return fmpq_mat(self.integers) * self.unit

    @cached_property
    def bits(self) -> int:
        parts = [self.left] if self.right is None else [self.left, self.right]
        return sum(max((entry.bit_length() for entry in part.entries()), default=0) for part in parts)


def _integer_matrix(kernel: MatrixKernel | FeatureKernel) -> tuple[fmpz_mat, fmpq]:
    rows, columns = kernel.numbers.floats.shape
    require_affordable(rows * columns * (120 * 10**9 // MOST_ENTRIES), f"a {rows:,}×{columns:,} matrix")
    integers, unit = as_integers(kernel.numbers.exact)
    return fmpz_mat(rows, columns, integers), unit


def _largest_change(before: ExactKernel, after: ExactKernel) -> str:
    numerators, denominator = (before.matrix - after.matrix).numer_denom()
    largest = max(map(abs, numerators.entries()))
    return f"no entry moved by more than {Decimal(int(largest)) / int(denominator) * Decimal('1.05'):.1e}"


def _spanned(given: ExactKernel, pivots: list[int], as_projection: bool) -> ExactKernel:
    """The PSD matrix that agrees with the given one on the pivots' rows, or the projection onto those."""
    columns = submatrix(given.rows, range(len(given.rows)), pivots)
    core = columns.transpose() * columns if as_projection else submatrix(given.rows, pivots, pivots)
    if not is_semidefinite(core) or not core.det():  # the last pivot was rounding as well
        return _spanned(given, pivots[:-1], as_projection)
    solved, denominator = core.solve(columns.transpose()).numer_denom() if pivots else (columns.transpose(), 1)
    return ExactKernel(columns, solved.transpose(), (fmpq(1) if as_projection else given.unit) / denominator)


def exact_kernel(kernel: Kernel, *, is_marginal: bool = False) -> ExactKernel:
    """The kernel's own values if they are PSD (and below I, if marginal); else the nearby matrix that they round."""
    if isinstance(kernel, FunctionKernel):
        require_affordable(kernel.n**2 * (120 * 10**9 // MOST_ENTRIES), f"a kernel on {kernel.n:,} points")
        kernel = kernel.formed
    integers, unit = _integer_matrix(kernel)
    if isinstance(kernel, FeatureKernel):
        features = ExactKernel(integers, integers, unit * unit)
        return features if integers.ncols() < kernel.n else ExactKernel(features.integers, None, unit * unit)
    notes: tuple[str, ...] = ()
    if integers != integers.transpose():
        integers, unit = integers + integers.transpose(), unit / 2
        notes = ("the kernel is symmetric only up to rounding, so it was averaged with its transpose",)
    result = given = ExactKernel(integers, None, unit, notes)
    done = ""
    if is_marginal or not kernel.is_clearly_definite:
        require_affordable(kernel.n**4 * (given.bits + 10) // 40, f"a singular or marginal kernel of {kernel.n:,} rows")
    if not kernel.is_clearly_definite and not is_semidefinite(integers):
        result = _spanned(given, kernel.pivots.tolist(), as_projection=False)
        done = (
            "the kernel is positive semidefinite only up to rounding, so it was replaced by the "
            f"rank-{result.left.ncols()} PSD matrix that it rounds"
        )
    if is_marginal and (done or not is_semidefinite(fmpq_mat(identity(kernel.n)) - result.matrix)):
        slack = fmpq(*(32 * Fraction(kernel.noise)).as_integer_ratio())
        trace = sum((integers[i, i] for i in range(kernel.n)), 0) * unit
        if abs(trace - kernel.rank) <= slack:
            result = _spanned(given, kernel.pivots.tolist(), as_projection=True)
            done = (
                "the kernel is a projection only up to rounding, so it was replaced by an exact one of rank "
                f"{kernel.rank}"
            )
        elif not is_semidefinite(fmpq_mat(identity(kernel.n)) - result.matrix):
            result = ExactKernel(result.left, result.right, result.unit * (1 - 2 * slack))
            done = "the kernel's eigenvalues lie from 0 to 1 only up to rounding, so they were moved inside"
    if not done:
        return given
    return ExactKernel(result.left, result.right, result.unit, (*notes, f"{done}; {_largest_change(given, result)}"))
