"""What a run has learnt of the sampler's speed: how long to wait for a call, and what a batch will cost.

No wait can tell a hang from a call that is only slow. So the limit grows with all that makes slowness likely: a call
that may have to compile, a large instance, and whatever the sampler has been seen to take before.
"""

from collections import defaultdict
from dataclasses import dataclass

from ...instances import Instance
from .subjects import Reply

DEFAULT_TIMEOUT = 15.0
OPENING_DRAWS = 2
OPENING_REQUESTS = 2  # the first may compile, and builds the reference; the second shows the speed
MARGIN = 3.0  # times what a call is expected to take
LEAP = 8  # a batch this many times the largest so far may hold slow draws of a sort not yet seen
ORDINARY_ELEMENTS = 50
TELLING_SECONDS = 0.05
SHORTEST_WARM_UP = 10.0
LONGEST_WARM_UP = 25.0  # with the default timeout, a hang must still be found in a default run


def first_call_timeout(timeout: float) -> float:
    """With time to import and compile, which take no less when the calls after them are quick."""
    return timeout + min(SHORTEST_WARM_UP + 4 * timeout, max(LONGEST_WARM_UP, timeout))


@dataclass
class Pace:
    """The seconds that a draw on one instance took, in the latest request."""

    requests: int = 0
    largest: int = 0  # of the requests so far
    sampling: float = 0.0
    judging: float = 0.0
    size: int = 0  # of that request


class Timings:
    def __init__(self, is_batch: bool) -> None:
        self._is_batch = is_batch
        self.paces: defaultdict[Instance, Pace] = defaultdict(Pace)
        self._size_classes: set[int] = set()
        self._longest_calls = [0.0, 0.0]  # the two longest, in order

    def record(self, instance: Instance, size: int, reply: Reply, judging: float) -> None:
        before = self.paces[instance]
        self.paces[instance] = Pace(
            before.requests + 1, max(before.largest, size), reply.seconds / size, judging / size, size
        )
        self._size_classes.add(size.bit_length())
        self._longest_calls = sorted([*self._longest_calls, reply.longest_call])[-2:]

    def seconds_a_draw(self, instance: Instance, jobs: int) -> float:
        """In a long run. A request that took next to no time shows only overheads, so then the best pace counts."""
        costs = {each: pace.sampling / jobs + pace.judging for each, pace in self.paces.items() if pace.requests}
        own = costs.get(instance, max(costs.values(), default=0))
        return (
            own if own * self.paces[instance].size > TELLING_SECONDS else min(own, 2 * min(costs.values(), default=0))
        )

    @property
    def recurring_call(self) -> float:
        """The longest that calls have taken more than once. A single long one was probably compiling."""
        return self._longest_calls[0]

    def timeout(self, instance: Instance, size: int, timeout: float, allows_warm_up: bool = True) -> float:
        """After how long a call in this request is a hang, given the user's `timeout`."""
        pace = self.paces[instance]
        scaled = timeout * max(1, instance.n / ORDINARY_ELEMENTS)
        expected = max(self._longest_calls[-1], pace.sampling * (size if self._is_batch else 1))
        usual = scaled + MARGIN * expected
        is_new_size = size.bit_length() not in self._size_classes or size > LEAP * pace.largest
        is_new = pace.requests < OPENING_REQUESTS or (self._is_batch and is_new_size)
        return max(usual, first_call_timeout(timeout)) if is_new and allows_warm_up else usual
