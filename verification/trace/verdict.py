"""`verify(method="trace")`: tracing over a family or a list, with the same reports."""

import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ...instances import InputError, Instance, TooLargeError
from ...instances.errors import one_of
from ..engine.campaign import LAST_CALL_SECONDS, Progress, Settings
from ..engine.plans import MIN_COVERED, POOL, SLOW_KINDS
from ..engine.runners import LocalRunner, Runner
from ..engine.shrinking import MAX_CANDIDATES, candidates
from ..engine.subjects import Declined, Reply, Subject, Unavailable
from ..engine.timings import first_call_timeout
from ..families.recipe import members, recipe_of
from ..families.simpler import complexity
from ..report import Coverage, Finding, Report
from .branches import CannotTraceError, blame
from .cross_check import blind_spot
from .examination import Examination, Step, TracedSubject, TraceRequest
from .laws import SOURCES, THRESHOLD, USEFUL_WIDTH

MAX_BRANCHES = 4000  # on one member of a family
MAX_MISSES = 4  # members in a row that are too large to trace
MEMBER_SHARE = 0.25  # of what is left of the budget
MEMBER_CHECK_SHARE = 0.005  # of the whole budget, for each check of a member's trace
EARLIER_SHARE = 0.5


def _went_well(reply: Reply) -> bool:
    return isinstance(reply, Examination) and not reply.fault and reply.finding is None


class _Tracer:
    """Spends the budget. `examined` holds the latest result on each instance."""

    def __init__(self, runner: Runner, source: str | None, settings: Settings, progress: Progress | None) -> None:
        self._runner = runner
        self._source = source
        self._settings = settings
        self._progress = progress
        self._began = time.monotonic()
        self.branches = 0
        self.examined: dict[Instance, Examination] = {}
        self.declined: dict[Instance, str] = {}
        self.finding: Finding | None = None
        self.pool: list[Instance] = []

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def spent(self) -> float:
        return max(self.seconds / self._settings.seconds, self.branches / self._settings.draws)

    def open(self) -> None:
        """Load the sampler."""
        self._runner.open(first_call_timeout(self._settings.timeout), self._settings.seconds + 2 * LAST_CALL_SECONDS)
        self._began += min(self.seconds, LAST_CALL_SECONDS)  # so that a short run is not spent on starting a worker

    def _ask(self, request: TraceRequest, step: Step) -> Reply:
        left = self._settings.seconds - self.seconds
        request = replace(request, step=step, seconds_left=left, cutoff=left + LAST_CALL_SECONDS)
        (reply,) = self._runner.replies(iter([request]))
        return reply

    def _examination(self, request: TraceRequest) -> Examination:
        """The death of a worker is the sampler's only if it happens with an ordinary generator."""
        reply = self._ask(request, "warm-up")
        if _went_well(reply):
            reply = self._ask(request, "trace")
            if reply.fault in SLOW_KINDS:
                death = reply
                reply = self._ask(request, "ordinary draws")
                if _went_well(reply):
                    raise blame([], f"on a traced branch, and not in ordinary draws, {death.message}")
        if isinstance(reply, Examination):
            return reply
        if reply.fault in SLOW_KINDS:
            return Examination(finding=Finding(reply.fault, request.instance, reply.message, detail=reply.detail))
        return Examination(fault=reply.fault, message=reply.message)

    def examine(self, instance: Instance, share: float, is_one_of_many: bool = False) -> Examination:
        """With this share of what is left of the budget."""
        settings = self._settings
        max_branches = MAX_BRANCHES if is_one_of_many else sys.maxsize
        if self._progress:
            self._progress("tracing", self.spent)
        request = TraceRequest(
            instance=instance,
            size=1,
            entropy=(settings.seed,),
            timeout=settings.timeout,
            seconds_left=settings.seconds,
            step="warm-up",
            source=self._source,
            seconds=max(settings.seconds - self.seconds, 0.0) * share,
            check_seconds=settings.seconds * (MEMBER_CHECK_SHARE if is_one_of_many else 1),
            branches=max(int(min(max_branches, (settings.draws - self.branches) * share)), 1),
            tolerance=settings.tolerance,
        )
        try:
            result = self._examination(request)
        except Declined as refusal:
            self.declined[instance] = str(refusal)
            return Examination()
        self.examined[instance] = result
        self.branches += result.branches
        self._source = result.source or self._source
        self.finding = result.finding or self.finding
        return result

    def trace_given(self, instances: Sequence[Instance], earlier: Sequence[Finding]) -> None:
        known = {finding.instance for finding in earlier}
        for index, instance in enumerate(sorted(instances, key=lambda instance: instance not in known)):
            if self.seconds >= self._settings.seconds or self.examine(instance, 1 / (len(instances) - index)).finding:
                return
        if len(instances) == 1 and self.declined:
            raise Declined(self.declined[instances[0]])

    def trace_family(self, family: Any, earlier: Sequence[Finding]) -> None:
        if self._finds_fault([finding.instance for finding in earlier], are_earlier=True):
            return
        self.pool = sorted(members(family, POOL, self._settings.seed), key=complexity)
        self._finds_fault(self.pool)
        recipe = recipe_of(family)
        # A refusal on a smaller instance takes nothing away from the finding.
        with suppress(CannotTraceError):
            while recipe and self.finding and self.finding.kind not in SLOW_KINDS:
                if not self._finds_fault(candidates(self.finding.instance, [], recipe.admits, MAX_CANDIDATES)):
                    return

    def _finds_fault(self, instances: Sequence[Instance], are_earlier: bool = False) -> bool:
        share = EARLIER_SHARE if are_earlier else MEMBER_SHARE
        misses = 0
        for instance in instances:
            if self.spent >= 1 or misses >= MAX_MISSES:
                break
            if instance in self.examined or instance in self.declined:
                continue
            try:
                result = self.examine(instance, share, is_one_of_many=not are_earlier)
            except TooLargeError:
                result = Examination()
            if result.finding:
                return True
            if instance not in self.declined:
                misses = 0 if result.coverage else misses + 1
        return False


def _size_of(finding: Finding) -> float:
    """How much probability the fault is known to have moved. 0 if that is not known."""
    if finding.rate:
        return finding.rate[0]
    try:
        return abs(float(Fraction(finding.expected or 0)) - (finding.observed or 0.0))
    except ValueError:
        return 0.0


def _is_cleared(finding: Finding, result: Examination | None) -> bool:
    """Whether the trace went far enough to have met the fault again."""
    if result is None or result.coverage is None:
        return False
    room = max(_size_of(finding), THRESHOLD)
    if result.unexplored >= room:
        return False
    batches = result.batches
    return batches is None or batches.pair_unexplored < room or batches.pair_branches >= finding.draws


def _doubts(tracer: _Tracer, instances: list[Instance] | None, earlier: Sequence[Finding]) -> list[str]:
    """Why a run without a finding is no pass."""
    doubts = []
    coverage = [result.coverage for result in tracer.examined.values() if result.coverage]
    if instances is None:
        needed = min(MIN_COVERED, len(tracer.pool) or MIN_COVERED)
        count = sum((each.outcomes or 0) > 1 for each in coverage)
    else:
        needed = max(len(instances) - len(tracer.declined), 1)
        count = len(coverage)
    if count < needed:
        doubts.append(f"{count} of the {needed} instances that a pass needs were traced to within {USEFUL_WIDTH:g}.")
    for instance, result in tracer.examined.items():
        if result.fault == "unanswered" and not tracer.pool:
            doubts.append(f"The time ran out during a call on {instance!r}. Allow more seconds.")
        if result.fault == "lost":
            doubts.append(result.message)
        if result.needs_uncertainty:
            doubts.append(
                f"On {instance!r} the sampler is off, but by no more than the {instance.uncertainty:.2g} in total "
                "variation that rounding in the instance's numbers leaves open."
            )
    for finding in earlier:
        instance = finding.instance
        if instance not in tracer.declined and not _is_cleared(finding, tracer.examined.get(instance)):
            doubts.append(f"Too little of {instance!r} was traced to rule out the earlier finding on it.")
    return doubts


def _batch_notes(results: Sequence[Examination]) -> list[str]:
    batches = [result.batches for result in results if result.batches]
    if not batches:
        return []
    unexplored = max(each.pair_unexplored for each in batches)
    largest = min(each.largest for each in batches)
    pairs = f"with up to {unexplored:.2g} of their probability left out" if unexplored > THRESHOLD else "in full"
    note = f"The bounds are for a batch of 1. Batches of 2 were traced too, {pairs}. Larger batches were not traced"
    if not largest:
        return [f"{note}, nor examined."]
    return [
        f"{note}: ordinary ones of up to {largest:,} draws agree with the traced law, in a check that can miss an "
        f"error below about {blind_spot(largest):.1g}. Verify without tracing to test them."
    ]


def _notes(tracer: _Tracer, is_family: bool) -> list[str]:
    results = list(tracer.examined.values())
    notes = [f"A distance of up to {THRESHOLD:g} is put down to the rounding of the sampler's floats."]
    if tracer.finding:
        results = [tracer.examined[tracer.finding.instance]]
    else:
        notes += _batch_notes(results)
        sizes = [result.coverage.instance.n for result in results if result.coverage]
        if sizes and is_family:
            notes.append(f"The largest instance covered has {max(sizes)} elements.")
    if tracer.declined:
        instance, reason = next(iter(tracer.declined.items()))
        notes.append(f"The sampler declined {len(tracer.declined)} of the instances. On {instance!r}: {reason}.")
    return notes + list(dict.fromkeys(f"Note: {note}." for result in results for note in result.notes))[:8]


def _still_in(target: Any, instances: list[Instance] | None, earlier: Sequence[Finding]) -> list[Finding]:
    if instances is not None:
        return [finding for finding in earlier if finding.instance in instances]
    recipe = recipe_of(target)
    return [finding for finding in earlier if recipe is None or recipe.holds(finding.instance)]


def verify_by_tracing(
    sampler: Any,
    target: Any,
    instances: list[Instance] | None,
    source: str | None,
    settings: Settings,
    progress: Progress | None,
    isolate: bool,
    earlier: Sequence[Finding],
) -> Report:
    """`instances` are those of the target, or None for a family."""
    if isinstance(sampler, Subject):
        raise InputError("only a Python function can be traced, and not a command")
    one_of("source", source, (None, *SOURCES))
    traced = TracedSubject(sampler)
    earlier = _still_in(target, instances, earlier)
    interrupted = False
    doubts = []
    with closing(LocalRunner(traced, 1) if isolate else Runner(traced)) as runner:
        tracer = _Tracer(runner, source, settings, progress)
        try:
            tracer.open()
            if instances is None:
                tracer.trace_family(target, earlier)
            else:
                tracer.trace_given(instances, earlier)
        except KeyboardInterrupt:
            interrupted = True
            doubts.append("Interrupted: these are the results so far.")
        except Unavailable as error:
            doubts.append(str(error))
    coverage: list[Coverage] = []
    if tracer.finding:
        verdict = "fail"
    else:
        doubts += _doubts(tracer, instances, earlier)
        verdict = "inconclusive" if doubts else "pass"
        coverage = [result.coverage for result in tracer.examined.values() if result.coverage]
    return Report(
        verdict=verdict,
        findings=[tracer.finding] if tracer.finding else [],
        draws=tracer.branches,
        seed=settings.seed,
        alpha=0.0,
        tolerance=settings.tolerance,
        subject=traced.name,
        seconds=tracer.seconds,
        coverage=coverage,
        notes=doubts + _notes(tracer, instances is None),
        interrupted=interrupted,
    )
