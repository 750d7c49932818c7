"""Positive semidefinite kernels, given as a matrix, as features or as a function."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from .base import Array, Frozen, read_only
from .errors import InputError, TooLargeError, brief
from .numbers import Numbers

LARGEST_MATRIX = 20_000


def require_dense_size(rows: int) -> None:
    if rows > LARGEST_MATRIX:
        raise TooLargeError(
            f"a kernel matrix of {rows:,} rows is past the limit of {LARGEST_MATRIX:,}: "
            "use KDPP.from_features or KDPP.from_function, which never form it"
        )


def unit_rows(features: Array) -> tuple[Array, Array]:
    """The rows scaled to length 1, and the logarithms of their squared lengths."""
    with np.errstate(all="ignore"):
        squares = np.einsum("ij,ij->i", features, features)
        if ((squares > 1e-280) & (squares < 1e280)).all():
            return features / np.sqrt(squares)[:, None], np.log(squares)
        largest = abs(features).max(axis=1, initial=0)
        shrunk = features / np.where(largest > 0, largest, 1)[:, None]
        lengths = np.maximum(np.linalg.norm(shrunk, axis=1), 1)
        return shrunk / lengths[:, None], 2 * (np.log(largest) + np.log(lengths))


def unit_diagonal(matrix: Array) -> Array:
    """The matrix scaled on both sides so that its non-zero diagonal entries are 1."""
    roots = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    with np.errstate(over="ignore"):
        return matrix / roots[:, None] / roots


class MatrixKernel(Frozen):
    """A symmetric matrix that is PSD up to rounding.

    Rounding is judged against each row's own diagonal entry where that suffices, so that rows may differ in
    scale by any factor, and against the largest entry otherwise. `pivots` are rows that span it to that
    precision, and `noise` is the squared residual below which a scaled row counts as spanned.
    """

    numbers: Numbers
    matrix: Array  # symmetric; rows that are nothing but rounding are zero
    pivots: Array
    noise: float
    n: int

    def __init__(self, values: Any, name: str) -> None:
        require_dense_size(max(getattr(values, "shape", None) or [0]))
        numbers = Numbers(values, name)
        given = numbers.floats
        if given.ndim != 2 or given.shape[0] != given.shape[1]:
            raise InputError(f"{name} must be a square matrix, not of shape {given.shape}")
        n = len(given)
        noise = 4 * (n + 4 if numbers.precision < 1e-10 else 2 + n**0.5) * numbers.precision
        matrix = _symmetric(given, name, noise)
        pivots = _spanning_rows(unit_diagonal(matrix), noise) if _has_clean_diagonal(matrix) else None
        if pivots is None:
            matrix, pivots = _without_rounding(matrix, name, noise)
        self._set(numbers=numbers, pivots=pivots, noise=noise, n=n)
        self.__dict__["matrix"] = matrix if matrix is given else read_only(matrix)

    @property
    def rank(self) -> int:
        return len(self.pivots)

    @cached_property
    def is_clearly_definite(self) -> bool:
        """Whether a Cholesky factorisation succeeds with a margin that rounding cannot explain."""
        if self.rank < self.n or not np.allclose(self.matrix, self.numbers.floats, rtol=1e-9, atol=0):
            return False
        try:
            np.linalg.cholesky(unit_diagonal(self.matrix) - 4 * self.n * self.noise * np.eye(self.n))
        except np.linalg.LinAlgError:
            return False
        return bool(self.matrix.diagonal().min(initial=1) > 1e-300)

    def identity(self) -> Iterable[bytes]:
        yield b"matrix"
        yield from self.numbers.identity()


def _symmetric(matrix: Array, name: str, noise: float) -> Array:
    if np.array_equal(matrix, matrix.T):
        return matrix
    gap = abs(matrix / 2 - matrix.T / 2)
    roots = np.sqrt(abs(matrix.diagonal()))
    # An inverse is symmetric only to its condition number, hence more room than a product would need.
    excess = gap - np.maximum(max(noise, 1e-11) * np.outer(roots, roots), noise * abs(matrix).max() / 4)
    if excess.max() > 0:
        i, j = np.unravel_index(np.argmax(excess), gap.shape)
        raise InputError(
            f"{name} is not symmetric: {name}[{i}, {j}] is {matrix[i, j]} but {name}[{j}, {i}] is {matrix[j, i]}"
        )
    return matrix / 2 + matrix.T / 2


def _has_clean_diagonal(matrix: Array) -> bool:
    return not matrix[matrix.diagonal() <= 0].any()


def _spanning_rows(scaled: Array, noise: float) -> Array | None:
    """The pivots of a Cholesky factorisation, or None if more than rounding is left over."""
    from scipy.linalg.lapack import dpstrf

    if not scaled.any():
        return np.arange(0)
    if not abs(scaled).max() < 2:
        return None
    factor, order, rank, _ = dpstrf(scaled.T, tol=noise, lower=True)
    rest, tail = order[rank:] - 1, factor[rank:, :rank]
    left_over = abs(scaled[np.ix_(rest, rest)] - tail @ tail.T).max(initial=0)
    return (order[:rank] - 1).astype(np.int64) if left_over <= 16 * noise else None


def _without_rounding(matrix: Array, name: str, noise: float) -> tuple[Array, Array]:
    """Refuse a matrix with a real negative eigenvalue; else drop what is rounding beside its largest entry."""
    from scipy.linalg.lapack import dpstrf

    largest = abs(matrix).max()
    eigenvalues = np.linalg.eigvalsh(matrix / largest)
    if eigenvalues[0] < -16 * noise * eigenvalues[-1]:
        raise InputError(
            f"{name} is not positive semidefinite: it has the negative eigenvalue {eigenvalues[0] * largest:.6g} "
            f"(the largest is {eigenvalues[-1] * largest:.6g})"
        )
    floor = max(noise, -16 * eigenvalues[0])
    factor, order, rank, _ = dpstrf(matrix / largest, tol=floor, lower=True)
    rows = np.tril(factor)[np.argsort(order), :rank] * np.sqrt(largest)
    rows[matrix.diagonal() <= floor * largest] = 0
    return rows @ rows.T, (order[:rank] - 1).astype(np.int64)


class FeatureKernel(Frozen):
    """L = X Xᵀ, which is PSD whatever X is."""

    numbers: Numbers
    noise: float
    n: int

    def __init__(self, values: Any) -> None:
        numbers = Numbers(values, "X")
        if numbers.floats.ndim != 2:
            raise InputError(f"X must be a matrix with one row an element, not of shape {numbers.floats.shape}")
        self._set(
            numbers=numbers,
            n=len(numbers.floats),
            noise=4 * (numbers.floats.shape[1] + 4) * np.finfo(float).eps,
        )

    @property
    def features(self) -> Array:
        return self.numbers.floats

    @cached_property
    def matrix(self) -> Array:
        require_dense_size(self.n)
        return read_only(self.features @ self.features.T)

    def rank_up_to(self, k: int) -> int:
        """The numerical rank, or k if it is at least that."""
        for rows in (self.features[: 2 * k], self.features):  # the first few rows usually settle it
            if rows.size and (rank := int(np.linalg.matrix_rank(unit_rows(rows)[0]))) >= k:
                return k
        return rank if self.features.size else 0

    def identity(self) -> Iterable[bytes]:
        yield b"features"
        yield from self.numbers.identity()


class FunctionKernel(Frozen):
    """L[i, j] = function(points[i], points[j]), asked for a block at a time."""

    function: Callable[[Array, Array], Any]
    points: Array
    n: int

    def __init__(self, function: Callable[[Array, Array], Any], points: Any) -> None:
        if not callable(function):
            raise InputError(f"kernel={brief(function)} must be a function of two arrays of points")
        points = np.array(points)
        if points.ndim == 0:
            raise InputError(f"points={brief(points)} must be an array with one point an element")
        self._set(function=function, points=points, n=len(points))

    def block(self, rows: Array | slice, columns: Array | slice) -> Array:
        first, second = self.points[rows], self.points[columns]
        block = np.asarray(self.function(first, second))
        if block.shape != (len(first), len(second)) or block.dtype.kind not in "biuf":
            raise InputError(
                f"kernel(A, B) must return a real {len(first)}×{len(second)} array for {len(first)} and "
                f"{len(second)} points, not one of shape {block.shape} and type {block.dtype}"
            )
        if not np.isfinite(block).all():
            raise InputError(f"kernel(A, B) returned {block[~np.isfinite(block)][0]}: entries must be finite")
        return block

    def checked_block(self, rows: Array | slice) -> MatrixKernel:
        return MatrixKernel(self.block(rows, rows), "kernel(A, A)")

    @cached_property
    def formed(self) -> MatrixKernel:
        require_dense_size(self.n)
        return self.checked_block(slice(None))

    @property
    def matrix(self) -> Array:
        return self.formed.matrix

    def identity(self) -> Iterable[bytes]:
        # A function has no value to hash, so a spread of its entries stands in.
        spread = np.unique(np.linspace(0, self.n - 1, min(self.n, 64)).astype(int))
        yield self.block(spread, spread).tobytes()
        yield repr(self.points.tolist()).encode() if self.points.dtype.hasobject else self.points.tobytes()


Kernel = MatrixKernel | FeatureKernel | FunctionKernel
