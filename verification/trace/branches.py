"""One run of a sampler: the choices that it follows, and those that it leaves for later."""

import os
import random
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NoReturn

from ...instances import IsowalkError

MOST_CHOICES = 2000  # in one run; beyond them its mass stays unexplored
Choice = tuple[int, Any, bool]  # the option taken, what the options were, and whether it narrows a lazy number
Path = tuple[Choice, ...]


class CannotTraceError(IsowalkError):
    """The sampler uses randomness in a way that cannot be followed."""


class Stop(BaseException):
    """Ends a run. Not an Exception, so that a sampler is less likely to catch it; if it does, the run knows."""


def blame(frames: Iterable[traceback.FrameSummary], reason: str) -> CannotTraceError:
    """Name the innermost line that is neither ours nor numpy's nor Python's own."""
    ours, library = os.path.dirname(__file__), sysconfig.get_path("stdlib")

    def is_theirs(name: str) -> bool:
        is_python = name.startswith(library) and "site-packages" not in name
        return not (is_python or name.startswith(ours) or f"{os.sep}numpy{os.sep}" in name)

    frame = next((frame for frame in reversed(list(frames)) if is_theirs(frame.filename)), None)
    place = f"{frame.filename}, line {frame.lineno} ({(frame.line or '').strip()})" if frame else "the sampler"
    return CannotTraceError(f"cannot trace {place}: {reason}. Use verify without tracing, which needs only the draws")


class Run:
    """Follows `path`, then goes on by chance, so that a loop that ends with probability 1 ends here too."""

    def __init__(self, path: Path, chance: Fraction, dice: random.Random | None) -> None:
        """Without `dice`, the run must end with the path."""
        self.path, self.chance, self._dice = list(path), chance, dice
        self.others: list[tuple[Fraction, int, Choice]] = []  # each with the length of the path before it
        self.position = 0
        self.refusal: CannotTraceError | None = None
        self.is_abandoned = False
        self.variables: list[Any] = []
        self.ranked: dict[Any, list[Any]] = defaultdict(list)  # by interval, the variables in a settled order

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or blame(traceback.extract_stack(), reason)
        raise Stop

    def branch(self, weights: Sequence[Fraction] | int, *, is_lazy: bool = False) -> int:
        """One of these weighted options, or of this many equal ones."""
        if self.refusal or self.is_abandoned:
            raise Stop
        if self.position < len(self.path):
            option, expected, _ = self.path[self.position]
            if expected != weights:
                self.refuse("a run did not repeat: the same random choices led to another request")
        elif self._dice is None:
            self.refuse("a run did not repeat: the same random choices led to one more")
        else:
            if self.position >= MOST_CHOICES:
                self.is_abandoned = True
                raise Stop
            total = weights if isinstance(weights, int) else sum(weights)
            shares = (
                [Fraction(1, weights)] * weights if isinstance(weights, int) else [weight / total for weight in weights]
            )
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
