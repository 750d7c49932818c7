"""The budget of one run, and the spending of it on probes."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...instances import Instance, Seed
from ...instances.base import generator
from ..report import Finding
from ..statistics import evalues
from ..statistics.events import Event
from ..statistics.oracle import Oracle, oracle_for
from .probe import Probe
from .runners import Runner
from .sources import Request

BATCH_ENTRIES = 2**21
Progress = Callable[[str, float], None]  # what is going on, and the share of the budget spent


def seed_from(rng: Seed) -> int:
    """One integer that repeats the run."""
    source = generator(rng)
    return int(rng) if isinstance(rng, int | np.integer) else int(source.integers(2**32))


def largest_batch(instance: Instance) -> int:
    """Bounds the memory of the statistics, which hold a mask and perhaps a submatrix for each draw."""
    entries = max(instance.n, 16, 0 if instance.type_name == "trees" else (instance.k or instance.n) ** 2 // 8)
    return max(BATCH_ENTRIES // entries, 4)


@dataclass(frozen=True)
class Settings:
    alpha: float
    tolerance: float
    draws: float  # infinite if only time limits the run
    seconds: float
    timeout: float
    seed: int


class Campaign:
    """Batch sizes and seeds depend only on the seed and on earlier draws, never on timing or on the runner."""

    def __init__(
        self,
        runner: Runner,
        settings: Settings,
        progress: Progress | None = None,
        oracles: Callable[[Instance], Oracle] = oracle_for,
        first_batch: int = 64,
    ) -> None:
        self._first_batch = first_batch
        self.runner, self.settings, self._progress = runner, settings, progress
        self.oracle_for = lru_cache(maxsize=512)(oracles)
        self.draws, self.timeout, self.stage = 0, settings.timeout, "searching"
        self.findings: dict[str, Finding] = {}
        self.met_time_cap, self.first_finding_at = False, 0
        self.is_late = False  # time ran out within the current allowance
        self._paces: dict[Instance, float] = {}
        self._began = time.monotonic()
        self._probes = self._confirmations = 0
        self.allow(1.0)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def allow(self, share: float) -> None:
        """Let what follows spend up to this share of the whole budget."""
        share = min(share, 1.0)
        self._most_draws, self._most_seconds = share * self.settings.draws, share * self.settings.seconds
        self.is_late = False

    @property
    def draws_left(self) -> float:
        return self._most_draws - self.draws

    @property
    def is_spent(self) -> bool:
        if self.seconds >= self._most_seconds:
            self.is_late = self.met_time_cap = True
        return self.draws_left < 1 or self.is_late

    def probe(self, instance: Instance, alpha: float | None = None, focus: Event | None = None) -> Probe:
        """A probe with a stream of its own."""
        self._probes += 1
        entropy = self.settings.seed, int(instance.fingerprint[:16], 16), self._probes
        return Probe(instance, self.oracle_for, self.settings.tolerance, alpha, focus, entropy)

    def next_alpha(self) -> float:
        """The α of one more confirmation. All that are ever given out sum to the run's."""
        self._confirmations += 1
        return self.settings.alpha * evalues.share(self._confirmations - 1)

    def _batches(self, plan: Iterable[tuple[Probe, float]]) -> Iterator[tuple[Probe, int, int]]:
        left = self.draws_left
        for probe, target in plan:
            most = min(largest_batch(probe.instance), math.inf if self.runner.source.is_batch else 2048)
            taken = probe.draws
            while min(target - taken, left) >= 1:
                # Batches grow with the draws, so a test is read every few percent and few draws are wasted.
                wanted = max(self._first_batch, taken // (8 if probe.threshold < math.inf and taken < 2**17 else 1))
                size = int(min(wanted, most, left, target - taken))
                yield probe, taken, size
                taken, left = taken + size, left - size

    def pull(self, plan: Iterable[tuple[Probe, float]]) -> Probe | None:
        """Bring each probe up to its number of draws in turn. Stops at the first with a finding, and returns it."""
        asked: deque[Probe] = deque()

        def requests() -> Iterator[Request]:
            for probe, taken, size in self._batches(plan):
                left = self._most_seconds - self.seconds
                # A batch's cost may be mostly set-up, so it is taken to grow at most as the batches do.
                if left <= min(size, max(probe.draws, 1)) * probe.seconds_a_draw:
                    self.is_late = self.met_time_cap = True
                    return
                asked.append(probe)
                pace = self._paces.get(probe.instance, 0.0)
                yield Request(probe.instance, size, (*probe.entropy, taken), self.timeout, left, pace)

        with closing(self.runner.replies(requests())) as replies:
            for reply in replies:
                probe = asked.popleft()
                self.draws += len(reply.draws.rows) if reply.draws else reply.calls
                if reply.draws:
                    self._paces[probe.instance] = probe.seconds_a_draw = reply.seconds / len(reply.draws.rows)
                    probe.add(reply.draws)
                elif reply.fault == "late":
                    self.is_late = self.met_time_cap = True
                    return None
                else:
                    count = probe.draws + reply.calls
                    where = (
                        f" at draw {count:,}" if reply.fault == "exception" and not self.runner.source.is_batch else ""
                    )
                    probe.finding = Finding(
                        reply.fault, probe.instance, reply.message + where, draws=count, detail=reply.detail
                    )
                if self._progress:
                    self._progress(
                        self.stage,
                        max(self.draws / self.settings.draws, self.seconds / self.settings.seconds),
                    )
                if probe.finding:
                    self.first_finding_at = self.first_finding_at or self.draws
                    return probe
        return None
