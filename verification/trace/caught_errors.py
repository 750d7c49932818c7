"""Noticing the exceptions that a sampler catches, since a handler may run for a lazy number and for no real one."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from .branches import is_samplers_file


class Site(NamedTuple):
    filename: str
    line: int
    error: str


@contextmanager
def errors_met() -> Iterator[Counter[Site]]:
    """Counts the exceptions that pass through the sampler's own lines, caught or not."""
    sites: Counter[Site] = Counter()

    def on_event(frame: FrameType, event: str, details: Any) -> Any:
        if event == "exception" and issubclass(details[0], Exception) and details[0] is not StopIteration:
            sites[Site(frame.f_code.co_filename, frame.f_lineno, details[0].__name__)] += 1
        return on_event

    def on_call(frame: FrameType, event: str, details: Any) -> Any:
        if not is_samplers_file(frame.f_code.co_filename):
            return None
        frame.f_trace_lines = False
        return on_event

    earlier = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield sites
    finally:
        sys.settrace(earlier)
