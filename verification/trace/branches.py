"""One run of a sampler: the choices that it follows, and those that it leaves for later."""

import os
import random
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NoReturn

from ...instances import IsowalkError

_FOLDER = os.path.dirname(__file__)
MAX_CHOICES = 2000  # in one run; beyond them its mass stays unexplored
Choice = tuple[int, Any, bool]  # the option taken, what the options were, and whether it narrows a lazy number
Path = tuple[Choice, ...]


class CannotTraceError(IsowalkError):
    """The sampler uses randomness in a way that cannot be followed."""

    filename = ""  # of the line that is named
    wants_other_source = False  # it called a method that only the other kind of rng has


class Stop(BaseException):
    """Ends a run. Not an Exception, so that a sampler is less likely to catch it; if it does, the run knows."""


@cache
def is_samplers_file(name: str) -> bool:
    """Whether the code is neither the tracer's, nor numpy's, nor Python's own."""
    is_python = name.startswith(sysconfig.get_path("stdlib")) and "site-packages" not in name
    is_ours = name.startswith((_FOLDER, os.path.join(os.path.dirname(_FOLDER), "engine")))
    return not (is_python or is_ours or name.startswith("<frozen") or f"{os.sep}numpy{os.sep}" in name)


def blame(frames: Iterable[traceback.FrameSummary], reason: str) -> CannotTraceError:
    """Name the innermost line that is the sampler's."""
    frame = next((frame for frame in reversed(list(frames)) if is_samplers_file(frame.filename)), None)
    place = f"{frame.filename}, line {frame.lineno} ({(frame.line or '').strip()})" if frame else "the sampler"
    error = CannotTraceError(f"cannot trace {place}: {reason}. Use verify without tracing, which needs only the draws")
    error.filename = frame.filename if frame else ""
    return error


def _shares(weights: Sequence[Any] | int) -> list[Fraction]:
    if isinstance(weights, int):
        return [Fraction(1, weights)] * weights
    fractions = [Fraction(int(weight.numerator), int(weight.denominator)) for weight in weights]
    total = sum(fractions)
    return [fraction / total for fraction in fractions]


class Run:
    """Follows `path`, then goes on by chance, so that a loop that ends with probability 1 ends here too."""

    def __init__(self, path: Path, chance: Fraction, dice: random.Random | None) -> None:
        """Without `dice`, the run must end with the path."""
        self.path = list(path)
        self.chance = chance
        self._dice = dice
        self.others: list[tuple[Fraction, int, Choice]] = []  # each with the length of the path before it
        self.position = 0
        self.refusal: CannotTraceError | None = None
        self.is_abandoned = False
        self.variables: list[Any] = []
        self.ranked: dict[Any, list[Any]] = defaultdict(list)  # by interval, the variables in a settled order

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or blame(traceback.extract_stack(), reason)
        raise Stop

    def branch(self, weights: Sequence[Any] | int, *, is_lazy: bool = False) -> int:
        """One of the options with these rational weights, or of this many equal ones."""
        if self.refusal or self.is_abandoned:
            raise Stop
        if self.position < len(self.path):
            option, expected, _ = self.path[self.position]
            if expected != weights:
                self.refuse("a run did not repeat: the same random choices led to another request")
        elif self._dice is None:
            self.refuse("a run did not repeat: the same random choices led to one more")
        else:
            if self.position >= MAX_CHOICES:
                self.is_abandoned = True
                raise Stop
            shares = _shares(weights)
            (option,) = self._dice.choices(range(len(shares)), list(map(float, shares)))
            self.others += [
                (self.chance * share, self.position, (other, weights, is_lazy))
                for other, share in enumerate(shares)
                if share and other != option
            ]
            self.chance *= shares[option]
            self.path.append((option, weights, is_lazy))
        self.position += 1
        return option
