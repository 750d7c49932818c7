"""A limit on what preparing a sampler may cost, for a caller that has only so many seconds."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..instances import TooLargeError

_seconds = ContextVar("seconds", default=math.inf)


class TooSlowError(TooLargeError):
    """The estimate is past the caller's limit."""


@contextmanager
def prepared_within(seconds: float) -> Iterator[None]:
    token = _seconds.set(seconds)
    try:
        yield
    finally:
        _seconds.reset(token)


def require_time(nanoseconds: float) -> None:
    """Called before a step that cannot be interrupted, with a rough cost from a formula and not from a clock."""
    if nanoseconds / 1e9 > _seconds.get():
        raise TooSlowError(f"isowalk's own sampler needs about {math.ceil(nanoseconds / 1e9):,} s on this instance")
