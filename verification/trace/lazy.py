"""Random numbers that have no value until they must: a·U + b, for a uniform U that comparisons narrow down.

They are no floats or ints, so compiled code cannot read one unnoticed: it has to ask, and is refused.
Their arithmetic is flint's, since it is most of the time of a trace.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Rational
from typing import Any

import numpy as np
from flint import fmpq

from .branches import Run

MAX_VALUES = 4096  # that one number may be asked to take in turn
EPSILON = 2.0**-53
MAX_ROUNDING = 1e-13
LARGEST_FLOAT = 10**307
ZERO = fmpq(0)
ONE = fmpq(1)


def _float(number: fmpq) -> float:
    return int(number.p) / int(number.q)


@dataclass(eq=False)
class Variable:
    """Uniform on [low, high): on the reals, or on the integers."""

    run: Run
    low: fmpq
    high: fmpq
    is_whole: bool

    def __post_init__(self) -> None:
        self.width = self.high - self.low  # at the start
        self._is_ranked = False

    @property
    def _peers(self) -> list["Variable"]:
        """The uniforms on this same interval whose order is settled, in that order."""
        return self.run.ranked[self.low, self.high]

    def is_below(self, cut: fmpq) -> bool:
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

    def example(self, place: float) -> int | float:
        """A value that makes every comparison so far come out as it did: the least for `place` 0, the most for 1."""
        if self.is_whole:
            return int(min(self.low + (self.high - self.low) * _exact(place), self.high - 1).floor())
        start = _float(self.low)
        width = _float(self.high - self.low)
        if self._is_ranked:
            width /= len(self._peers)
            start += width * self._peers.index(self)
        margin = min(width / 2, 100 * MAX_ROUNDING)  # so that rounding decides no comparison
        return start + margin + (width - 2 * margin) * place


def _exact(value: Any) -> Any:
    """A finite number as a fmpq, inf and NaN as they are, and None for anything else."""
    if type(value) is int:
        return fmpq(value)
    if isinstance(value, Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, float | np.floating):
        return fmpq(*float(value).as_integer_ratio()) if math.isfinite(value) else float(value)
    return None


class Lazy:
    __slots__ = ("_error", "_offset", "_scale", "_variable")

    def __init__(self, variable: Variable, scale: fmpq = ONE, offset: fmpq = ZERO, error: float = 0.0) -> None:
        """`error` bounds what the rounding of floats would have added; it is 0 just for an integer or a bare
        uniform.
        """
        self._variable = variable
        self._scale = scale
        self._offset = offset
        self._error = error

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

    def _ends(self) -> list[fmpq]:
        return sorted(self._scale * end + self._offset for end in (self._variable.low, self._variable.high))

    def _affine(self, other: Any, form: Callable[[fmpq], tuple[Any, Any]], is_division: bool = False) -> Any:
        """self·factor + term, where `form` gives the two from the other operand."""
        if isinstance(other, np.ndarray):
            return NotImplemented
        if (
            type(other) is Lazy
            or not isinstance(number := _exact(other), fmpq)
            or isinstance(other, np.float32 | np.float16)
        ):
            self._refuse(
                f"is combined with {'another' if type(other) is Lazy else 'something that is no finite double'}"
            )
        factor, term = form(number)
        result = Lazy(self._variable, self._scale * factor, self._offset * factor + term)
        size = max(map(abs, result._ends()))
        stays_whole = self._is_integer and isinstance(other, int | np.integer) and not is_division
        if size > (2**63 if stays_whole else LARGEST_FLOAT):
            self._refuse("may overflow")
        result._error = (
            0.0 if stays_whole else self._error * abs(_float(fmpq(factor))) + 2 * EPSILON * _float(size) + 5e-324
        )
        if result._scale:
            return result
        return int(result._offset.p) if stays_whole else _float(result._offset)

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

    __radd__ = __add__
    __rmul__ = __mul__

    def _is_below(self, bound: fmpq, or_equal: bool) -> bool:
        variable = self._variable
        cut = (bound - self._offset) / self._scale
        if self._error:
            blur = _exact(self._error) / abs(self._scale)  # of the cut
            if blur > _exact(MAX_ROUNDING) * (variable.width if variable.is_whole else 1):
                self._refuse("has lost digits to rounding")
            if variable.is_whole and min(cut - cut.floor(), cut.ceil() - cut) <= blur and variable.width < 10**13:
                self._refuse("ties with a float, where rounding decides")
        if variable.is_whole:
            cut = fmpq(cut.floor() + 1 if or_equal == (self._scale > 0) else cut.ceil())
        return variable.is_below(cut) == (self._scale > 0)

    def _compare(self, other: Any, relation: Callable[[Any, Any], bool]) -> Any:
        if type(other) is Lazy:
            if self._variable.is_whole and other._is_integer:
                return self._compare(operator.index(other), relation)
            is_alike = (self._scale, self._offset) == (other._scale, other._offset)
            if not is_alike or self._error > MAX_ROUNDING * abs(_float(self._scale)):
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
        low, high = (int(end.floor()) for end in self._ends())
        if high - low > MAX_VALUES:
            self._refuse(f"is made an integer with over {MAX_VALUES:,} possible values, as for a seed")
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

    __trunc__ = __int__
    __copy__ = __deepcopy__
    __pos__ = item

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
