"""How the statistical examiner spends a budget: on a family, or on instances that the user names."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import takewhile

from ...instances import Instance
from ..driver.alpha import Alpha
from ..driver.examiner import Assessment, Examiner
from ..driver.run import Run
from ..driver.shrinking import Shrinker, Unfinished, complexity
from ..engine.runners import Runner
from ..engine.timings import OPENING_DRAWS, OPENING_REQUESTS, first_call_timeout
from ..report import KINDS, SLOW_KINDS, Finding
from ..statistics.null import null_for
from .assessment import assessment_of, shortfall_of
from .probe import Probe
from .recurrence import doubt_about, draws_to_meet, focus_of, with_measured_rate
from .scheduler import Scheduler
from .search import FIRST_DEPTH, Search

DEFAULT_DRAWS = {False: 500_000, True: 10_000_000}  # one at a time, and in batches
ALIKE = {"bias": ("bias", "missing"), "missing": ("bias", "missing")}

# The shares of the budget that may have been spent by the end of each phase.
RETRY_SHARE = 0.4
OPENING_SHARE = 0.2
SHARE_AFTER_A_FINDING = 0.55
SEARCH_SHARE = 0.7  # the rest is kept for confirming and shrinking
SHRINKING_SHARE = 0.85  # the rest is kept for counting how often a hard fault comes

REFERENCE_SHARE = 0.3  # of the run's seconds, for all exact references
OWN_SAMPLER_SHARE = 0.5  # without our sampler there may be no reference at all
MAX_REFERENCE_SECONDS = 15.0  # for one instance
MIN_REFERENCE_SECONDS = 0.25  # a small law's table takes far less, and should be had however short the run
FAMILY_REFERENCES = 10  # a family's are built as the search reaches them, and most are of small members


class StatisticalExaminer(Examiner):
    """`count` is the number of instances named, or None for a family."""

    def __init__(self, run: Run, runner: Runner, count: int | None, *, has_default_draws: bool) -> None:
        super().__init__(run)
        self.subject = runner.subject.name
        self._runner = runner
        self._reference_count = count or FAMILY_REFERENCES
        self._has_default_draws = has_default_draws
        self._probes: list[Probe] = []  # those that a pass would rest on
        self._retried: list[tuple[Finding, Probe]] = []
        self._found: dict[str, Finding] = {}

    def open(self) -> None:
        self.run.load_sampler(self._runner)
        if self._has_default_draws:
            self.budget.limit_draws(DEFAULT_DRAWS[self._runner.subject.is_batch])
        # This reads no clock, so a seed gets the same references again.
        seconds = REFERENCE_SHARE * self.run.seconds / self._reference_count
        seconds = min(max(seconds, MIN_REFERENCE_SECONDS), MAX_REFERENCE_SECONDS)
        nulls = partial(null_for, seconds=seconds, sampler_seconds=OWN_SAMPLER_SHARE * self.run.seconds + 1)
        self._scheduler = Scheduler(self.run, self._runner, nulls)

    @cached_property
    def _alphas(self) -> Iterator[Alpha]:
        """On a family, one for each confirmation."""
        return self.run.whole_alpha.series()

    def _opening(self, instances: Sequence[Instance]) -> Iterator[Finding]:
        """A few draws on each, the smallest first, to find gross faults and time the sampler."""
        probes = map(self._scheduler.probe, sorted(instances, key=complexity))
        for finding in self._scheduler.findings([(probe, OPENING_DRAWS) for probe in probes]):
            if self._found.setdefault(finding.kind, finding) is finding:
                yield finding
            if finding.kind in SLOW_KINDS:
                return

    def examine(self, instances: Sequence[Instance], earlier: Sequence[Finding]) -> Iterator[Finding]:
        """The tests are fixed before any draw, so the first draws are already a confirmation."""
        for _ in range(OPENING_REQUESTS):  # all before the draws are shared out, so that each gets its share
            yield from self._opening(instances)
            if self._found:
                return
        known = {finding.instance: focus_of(finding) for finding in earlier}
        alphas = self.run.whole_alpha.split(len(instances))
        ordered = sorted(self.run.accepted(instances), key=lambda instance: instance not in known)
        probes = {instance: self._scheduler.probe(instance, alphas.pop(), known.get(instance)) for instance in ordered}
        self._probes = list(probes.values())
        self._retried = [(old, probes[old.instance]) for old in earlier if old.instance in probes]
        each = self.budget.draws_allowed / max(len(probes), 1)
        goal = math.inf if len(probes) == 1 else FIRST_DEPTH
        while not self.budget.is_spent and any(probe.draws < each - 1 for probe in self._accepted_probes):
            finding = self._scheduler.pull((probe, min(goal, each)) for probe in self._probes)
            if finding:
                yield finding
                return
            goal *= 2

    def retry(self, earlier: Finding) -> Finding | None:
        probe = self._scheduler.probe(earlier.instance, next(self._alphas), focus_of(earlier))
        self._retried.append((earlier, probe))
        with self.budget.phase("searching", RETRY_SHARE):
            return self._scheduler.pull([(probe, draws_to_meet(earlier))])

    def search(self, pool: Sequence[Instance]) -> Iterator[Finding]:
        if not self._retried:
            self.budget.begin_shares()
        with self.budget.phase("searching", OPENING_SHARE + (self.budget.share_spent if self._retried else 0)):
            yield from self._opening(pool)
        faulty = {instance for instance, _ in self._scheduler.witnesses}
        search = Search(self._scheduler, self._alphas, [each for each in self.run.accepted(pool) if each not in faulty])
        self._probes = search.probes
        # An exception on some corner case must not hide a bias everywhere else, so the search goes on after one.
        while all(found.is_hard and found.kind not in SLOW_KINDS for found in self._found.values()):
            kinds = set(KINDS) - self._found.keys()
            with self.budget.phase("searching", SHARE_AFTER_A_FINDING if self._found else SEARCH_SHARE):
                finding = search.run(kinds)
            finding = finding or search.confirm_worst(kinds)
            if finding is None:
                return
            self._found[finding.kind] = finding
            yield finding

    def _same_hard_fault(self, finding: Finding, candidates: list[Instance], is_hasty: bool = False) -> Finding | None:
        probes = list(map(self._scheduler.probe, self.run.accepted(candidates)))
        hung_at_once = finding.kind == "hang" and not finding.draws
        for draws in (4,) if hung_at_once else (16, max(128, 4 * finding.draws)):
            for other in self._scheduler.findings([(probe, draws) for probe in probes], is_hasty=is_hasty):
                if other.kind == finding.kind:
                    return other
        return None

    def retest(self, finding: Finding, candidates: list[Instance]) -> Finding | None:
        if finding.is_hard:
            return self._same_hard_fault(finding, candidates)
        in_time = takewhile(lambda _: not self.budget.is_spent, self.run.accepted(candidates))  # references take time
        varied = [other for other in in_time if not self._scheduler.null_for(other).has_one_outcome]
        search = Search(self._scheduler, self._alphas, varied)
        return search.run(ALIKE.get(finding.kind, (finding.kind,)), max(2 * finding.draws, 4 * FIRST_DEPTH))

    def _shrink_hang(self, finding: Finding, shrinker: Shrinker) -> Iterator[Finding]:
        """Waiting out every candidate would take too long, so only the last gets the full timeout."""
        if self.budget.seconds_left < first_call_timeout(self.run.timeout):
            raise Unfinished
        hints: list[Finding] = []
        with suppress(Unfinished):
            hints += shrinker.steps(finding, partial(self._same_hard_fault, is_hasty=True), is_decisive=True)
        if hints:
            confirmed = self._same_hard_fault(hints[-1], [hints[-1].instance])
            if confirmed is None:
                raise Unfinished
            yield confirmed
        if self.budget.is_spent:
            raise Unfinished

    def shrink(self, finding: Finding, shrinker: Shrinker) -> Iterator[Finding]:
        if finding.kind == "hang":
            yield from self._shrink_hang(finding, shrinker)
            return
        with self.budget.phase("shrinking", SHRINKING_SHARE if finding.is_hard else 1):
            yield from shrinker.steps(finding, self.retest, is_decisive=finding.is_hard)

    def finished(self, finding: Finding) -> Finding:
        return with_measured_rate(self._scheduler, finding)

    @property
    def _accepted_probes(self) -> list[Probe]:
        """Without those on instances that the sampler declined, even if it did so only after some draws."""
        return [probe for probe in self._probes if probe.instance not in self.run.declined]

    def assess(self, findings: Sequence[Finding]) -> Assessment:
        restarts = self._scheduler.restarts
        times = "once" if restarts == 1 else f"{restarts} times"
        notes = (
            [f"The sampler's process was killed {times}, and was asked again with the same seed."] if restarts else []
        )
        if findings:
            witnesses = (self._scheduler.witnesses[finding.instance, finding.kind] for finding in findings)
            return Assessment(notes=notes, instance_notes=[note for probe in witnesses for note in probe.notes])
        assessment = assessment_of(self._accepted_probes, self.run.alpha)
        retried = [(old, probe) for old, probe in self._retried if probe.instance not in self.run.declined]
        doubts = [*assessment.doubts, *filter(None, (doubt_about(old, probe) for old, probe in retried))]
        return replace(assessment, doubts=doubts, notes=notes, with_one_outcome=self._scheduler.with_one_outcome)

    def shortfall(self, covered: int, needed: int) -> str:
        return shortfall_of(self._accepted_probes, covered, needed)
