"""Noticing the exceptions that a sampler catches, since a handler may run for a lazy number and for no real one."""

from collections import Counter
from types import FrameType
from typing import Any, NamedTuple

from .branches import is_samplers_file


class Site(NamedTuple):
    filename: str
    line: int
    error: str


class ErrorCount:
    """A follower that counts the exceptions that pass through the sampler's own lines, caught or not."""

    def __init__(self) -> None:
        self.sites: Counter[Site] = Counter()

    def follow(self, frame: FrameType, event: str, details: Any) -> Any:
        if not is_samplers_file(frame.f_code.co_filename):
            return None
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, details: Any) -> Any:
        if event == "exception" and issubclass(details[0], Exception) and details[0] is not StopIteration:
            self.sites[Site(frame.f_code.co_filename, frame.f_lineno, details[0].__name__)] += 1
        return self._on_event
