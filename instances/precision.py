"""The precision that a matrix's numbers really have, read from their values and never from their dtype."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from .base import Array

EPSILON = float(np.finfo(float).eps)
ENTRIES_READ = 2000
SHORT_BITS = 20
COARSEST_ERROR = 1.5e-3  # numbers with under three digits were typed, not rounded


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


def are_short(values: Array) -> bool:
    """Whether these are whole numbers or have so few bits that no rounding to a float can have made them."""
    if abs(values).max(initial=0) < 2**53 and not (values % 1).any():
        return True
    return not (np.frexp(values)[0] * 2**SHORT_BITS % 1).any()


def _fit(values: Array, dtype: type) -> bool:
    with np.errstate(over="ignore"):
        return bool((values.astype(dtype) == values).all())


def _decimal_precision(decimals: list[Decimal], drift: float) -> Precision:
    """A fixed number of decimals, or of significant digits, whichever leaves the largest entry less sure."""
    digits = max(len(number.as_tuple().digits) for number in decimals)
    last_place = min(int(number.as_tuple().exponent) for number in decimals)
    largest = max(decimals)
    first_place = largest.next_minus().adjusted()  # 1.000 is no coarser than 0.999
    if last_place > first_place - digits:
        error = float(Decimal(5).scaleb(last_place - 1) / largest)
        return Precision(f"the nearest 1e{last_place}", error, True, drift, drift)
    return Precision(f"{digits} digits", 5 * 10.0**-digits, False, drift, drift)


def _are_printed_singles(values: Array, decimals: list[Decimal]) -> bool:
    """Whether each is a float32 to its last digit, and the digits are enough to tell."""
    if max(len(number.as_tuple().digits) for number in decimals) < 7:
        return False
    last_units = np.array([10.0 ** int(number.as_tuple().exponent) for number in decimals])
    with np.errstate(over="ignore"):
        return bool((abs(values.astype(np.float32) - values) <= 0.51 * last_units + EPSILON * values).all())


def precision_of(matrix: Array) -> Precision:
    """The coarsest format that holds every entry. Whole numbers that a format holds exactly were not rounded by it."""
    values = abs(matrix[matrix != 0])
    if not values.size:
        return WHOLE
    largest = values.max()
    are_whole = not (values % 1).any()
    are_singles = _fit(values, np.float32)
    # A stride that shares no factor with the number of columns reaches all of them.
    spread = np.append(values[np.arange(min(values.size, ENTRIES_READ)) * 2654435761 % values.size], largest)
    shortest = spread.astype(np.float32) if are_singles else spread
    decimals = [Decimal(str(value)).normalize() for value in shortest]

    binary = WHOLE if are_whole and largest < 2**53 else DOUBLE
    if (are_singles or _are_printed_singles(spread, decimals)) and not (are_whole and largest < 2**24):
        binary = SINGLE
    if _fit(values, np.float16) and not (are_whole and largest < 2**11):
        binary = HALF
    decimal = _decimal_precision(decimals, max(binary.drift, DOUBLE.drift))
    is_exact = are_whole and largest < 2**53 and (largest < 1e6 or bool((values % 10).any()))
    is_rounded_in_decimal = not is_exact and 10 * EPSILON < decimal.error <= COARSEST_ERROR
    return decimal if is_rounded_in_decimal and decimal.error > binary.error else binary
