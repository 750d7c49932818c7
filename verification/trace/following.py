"""Following a sampler's lines of Python, in the thread that runs them."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ..engine.watchdog import Watchdog

Follower = Callable[[FrameType, str, Any], Any]  # as for `sys.settrace`


@contextmanager
def followed_by(follower: Follower | None) -> Iterator[None]:
    if follower is None:
        yield
        return
    earlier = sys.gettrace()
    sys.settrace(follower)
    try:
        yield
    finally:
        sys.settrace(earlier)


def in_samplers_thread(job: Callable[[], Any]) -> Any:
    """Away from the main thread, a watchdog hands its jobs to another one."""
    return Watchdog(math.inf).supervise(job)
