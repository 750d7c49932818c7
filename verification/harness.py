"""`verify`: judge a sampler on a family, an instance or a list of instances."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from hypothesis.strategies import SearchStrategy

from ..instances import InputError, Instance, Seed
from ..instances.base import require_instance
from ..instances.errors import brief, number_between, one_of, whole_number
from .engine.campaign import Campaign, Progress, Settings, seed_from
from .engine.named import NamedSource
from .engine.plans import FamilySearch, GivenInstances, Plan
from .engine.runners import DaskRunner, LocalRunner, Runner
from .engine.sources import FunctionSource, Source
from .engine.verdict import judge
from .report import Coverage, Finding, Report

DEFAULT_SECONDS = 55.0  # leaves the start and the report inside a minute
DEFAULT_DRAWS = {False: 500_000, True: 10_000_000}  # one at a time, and in batches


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
    source = (
        sampler
        if isinstance(sampler, Source)
        else NamedSource(sampler)
        if isinstance(sampler, str)
        else FunctionSource(sampler)
    )
    if client is not None:
        return DaskRunner(source, client)
    return LocalRunner(source, jobs) if jobs > 1 or isolate else Runner(source)


def _report(campaign: Campaign, plan: Plan, subject: str, interrupted: bool) -> Report:
    settings, findings = campaign.settings, list(campaign.findings.values())
    coverage: list[Coverage]
    if findings:
        verdict, coverage, notes = "fail", [], []
        if plan.unshrunk:
            notes = ["Shrinking did not finish, so a smaller instance may show the fault too."]
    else:
        verdict, coverage, notes = judge(plan.probes, plan.needed, settings.alpha, settings.tolerance, plan.counts)
    if interrupted:
        verdict, notes = verdict if findings else "inconclusive", ["Interrupted: these are the results so far.", *notes]
    elif campaign.met_time_cap:
        notes.append(
            f"The time cap of {settings.seconds:g} s limited the run, so a rerun may take other draws; a draw "
            "budget alone repeats exactly."
        )
    laws = (probe.trial.oracle.law for probe in plan.probes if probe.trial)
    notes += dict.fromkeys(f"Note: {note}." for law in laws if law for note in law.notes)
    return Report(
        verdict,
        findings,
        campaign.draws,
        settings.seed,
        settings.alpha,
        settings.tolerance,
        subject,
        campaign.seconds,
        coverage,
        [],
        notes[:8],
        interrupted,
        campaign.first_finding_at if findings else None,
    )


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

    `sampler` is `f(instance, rng)`, `f(instance, rng, size)`, a `Command`, or a name as on the command line.
    `target` is a family, an instance or a list of instances. `tolerance` is the total variation allowed to
    an approximate sampler. `draws` and `seconds` bound the run; with neither, both have defaults. A call that
    takes `timeout` seconds is a hang. `jobs` worker processes, or a Dask `client`, share the calls, and
    `isolate` uses a worker even for one job, so that a native crash is a finding. `earlier` findings are
    tried first. Ctrl-C ends the run with what it has found.

    `method="trace"` finds the law exactly, in this process: see `trace`, which `source` belongs to.
    """
    alpha, tolerance = (
        number_between("alpha", alpha, 0, 1),
        number_between("tolerance", tolerance, 0, 1, low_allowed=True),
    )
    timeout, seed, instances = number_between("timeout", timeout, 0, math.inf), seed_from(rng), given_instances(target)
    most_draws = math.inf if draws is None else whole_number("draws", draws, 1)
    most_seconds = math.inf if seconds is None else number_between("seconds", seconds, 0, math.inf)
    one_of("method", method, ("statistics", "trace"))
    if method == "trace":
        from .trace.verdict import verify_by_tracing

        if jobs != 1 or client is not None:
            raise InputError("tracing runs in this process, so it takes neither jobs nor a Dask client")
        most_seconds = DEFAULT_SECONDS if draws is None and seconds is None else most_seconds
        settings = Settings(0, tolerance, most_draws, most_seconds, timeout, seed)
        return verify_by_tracing(sampler, target, instances, source, settings, progress, isolate, earlier)
    if source is not None:
        raise InputError('source goes with method="trace" (--trace); otherwise rng is always a numpy Generator')
    with closing(_runner(sampler, whole_number("jobs", jobs, 1), client, isolate)) as runner:
        runner.open()
        if draws is None and seconds is None:
            most_draws, most_seconds = DEFAULT_DRAWS[runner.source.is_batch], DEFAULT_SECONDS
        campaign = Campaign(runner, Settings(alpha, tolerance, most_draws, most_seconds, timeout, seed), progress)
        plan = (
            FamilySearch(campaign, earlier, target)
            if instances is None
            else GivenInstances(campaign, earlier, instances)
        )
        try:
            plan.run()
        except KeyboardInterrupt:
            return _report(campaign, plan, runner.source.name, True)
    return _report(campaign, plan, runner.source.name, False)
