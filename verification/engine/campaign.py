"""The budget of one run, and the spending of it on probes."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...instances import Instance, Seed
from ...instances.base import generator
from ..report import Finding
from ..statistics import evalues
from ..statistics.events import Event
from ..statistics.fault_rate import FaultCount
from ..statistics.null import NullLaw, null_for
from .probe import Probe
from .runners import Runner
from .subjects import Reply, Request
from .timings import OPENING_DRAWS, OPENING_REQUESTS, Timings

BATCH_ENTRIES = 2**21
MAX_SINGLE_DRAWS = 2048  # in one request
LAST_CALL_SECONDS = 1.5  # how long after the time cap a call that is under way may still answer
COST_MARGIN = 1.25
SPARE_SHARE = 0.25  # of the time allowed: what may go unused because the next batch does not fit
QUICK_TIMEOUT = 1.0
Progress = Callable[[str, float], None]  # what is going on, and the share of the budget spent
Targets = list[tuple[Probe, float]]  # probes, each with the number of draws that it should reach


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


@dataclass(frozen=True)
class _Batch:
    probe: Probe
    place: int  # how many of the probe's draws come before it
    size: int
    on_behalf_of: Probe | None = None  # if it only times the sampler, the probe that is waiting for that


class Campaign:
    """Batch sizes and seeds depend only on the seed and on earlier draws, never on the runner.

    Timing decides only where a time cap stops them, which may be within a batch.
    """

    def __init__(
        self,
        runner: Runner,
        settings: Settings,
        progress: Progress | None = None,
        nulls: Callable[[Instance], NullLaw] = null_for,
        first_batch: int = 64,
        began: float | None = None,
    ) -> None:
        """`began` is when the run's seconds started to count, by `time.monotonic`."""
        self.runner = runner
        self.settings = settings
        self._progress = progress
        self._first_batch = first_batch
        self.null_for = lru_cache(maxsize=512)(nulls)
        self.stage = "searching"
        self.draws = 0
        self.findings: dict[str, Finding] = {}
        self.first_finding_at = 0
        self.fault_counts: dict[tuple[Instance, str], FaultCount] = {}  # of the latest finding of each kind
        self.notes_on_faulty: dict[Instance, tuple[str, ...]] = {}
        self.declined: dict[Instance, str] = {}  # with the reason given
        self.with_one_outcome: set[Instance] = set()
        self.restarts = 0
        self.broken_off = ""  # why the run cannot go on, and so cannot pass
        self.is_hasty = False  # then a hang is only a hint, which comes sooner
        self.met_time_cap = False
        self.timings = Timings(runner.subject.is_batch)
        self.streams = 0
        self._confirmations = 0
        self._began = time.monotonic() if began is None else began
        self.begin_shares()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        """Of the whole run."""
        return self.settings.seconds - self.seconds

    @property
    def share_spent(self) -> float:
        return max(self.draws / self.settings.draws, self.seconds / self.settings.seconds)

    def begin_shares(self) -> None:
        """Let shares be of the time that is left now, so that setting up takes from all of them alike."""
        self._set_up_seconds = min(self.seconds, self.settings.seconds)
        self.allow(1.0)

    def allow(self, share: float) -> None:
        """Let what follows spend up to this share of the whole budget."""
        share = min(share, 1.0)
        self._max_draws = share * self.settings.draws
        self._shared_seconds = share * (self.settings.seconds - self._set_up_seconds)
        self.is_late = False  # time ran out within the current allowance

    @property
    def draws_left(self) -> float:
        return self._max_draws - self.draws

    @property
    def _seconds_allowed(self) -> float:
        return self._set_up_seconds + self._shared_seconds - self.seconds

    def _run_out_of_time(self) -> None:
        self.is_late = True
        self.met_time_cap = True

    @property
    def is_spent(self) -> bool:
        if self._seconds_allowed <= 0:
            self._run_out_of_time()
        return self.draws_left < 1 or self.is_late or bool(self.broken_off)

    def _probe(self, instance: Instance, alpha: float | None, focus: Event | None, entropy: tuple[int, ...]) -> Probe:
        return Probe(instance, self.null_for, self.settings.tolerance, alpha, focus, entropy)

    def probe(self, instance: Instance, alpha: float | None = None, focus: Event | None = None) -> Probe:
        """A probe with a stream of its own."""
        self.streams += 1
        entropy = self.settings.seed, int(instance.fingerprint[:16], 16), self.streams
        return self._probe(instance, alpha, focus, entropy)

    def next_alpha(self) -> float:
        """The α of one more confirmation. All that are ever given out sum to the run's."""
        self._confirmations += 1
        return self.settings.alpha * evalues.nth_share(self._confirmations - 1)

    def _rehearsal(self, probe: Probe) -> _Batch | None:
        """A small batch, if one is needed before anything can be said of how long a large one should take."""
        requests = self.timings.paces[probe.instance].requests
        if requests >= OPENING_REQUESTS or min(self.settings.timeout, self.settings.seconds) == math.inf:
            return None
        # Its own probe, since a sampler that restarts its stream on each call shows that only in long batches.
        stand_in = self._probe(probe.instance, None, None, (*probe.entropy, 2**32 - 2 - requests))
        return _Batch(stand_in, 0, OPENING_DRAWS, on_behalf_of=probe)

    def _batches(self, targets: Targets) -> Iterator[_Batch]:
        """Those that can be asked for before any has been answered."""
        left = self.draws_left
        for probe, target in targets:
            if probe.instance in self.declined:
                continue
            most = min(largest_batch(probe.instance), math.inf if self.runner.subject.is_batch else MAX_SINGLE_DRAWS)
            taken = probe.draws
            rehearsal = self._rehearsal(probe) if min(target - taken, left) > OPENING_DRAWS else None
            if rehearsal:
                yield rehearsal
                return
            while min(target - taken, left) >= 1:
                # Batches grow with the draws, so a test is read every few percent and few draws are wasted.
                wanted = max(self._first_batch, taken // (8 if probe.threshold < math.inf and taken < 2**17 else 1))
                size = int(min(wanted, most, left, target - taken))
                yield _Batch(probe, taken, size)
                taken += size
                left -= size

    def _cost(self, batch: _Batch, jobs: int = 1) -> float:
        pace = self.timings.paces[batch.probe.instance]
        return COST_MARGIN * batch.size * (pace.sampling / jobs + pace.judging)

    def _size_in_time(self, batch: _Batch, seconds: float) -> int:
        """How much of the batch to ask for with this time left."""
        if seconds <= 0 or self.seconds_left + LAST_CALL_SECONDS < COST_MARGIN * self.timings.recurring_call:
            return 0
        cost = self._cost(batch)
        if cost <= seconds or not self.runner.subject.is_batch:  # single draws stop by themselves
            return batch.size
        if seconds < SPARE_SHARE * self._shared_seconds:
            return 0
        # Part of the cost may not fall with the size, so some time is kept in hand.
        size = int(0.8 * batch.size * seconds / cost)
        return min(max(size, OPENING_DRAWS), batch.size)

    def _request(self, batch: _Batch, seconds: float) -> Request:
        instance = batch.probe.instance
        pace = self.timings.paces[instance]
        timeout = min(self.settings.timeout, QUICK_TIMEOUT) if self.is_hasty else self.settings.timeout
        timeout = self.timings.timeout(instance, batch.size, timeout, allows_warm_up=not self.is_hasty)
        if not self.runner.subject.is_batch and pace.requests >= OPENING_REQUESTS and self._cost(batch) > seconds:
            seconds *= pace.sampling / (pace.sampling + pace.judging)  # the draws must still be judged
        entropy = (*batch.probe.entropy, batch.place)
        return Request(instance, batch.size, entropy, timeout, seconds, self.seconds_left + LAST_CALL_SECONDS)

    def _requests(self, targets: Targets, asked: deque[_Batch]) -> Iterator[Request]:
        for batch in self._batches(targets):
            seconds = self._seconds_allowed
            backlog = sum(self._cost(earlier, self.runner.jobs) for earlier in asked)
            if asked and backlog + self._cost(batch) > seconds:
                return  # decided when those under way have answered
            size = self._size_in_time(batch, seconds)
            if not size:
                self._run_out_of_time()
                return
            asked.append(replace(batch, size=size))
            yield self._request(asked[-1], seconds)
            if size < batch.size:
                self.met_time_cap = True
                return

    def _take_draws(self, batch: _Batch, reply: Reply) -> None:
        assert reply.draws is not None
        probe = batch.probe
        count = len(reply.draws.rows)
        self.draws += count
        began = time.monotonic()
        probe.add(reply.draws)
        self.timings.record(probe.instance, count, reply, time.monotonic() - began)
        if probe.finding and probe.trial:
            self.notes_on_faulty[probe.instance] = probe.trial.null.notes
        if probe.has_one_outcome:
            self.with_one_outcome.add(probe.instance)
        if count < batch.size:
            self._run_out_of_time()

    def _unanswered_words(self, batch: _Batch, reply: Reply) -> str:
        call = f"a call for {batch.size:,} draws" if self.runner.subject.is_batch else "a call"
        where = f", at {reply.detail.splitlines()[-1].strip()}" if reply.detail else ""
        return (
            f"Time ran out with {call} on {batch.probe.instance!r} unanswered{where}. It may be a hang or only slow: "
            "allow more seconds, or lower the timeout."
        )

    def _take_fault(self, batch: _Batch, reply: Reply) -> None:
        probe = batch.probe
        self.draws += reply.calls
        if reply.fault == "late":
            self._run_out_of_time()
        elif reply.fault == "declined":
            self.declined[probe.instance] = reply.message
        elif reply.fault == "unanswered":
            self.broken_off = self._unanswered_words(batch, reply)
        elif reply.fault == "lost":
            self.broken_off = reply.message
        else:
            count = probe.draws + reply.calls
            where = f" at draw {count:,}" if reply.fault == "exception" and not self.runner.subject.is_batch else ""
            probe.finding = Finding(
                reply.fault, probe.instance, reply.message + where, draws=count, detail=reply.detail
            )
            if reply.fault == "exception" and not self.runner.subject.is_batch:
                probe.faults = FaultCount(faulty=1, clean=count - 1)
            else:  # nothing says at which of the batch's draws it came
                probe.faults = FaultCount(clean=probe.draws, spoiled_batches=[batch.size])

    def _take(self, batch: _Batch, reply: Reply) -> Probe | None:
        """Returns the probe, if it now has a finding."""
        self.restarts += reply.restarts
        if reply.draws:
            self._take_draws(batch, reply)
        else:
            self._take_fault(batch, reply)
        if self._progress:
            self._progress(self.stage, self.share_spent)
        if not batch.probe.finding:
            return None
        probe = batch.on_behalf_of or batch.probe
        probe.finding = batch.probe.finding
        probe.faults = batch.probe.faults
        self.fault_counts[probe.instance, probe.finding.kind] = probe.faults
        self.first_finding_at = self.first_finding_at or self.draws
        return probe

    def pull(self, plan: Iterable[tuple[Probe, float]]) -> Probe | None:
        """Bring each probe up to its number of draws in turn. Stops at the first with a finding, and returns it."""
        targets = list(plan)
        while not self.broken_off and not self.is_late and next(self._batches(targets), None):
            asked: deque[_Batch] = deque()
            with closing(self.runner.replies(self._requests(targets, asked))) as replies:
                for reply in replies:
                    faulty = self._take(asked.popleft(), reply)
                    if faulty:
                        return faulty
                    if not reply.draws or self.is_late:  # what was asked after it may no longer be wanted
                        break
        return None
