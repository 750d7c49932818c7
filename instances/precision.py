"""The precision that a matrix's numbers really have, read from their values and never from their dtype."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from statistics import fmean

import numpy as np

from .base import Array

EPSILON = float(np.finfo(float).eps)
ENTRIES_READ = 2000
SHORT_BITS = 20
MIN_TELLING = 3
MAX_FORMAT_ERROR = 1.5e-3  # numbers with under three digits were typed, not rounded


@dataclass(frozen=True)
class Precision:
    """How far an entry may be off: as a share of itself or, if `is_fixed`, of the largest entry."""

    name: str
    error: float  # from storing it
    is_fixed: bool = False
    drift: float = 0.0  # from the arithmetic that made it, at the most
    cancellation: float = 0.0  # the same where that arithmetic subtracts, as a share of the largest entry

    def typical_norm(self, unit: Array) -> float:
        """The usual spectral norm of the errors in a matrix with entries up to 1: twice that of its worst row."""
        if self.is_fixed:
            return 1.2 * self.error * math.sqrt(len(unit))
        return self.error * math.sqrt(np.einsum("ij,ij->i", unit, unit).max(initial=0))

    def largest_norm(self, n: int, *, is_absolute: bool) -> float:
        """The most that the errors can move an eigenvalue of an n×n matrix with entries up to 1."""
        # Only if every entry were a tie could storing alone reach n times the error.
        stored = self.error * min(0.95 * n, 10 * math.sqrt(n))
        computed = math.sqrt(n) * (self.cancellation if is_absolute else self.drift)
        return max(stored + computed, 16 * double_noise(n))


WHOLE = Precision("whole numbers", EPSILON / 2)
# Doubles are often made from a float32 matrix, as when similarities are multiplied by qualities.
DOUBLE = Precision("double precision", EPSILON / 2, drift=2e-7, cancellation=1e-8)
SINGLE = Precision("single precision", 2.0**-24, drift=1e-4, cancellation=1e-4)
HALF = Precision("half precision", 2.0**-11, drift=2.0**-11, cancellation=2.0**-11)


def double_noise(n: int) -> float:
    """How far arithmetic in doubles can move an eigenvalue of an n×n matrix with entries up to 1."""
    return 4 * (n + 4) * EPSILON


def _fit_in_bits(values: Array, bits: int) -> Array:
    return np.frexp(values)[0] * 2**bits % 1 == 0


def are_short(values: Array) -> bool:
    """Whether these have so few bits, or are such whole numbers, that no rounding to a float can have made them."""
    if _fit_in_bits(values, SHORT_BITS).all():
        return True
    return not (values % 1).any() and _format_of(abs(values[values != 0])) is WHOLE


def _fit(values: Array, dtype: type) -> bool:
    with np.errstate(over="ignore"):
        return bool((values.astype(dtype) == values).all())


def _mostly(flags: Iterable[bool]) -> bool:
    """Rounded numbers use up the digits that they have, and typed ones seldom do."""
    return fmean(flags) >= 0.5


def _decimal_precision(decimals: list[Decimal], drift: float) -> Precision | None:
    """A fixed number of decimals, or of significant digits, whichever leaves the largest entry less sure."""
    forms = [number.as_tuple() for number in set(decimals)]
    digits = max(len(form.digits) for form in forms)
    last_place = min(int(form.exponent) for form in forms)
    largest = max(decimals)
    first_place = largest.next_minus().adjusted()  # 1.000 is no coarser than 0.999
    if last_place > first_place - digits:
        error = float(Decimal(5).scaleb(last_place - 1) / largest)
        precision = Precision(f"the nearest 1e{last_place}", error, True, drift, drift)
        return precision if _mostly(int(form.exponent) <= last_place + 1 for form in forms) else None
    precision = Precision(f"{digits} digits", 5 * 10.0**-digits, False, drift, drift)
    return precision if _mostly(len(form.digits) >= digits - 1 for form in forms) else None


def _are_printed_singles(values: Array, decimals: list[Decimal]) -> bool:
    """Whether each is a float32 to its last digit, and the digits are enough to tell."""
    if max(len(number.as_tuple().digits) for number in decimals) < 7:
        return False
    last_units = np.array([10.0 ** int(number.as_tuple().exponent) for number in decimals])
    with np.errstate(over="ignore"):
        return bool((abs(values.astype(np.float32) - values) <= 0.51 * last_units + EPSILON * values).all())


def _some(count: int) -> Array:
    """Places from all over a flattened matrix: the stride shares no factor with its number of columns."""
    return np.arange(min(count, ENTRIES_READ)) * 2654435761 % max(count, 1)


def _format_of(values: Array) -> Precision:
    """The coarsest format of these positive values. A format that holds whole numbers exactly did not round them."""
    if not values.size:
        return WHOLE
    largest = values.max()
    are_whole = not (values % 1).any()
    are_singles = _fit(values, np.float32)
    spread = np.append(values[_some(values.size)], largest)
    shortest = spread.astype(np.float32) if are_singles else spread
    decimals = [Decimal(str(value)).normalize() for value in shortest]

    binary = WHOLE if are_whole and largest < 2**53 else DOUBLE
    fill_singles = are_singles and not _fit_in_bits(spread, SHORT_BITS).all()
    if (fill_singles or _are_printed_singles(spread, decimals)) and not (are_whole and largest < 2**24):
        binary = SINGLE
    fill_halves = _fit(values, np.float16) and _mostly(~_fit_in_bits(np.unique(spread), 7))
    if fill_halves and not (are_whole and largest < 2**11):
        binary = HALF
    if are_whole and largest < 2**53 and (largest < 1e6 or (values % 10).any()):
        return binary
    decimal = _decimal_precision(decimals, max(binary.drift, DOUBLE.drift))
    return decimal if decimal and max(binary.error, 10 * EPSILON) < decimal.error <= MAX_FORMAT_ERROR else binary


def _format_beneath(matrix: Array) -> Precision | None:
    """The format of a coarser matrix to which doubles have added a jitter, or that they have scaled row by row."""
    rows, columns = np.divmod(_some(matrix.size), len(matrix))
    roots = np.sqrt(abs(matrix.diagonal()))
    is_telling = (rows != columns) & (matrix[rows, columns] != 0) & (roots[rows] > 0) & (roots[columns] > 0)
    entries = matrix[rows, columns][is_telling]
    if len(np.unique(entries)) < MIN_TELLING:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        for values in (entries, entries / roots[rows[is_telling]] / roots[columns[is_telling]]):
            singles = values.astype(np.float32).astype(float)
            if np.allclose(singles, values, rtol=8 * EPSILON, atol=0) and not _fit_in_bits(singles, SHORT_BITS).all():
                return SINGLE
            places = next((p for p in range(9) if np.allclose(values.round(p), values, rtol=8 * EPSILON, atol=0)), 0)
            if places >= 4 and abs(values).max() <= 1:
                return replace(DOUBLE, name=f"{places} decimals, rescaled", error=0.5 * 10.0**-places)
    return None


def precision_of(matrix: Array) -> Precision:
    """The coarsest format that the entries of this square matrix show."""
    precision = _format_of(abs(matrix[matrix != 0]))
    return (_format_beneath(matrix) if precision is DOUBLE else None) or precision
