"""Random numbers that have no value until they must: a·U + b, for a uniform U that comparisons narrow down.

They are no floats or ints, so compiled code cannot read one unnoticed: it has to ask, and is refused.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from .branches import Run

MOST_VALUES = 4096  # that one number may be asked to take in turn
EPSILON, MOST_ROUNDING = 2.0**-53, 1e-13


@dataclass(eq=False)
class Variable:
    """Uniform on [low, high): on the reals, or on the integers."""

    run: Run
    low: Fraction
    high: Fraction
    is_whole: bool

    def __post_init__(self) -> None:
        self.width = self.high - self.low  # at the start
        self._is_ranked = False

    @property
    def _peers(self) -> list["Variable"]:
        """The uniforms on this same interval whose order is settled, in that order."""
        return self.run.ranked[self.low, self.high]

    def is_below(self, cut: Fraction) -> bool:
        if self.low < cut < self.high:
            if self._is_ranked:
                self.run.refuse("a uniform float is compared with other uniforms and then with a number")
            if self.run.branch((cut - self.low, self.high - cut), is_lazy=True):
                self.low = cut
            else:
                self.high = cut
        return cut >= self.high

    def precedes(self, other: "Variable") -> bool:
        """Each is cut at the other's ends. If they then share an interval, every order there is equally likely."""
        for first, second in ((self, other), (other, self)):
            first.is_below(second.low)
            first.is_below(second.high)
        if self.low != other.low:
            return self.low < other.low
        for each in (self, other):
            if not each._is_ranked:
                each._peers.insert(self.run.branch(len(each._peers) + 1, is_lazy=True), each)
                each._is_ranked = True
        return self._peers.index(self) < self._peers.index(other)

    def example(self) -> int | float:
        """A value that makes every comparison so far come out as it did."""
        share = Fraction(6180339887, 10**10)
        share = (self._peers.index(self) + share) / len(self._peers) if self._is_ranked else share
        inside = self.low + (self.high - self.low) * share
        return math.floor(inside) if self.is_whole else float(inside)


def _exact(value: Any) -> Fraction | float | None:
    """A finite number as a Fraction, inf and NaN as they are, and None for anything else."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, float | np.floating):
        return Fraction(float(value)) if math.isfinite(value) else float(value)
    return None


class Lazy:
    __slots__ = ("_error", "_offset", "_scale", "_variable")

    def __init__(
        self, variable: Variable, scale: Fraction = Fraction(1), offset: Fraction = Fraction(0), error: float = 0.0
    ) -> None:
        """`error` bounds what the rounding of floats would have added; it is 0 just for an integer or a bare
        uniform.
        """
        self._variable, self._scale, self._offset, self._error = variable, scale, offset, error

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` sends the sampler down the path that a real number would take."""
        return int if self._is_integer else float

    @property
    def _is_integer(self) -> bool:
        return self._variable.is_whole and not self._error

    def _refuse(self, use: str) -> Any:
        self._variable.run.refuse(
            f"a random number {use}; only scaling, shifting, comparing and rounding down can be followed"
        )

    def _ends(self) -> list[Fraction]:
        return sorted(self._scale * end + self._offset for end in (self._variable.low, self._variable.high))

    def _affine(self, other: Any, form: Callable[[Fraction], tuple[Any, Any]], is_division: bool = False) -> Any:
        """self·factor + term, where `form` gives the two from the other operand."""
        if isinstance(other, np.ndarray):
            return NotImplemented
        if (
            type(other) is Lazy
            or not isinstance(number := _exact(other), Fraction)
            or isinstance(other, np.float32 | np.float16)
        ):
            self._refuse(
                f"is combined with {'another' if type(other) is Lazy else 'something that is no finite double'}"
            )
        factor, term = form(number)  # type: ignore[arg-type]
        result = Lazy(self._variable, self._scale * factor, self._offset * factor + term)
        size = max(map(abs, result._ends()))
        stays_whole = self._is_integer and isinstance(other, int | np.integer) and not is_division
        if size > (2**63 if stays_whole else 1e307):
            self._refuse("may overflow")
        result._error = 0.0 if stays_whole else self._error * abs(float(factor)) + 2 * EPSILON * float(size) + 5e-324
        return result if result._scale else (int if stays_whole else float)(result._offset)

    def __add__(self, other: Any) -> Any:
        return self._affine(other, lambda x: (1, x))

    def __sub__(self, other: Any) -> Any:
        return self._affine(other, lambda x: (1, -x))

    def __rsub__(self, other: Any) -> Any:
        return self._affine(other, lambda x: (-1, x))

    def __mul__(self, other: Any) -> Any:
        return self._affine(other, lambda x: (x, 0))

    def __truediv__(self, other: Any) -> Any:
        return self._affine(other, lambda x: (1 / x, 0), is_division=True)

    def __neg__(self) -> Any:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__

    def _is_below(self, bound: Fraction, or_equal: bool) -> bool:
        variable, cut = self._variable, (bound - self._offset) / self._scale
        if self._error and (
            self._error / abs(self._scale) > MOST_ROUNDING * (variable.width if variable.is_whole else 1)
        ):
            self._refuse("has lost digits to rounding")
        if variable.is_whole:
            if self._error and abs(cut - round(cut)) <= self._error / abs(self._scale) and variable.width < 10**13:
                self._refuse("ties with a float, where rounding decides")
            cut = Fraction(math.floor(cut) + 1 if or_equal == (self._scale > 0) else math.ceil(cut))
        return variable.is_below(cut) == (self._scale > 0)

    def _compare(self, other: Any, relation: Callable[[Any, Any], bool]) -> Any:
        if type(other) is Lazy:
            if self._variable.is_whole and other._is_integer:
                return self._compare(operator.index(other), relation)
            if (self._scale, self._offset) != (other._scale, other._offset) or self._error > MOST_ROUNDING * abs(
                self._scale
            ):
                self._refuse("is compared with another that is scaled or shifted differently")
            if self._variable is other._variable:
                return relation(0, 0)
            if self._variable.is_whole or other._variable.is_whole:
                self._refuse("is compared with another, and one of them is a scaled integer")
            is_less = self._variable.precedes(other._variable) == (self._scale > 0)
            return relation(0, 1) if is_less else relation(1, 0)
        if isinstance(other, np.ndarray):
            return NotImplemented
        if (bound := _exact(other)) is None:
            return (
                NotImplemented
                if other is None or isinstance(other, str | tuple | list)
                else self._refuse(f"is compared with a {type(other).__name__}")
            )
        if isinstance(bound, float):
            return relation(0, bound)
        if isinstance(other, np.float32 | np.float16):
            self._refuse("is compared in single precision")
        if relation in (operator.eq, operator.ne):
            is_equal = self._variable.is_whole and not self._is_below(bound, False) and self._is_below(bound, True)
            return is_equal == (relation is operator.eq)
        return self._is_below(bound, relation in (operator.le, operator.gt)) == (relation in (operator.lt, operator.le))

    def __floor__(self) -> int:
        low, high = map(math.floor, self._ends())
        if high - low > MOST_VALUES:
            self._refuse(f"is made an integer with over {MOST_VALUES:,} possible values, as for a seed")
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (low, middle - 1) if self._compare(middle, operator.lt) else (middle, high)
        return low

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __int__(self) -> int:
        return self.__ceil__() if self._compare(0, operator.lt) else self.__floor__()

    def __index__(self) -> int:
        return self.__floor__() if self._is_integer else self._refuse("is used as an index")

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __hash__(self) -> int:
        return hash(self.__floor__()) if self._is_integer else self._refuse("is hashed")

    def __deepcopy__(self, memo: Any = None) -> "Lazy":
        return self

    def item(self) -> "Lazy":
        return self

    __trunc__, __copy__, __pos__ = __int__, __deepcopy__, item

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # numpy and others probe for protocols
            raise AttributeError(name)
        return self._refuse(f"is asked for .{name}")


def _comparison(relation: Callable[[Any, Any], bool]) -> Callable[[Lazy, Any], Any]:
    return lambda self, other: self._compare(other, relation)


def _by_value(name: str) -> Callable[..., Any]:
    """An integer with few enough values takes each in turn; for a float there is no way."""

    def method(self: Lazy, *arguments: Any) -> Any:
        if not self._is_integer:
            self._refuse("escapes as a float" if name == "float" else f"goes through {name}")
        return getattr(operator.index(self), f"__{name}__")(*arguments)

    return method


for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Lazy, f"__{_name}__", _comparison(getattr(operator, _name)))
_ARITHMETIC = "pow mod floordiv divmod and or xor lshift rshift"
_CONVERSIONS = "float repr str format round abs invert reduce_ex rtruediv"
for _name in (*_CONVERSIONS.split(), *_ARITHMETIC.split(), *(f"r{name}" for name in _ARITHMETIC.split())):
    setattr(Lazy, f"__{_name}__", _by_value(_name))
