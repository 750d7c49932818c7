"""Instances larger than the user asked for. A sampler that is too slow or too hungry for them is not at fault."""

import math
import re
from dataclasses import dataclass

from ...instances import Instance
from ..engine.crashes import was_killed
from ..engine.subjects import Reply

SECONDS_SHARE = 0.3  # of the run's, for the sampler's calls on these instances
UNCAPPED_SECONDS = 20.0  # the same, in a run with no time cap
MAX_CALL_SECONDS = 6.0  # beyond what the call is expected to take
MAX_FIRST_CALL_SECONDS = 4.0  # as foreseen from the rungs below
MAX_GROWTH = 20.0  # of the time from one rung to the next. The ladders keep even listing every set within about this
# Other programs, and libraries such as torch, say only in words that they ran out of memory or stack.
OUT_OF_ROOM = re.compile(
    r"out ?of ?memory|allocate memory|resource_exhausted"
    r"|bad_alloc|allocat\w+ (of \d+ bytes )?fail|stack (size|overflow)",
    re.IGNORECASE,
)


@dataclass
class Climb:
    """With the defaults, no instance is too large to have been asked for."""

    asked_size: float = math.inf
    seconds_left: float = math.inf
    ceiling: float = math.inf  # instances of this size and up are given no more draws
    reason: str = ""
    is_stinted: bool = False

    @classmethod
    def above(cls, asked_size: int, run_seconds: float) -> "Climb":
        return cls(asked_size, UNCAPPED_SECONDS if run_seconds == math.inf else SECONDS_SHARE * run_seconds)

    def holds(self, instance: Instance) -> bool:
        return instance.n > self.asked_size

    def end_at(self, instance: Instance, reason: str) -> None:
        if instance.n < self.ceiling:
            self.ceiling = instance.n
            self.reason = reason

    def stint(self) -> None:
        self.is_stinted = True

    @property
    def patience(self) -> float:
        return min(MAX_CALL_SECONDS, max(self.seconds_left, 1.0))

    def excuses(self, instance: Instance, reply: Reply) -> bool:
        """Take note of a reply. True if it is a want of time or room, which ends the climb."""
        if not self.holds(instance):
            return False
        self.seconds_left -= reply.seconds
        is_killed = reply.fault == "lost" or (reply.exit_status is not None and was_killed(reply.exit_status))
        last_words = {"crash": reply.detail, "exception": reply.message}.get(reply.fault, "")
        if reply.fault in ("hang", "unanswered"):
            self.end_at(instance, "the sampler did not answer in time")
        elif reply.is_past_limit or is_killed or OUT_OF_ROOM.search(last_words):
            self.end_at(instance, reply.message.rstrip("."))
        else:
            return False
        return True

    def allows_next(self, instance: Instance, first_calls: list[float]) -> bool:
        """`first_calls` are the seconds that the rungs below took. A call cannot always be stopped once begun."""
        before, last = [0.0, 0.0, *first_calls][-2:]
        growth = min(max(last / before, 1), MAX_GROWTH) if before else 1
        if last * growth > min(MAX_FIRST_CALL_SECONDS, self.seconds_left / 2):
            self.end_at(instance, "the sampler would be too slow there")
        return instance.n < self.ceiling

    @property
    def notes(self) -> list[str]:
        rerun = "That is no fault, though a rerun may take other draws."
        if self.reason:
            return [f"The climb to larger instances ended below {self.ceiling:,} elements: {self.reason}. {rerun}"]
        return [f"The sampler's speed limited the draws on the largest instances. {rerun}"] if self.is_stinted else []
