"""`verify`: judge a sampler on a family, an instance or a list of instances."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from hypothesis.strategies import SearchStrategy

from ..instances import InputError, Instance, Seed
from ..instances.base import require_instance
from ..instances.errors import brief, number_between, one_of, whole_number
from .engine.campaign import LAST_CALL_SECONDS, Campaign, Progress, Settings, seed_from
from .engine.cluster import DaskRunner
from .engine.named import NamedSubject
from .engine.own_generators import WithFreshGenerators
from .engine.plans import MIN_COVERED, FamilySearch, GivenInstances, Plan
from .engine.runners import LocalRunner, Runner
from .engine.subjects import FunctionSubject, Subject, Unavailable
from .engine.timings import first_call_timeout
from .engine.verdict import judge
from .report import Coverage, Finding, Report
from .statistics.null import null_for

DEFAULT_SECONDS = 55.0  # leaves the start and the report inside a minute
DEFAULT_DRAWS = {False: 500_000, True: 10_000_000}  # one at a time, and in batches
START_SECONDS = 1.5  # of starting workers and importing the sampler, which are not taken from the run's seconds
REFERENCE_SHARE = 0.3  # of the run's seconds
OWN_SAMPLER_SHARE = 0.5  # without one there may be no reference at all
MAX_REFERENCE_SECONDS = 15.0  # for one instance
MIN_REFERENCE_SECONDS = 0.25  # a small law's table takes far less, and should be had however short the run


def given_instances(target: Any) -> list[Instance] | None:
    """The instances named, or None for a family."""
    if isinstance(target, SearchStrategy):
        return None
    if callable(target):
        raise InputError(f"{brief(target)} is a function: call it to get the family, as in families.trees()")
    instances = list(target) if isinstance(target, list | tuple) else [target]
    if not instances:
        raise InputError("the list of instances is empty")
    return list(dict.fromkeys(map(require_instance, instances)))


def _runner(sampler: Any, jobs: int, client: Any, isolate: bool) -> Runner:
    source: Subject
    if isinstance(sampler, Subject):
        source = sampler
    elif isinstance(sampler, str):
        source = NamedSubject(sampler)
    else:
        source = FunctionSubject(sampler)
    if (jobs > 1 or client is not None) and not source.runs_elsewhere:
        source = WithFreshGenerators(source)
    if client is not None:
        return DaskRunner(source, client)
    return LocalRunner(source, jobs) if jobs > 1 or isolate or source.runs_elsewhere else Runner(source)


def _reference_seconds(seconds: float, instances: list[Instance] | None) -> float:
    """The budget of each instance's reference. It reads no clock, so a seed gets the same references again."""
    # A family's references are built as the search reaches them, and most are of small members.
    count = 2 * MIN_COVERED if instances is None else len(instances)
    return min(max(REFERENCE_SHARE * seconds / count, MIN_REFERENCE_SECONDS), MAX_REFERENCE_SECONDS)


def _notes_on_the_run(campaign: Campaign, interrupted: bool) -> list[str]:
    notes = []
    if campaign.declined:
        count = len(campaign.declined)
        instance, reason = next(iter(campaign.declined.items()))
        counted = "1 instance, which was" if count == 1 else f"{count} instances, which were"
        notes.append(f"The sampler declined {counted} skipped. On {instance!r}: {reason.rstrip('.')}.")
    if campaign.restarts:
        times = "once" if campaign.restarts == 1 else f"{campaign.restarts} times"
        notes.append(f"The sampler's process was killed {times}, and was asked again with the same seed.")
    if campaign.met_time_cap and not interrupted:
        notes.append(
            f"The time cap of {campaign.settings.seconds:g} s limited the run, so a rerun may take other draws; a draw "
            "budget alone repeats exactly."
        )
    return notes


def _notes_on_instances(campaign: Campaign, plan: Plan) -> list[str]:
    """About the instances that the verdict rests on."""
    if campaign.findings:
        groups = [campaign.notes_on_faulty.get(finding.instance, ()) for finding in campaign.findings.values()]
    else:
        groups = [probe.trial.null.notes for probe in plan.accepted_probes if probe.trial]
    return list(dict.fromkeys(f"Note: {note}." for group in groups for note in group))


def _report(campaign: Campaign, plan: Plan, began: float, interrupted: bool) -> Report:
    settings = campaign.settings
    findings = list(campaign.findings.values())
    coverage: list[Coverage] = []
    if findings:
        verdict = "fail"
        notes = ["Shrinking did not finish, so a smaller instance may show the fault too."] if plan.unshrunk else []
    else:
        verdict, coverage, notes = judge(
            plan.accepted_probes, plan.needed, settings.alpha, settings.tolerance, plan.counts
        )
        if doubts := plan.doubts():
            verdict, notes = "inconclusive", [*notes, *doubts]
    why_it_ended = "Interrupted: these are the results so far." if interrupted else campaign.broken_off
    if why_it_ended:
        verdict = "fail" if findings else "inconclusive"
        notes = [why_it_ended, *notes]
    return Report(
        verdict=verdict,
        findings=findings,
        draws=campaign.draws,
        seed=settings.seed,
        alpha=settings.alpha,
        tolerance=settings.tolerance,
        subject=campaign.runner.subject.name,
        seconds=time.monotonic() - began,
        coverage=coverage,
        notes=[*notes, *_notes_on_the_run(campaign, interrupted), *_notes_on_instances(campaign, plan)],
        interrupted=interrupted,
        draws_to_first_finding=campaign.first_finding_at if findings else None,
    )


def _verify_by_statistics(
    runner: Runner,
    target: Any,
    instances: list[Instance] | None,
    settings: Settings,
    has_default_draws: bool,
    earlier: Sequence[Finding],
    progress: Progress | None,
) -> Report:
    began = time.monotonic()
    try:
        runner.open(first_call_timeout(settings.timeout), settings.seconds + START_SECONDS + LAST_CALL_SECONDS)
    except Unavailable as error:
        return Report(
            verdict="inconclusive",
            findings=[],
            draws=0,
            seed=settings.seed,
            alpha=settings.alpha,
            tolerance=settings.tolerance,
            subject=runner.subject.name,
            seconds=time.monotonic() - began,
            notes=[str(error)],
        )
    if has_default_draws:
        settings = replace(settings, draws=DEFAULT_DRAWS[runner.subject.is_batch])
    nulls = partial(
        null_for,
        seconds=_reference_seconds(settings.seconds, instances),
        sampler_seconds=OWN_SAMPLER_SHARE * settings.seconds + 1,
    )
    campaign = Campaign(runner, settings, progress, nulls, began=min(time.monotonic(), began + START_SECONDS))
    plan: Plan
    if instances is None:
        plan = FamilySearch(campaign, earlier, target)
    else:
        plan = GivenInstances(campaign, earlier, instances)
    try:
        plan.run()
    except KeyboardInterrupt:
        return _report(campaign, plan, began, interrupted=True)
    return _report(campaign, plan, began, interrupted=False)


def verify(
    sampler: Any,
    target: Any,
    *,
    alpha: float = 1e-6,
    draws: int | None = None,
    seconds: float | None = None,
    tolerance: float = 0.0,
    rng: Seed = None,
    method: str = "statistics",
    source: str | None = None,
    timeout: float = 15.0,
    jobs: int = 1,
    client: Any = None,
    isolate: bool = False,
    earlier: Sequence[Finding] = (),
    progress: Progress | None = None,
) -> Report:
    """Look for a fault in a sampler. A right one fails with probability at most `alpha`.

    Parameters
    ----------
    sampler : callable, Command or str
        `f(instance, rng)`, `f(instance, rng, size)` for a batch, a program, or a name as on the command line.
    target : family, Instance or list of Instance
        What to test on. A finding on a family is shrunk.
    alpha : float
        The chance of a false alarm in the whole run.
    draws, seconds : int and float, optional
        The budget. With neither, both have defaults. `seconds` bounds the whole call to within a few seconds.
    tolerance : float
        The total variation allowed to an approximate sampler.
    rng : int or numpy.random.Generator, optional
        The seed. Under a draw budget alone it repeats the run.
    method : {"statistics", "trace"}
        "trace" finds the law exactly: see `trace`.
    source : {"numpy", "random"}, optional
        With `method="trace"`, the kind of `rng` that the sampler takes.
    timeout : float
        The seconds after which a call is a hang. First calls, large instances and slow samplers get more.
    jobs : int
        How many worker processes share the calls.
    client : distributed.Client, optional
        A Dask cluster to share the calls.
    isolate : bool
        Use a worker even for one job, so that a native crash or hang is a finding.
    earlier : sequence of Finding
        Findings to try first.
    progress : callable, optional
        Called with what is going on and the share of the budget spent.

    Returns
    -------
    Report
        The verdict, with the findings or what is ruled out. Ctrl-C ends the run with what it has found.
    """
    alpha, tolerance = (
        number_between("alpha", alpha, 0, 1),
        number_between("tolerance", tolerance, 0, 1, low_allowed=True),
    )
    timeout, seed, instances = number_between("timeout", timeout, 0, math.inf), seed_from(rng), given_instances(target)
    max_draws = math.inf if draws is None else whole_number("draws", draws, 1)
    max_seconds = math.inf if seconds is None else number_between("seconds", seconds, 0, math.inf)
    one_of("method", method, ("statistics", "trace"))
    has_default_budget = draws is None and seconds is None
    if has_default_budget:
        max_seconds = DEFAULT_SECONDS
    if method == "trace":
        from .trace.verdict import verify_by_tracing

        if jobs != 1 or client is not None:
            raise InputError("tracing follows one branch after another, so it takes neither jobs nor a Dask client")
        settings = Settings(0, tolerance, max_draws, max_seconds, timeout, seed)
        return verify_by_tracing(sampler, target, instances, source, settings, progress, isolate, earlier)
    if source is not None:
        raise InputError('source goes with method="trace" (--trace); otherwise rng is always a numpy Generator')
    settings = Settings(alpha, tolerance, max_draws, max_seconds, timeout, seed)
    with closing(_runner(sampler, whole_number("jobs", jobs, 1), client, isolate)) as runner:
        return _verify_by_statistics(runner, target, instances, settings, has_default_budget, earlier, progress)
