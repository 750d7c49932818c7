"""Whether a symmetric matrix of integers is positive semidefinite, proved by the cheapest route that settles it."""

from typing import Any

import numpy as np

from .base import Array
from .precision import EPSILON, double_noise
from .reading import pivoted_cholesky, unit_diagonal

PRIME = 2**31 - 1
SUSPECT_DIRECTIONS = 24
MAX_CHARPOLY_WORK = 2 * 10**10  # n⁴·bits: about a second


def is_clearly_definite(unit: Array) -> bool:
    """Whether a matrix with entries up to 1 has a Cholesky factor with a margin that rounding cannot explain."""
    try:
        np.linalg.cholesky(unit - (len(unit) + 8) ** 2 * EPSILON * np.eye(len(unit)))
    except np.linalg.LinAlgError:
        return False
    return True


def has_no_negative_eigenvalue(matrix: Any) -> bool:
    """Whether a symmetric flint matrix A is PSD, which holds just when det(xI + A) has no negative coefficient."""
    return all(coefficient >= 0 for coefficient in (-matrix).charpoly().coeffs())


def _exponents(integers: Array) -> Array:
    """For each row, a power of two near the root of its diagonal entry."""
    return np.array([int(entry).bit_length() // 2 for entry in integers.diagonal()], object)


def _unit_floats(integers: Array) -> Array | None:
    """The matrix with a unit diagonal, or None if its diagonal already shows it to be indefinite."""
    diagonal = integers.diagonal()
    if (diagonal < 0).any() or integers[diagonal == 0].any():
        return None
    exponents = _exponents(integers)
    try:
        floats = (integers / (1 << exponents[:, None] + exponents)).astype(float)
    except OverflowError:
        return None
    return unit_diagonal(floats) if abs(floats).max(initial=0) < 4 else None


def as_flint(integers: Array) -> Any:
    from flint import fmpz_mat

    return fmpz_mat(*integers.shape, integers.ravel().tolist())


def _has_definite_basis(matrix: Any, unit: Array) -> bool:
    """Whether some rows span the matrix exactly and are clearly definite among themselves."""
    from flint import nmod_mat

    factor, order = pivoted_cholesky(unit, double_noise(len(unit)))
    pivots = order[: factor.shape[1]]
    return (
        is_clearly_definite(unit[np.ix_(pivots, pivots)])
        and nmod_mat(matrix, PRIME).rank() == len(pivots)  # a quick way to "no"
        and matrix.rank() == len(pivots)
    )


def _by_congruence(matrix: Any, integers: Array, vectors: Array) -> bool | None:
    """Look at VᵀAV, formed exactly. With V near the eigenvectors, floats can tell its eigenvalues' signs."""
    exponents = _exponents(integers)
    roots = np.sqrt((integers.diagonal() / (1 << 2 * exponents)).astype(float))
    rounded = np.ldexp(vectors / roots[:, None], 60).astype(np.int64).astype(object)
    basis = as_flint(rounded << (exponents.max() - exponents)[:, None])
    product = basis.transpose() * (matrix * basis)
    size = vectors.shape[1]
    unit = _unit_floats(np.array(list(map(int, product.entries())), object).reshape(size, size))
    if unit is None or np.linalg.eigvalsh(unit)[0] < -1e-6:
        return False
    return True if size == len(integers) and is_clearly_definite(unit) else None


def is_semidefinite(integers: Array) -> bool | None:
    """Whether an array of Python integers is positive semidefinite. None where it would take too long to tell."""
    present = (integers != 0).any(axis=1)
    integers = integers[np.ix_(present, present)]
    unit = _unit_floats(integers)
    if unit is None:
        return False
    if is_clearly_definite(unit):
        return True
    n = len(unit)
    matrix = as_flint(integers)
    if _has_definite_basis(matrix, unit):
        return True
    vectors = np.linalg.eigh(unit)[1]
    for count in sorted({min(SUSPECT_DIRECTIONS, n), n}):
        answer = _by_congruence(matrix, integers, vectors[:, :count])
        if answer is not None:
            return answer
    if n**4 * int(integers.diagonal().max()).bit_length() > MAX_CHARPOLY_WORK:
        return None
    return has_no_negative_eigenvalue(matrix)
