"""`self_check`: the paper's claims and isowalk's own samplers, against the exact references."""

import itertools
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ...instances import Instance, IsowalkError, MixingWarning, Seed, TooLargeError
from ...instances.base import require_instance
from ...instances.errors import TooRoundedError, number_between, whole_number
from .. import families
from ..engine.campaign import Progress, seed_from
from ..engine.findings import coverage_from
from ..engine.verdict import USEFUL_BOUND
from ..families.recipe import members
from ..families.simpler import complexity, simpler
from ..report import Check, Finding, Report
from ..statistics.evalues import nth_share
from . import entropy_checks, exact_checks, sampler_checks
from .case import Case, Claim, NotApplicable, Violation
from .sampler_checks import TRIALS_A_CASE

CLAIMS = [*exact_checks.CLAIMS, *sampler_checks.CLAIMS, *entropy_checks.CLAIMS]


def _instances(count: int, seed: int) -> list[Instance]:
    shares = [
        (families.trees(max_elements=9), 0.2),
        (families.trees(parallel_edges=True, self_loops=True, zero_weights=True, max_elements=8), 0.17),
        (families.trees(extreme_weights=True, parallel_edges=True, max_elements=7), 0.13),
        (families.kdpps(7), 0.25),
        (families.tables(6), 0.1),
        (families.matroids(8), 0.05),
        (families.dpps(6), 0.06),
        (families.projection_dpps(6), 0.04),
    ]
    found: dict[Instance, None] = {}
    for strategy, part in shares:
        fresh = [each for each in members(strategy, round(1.6 * part * count) + 4, seed) if each not in found]
        found |= dict.fromkeys(fresh[: round(part * count) + 1])
    return sorted(found, key=complexity)


def _violation(claim: Claim, case: Case, line: Check) -> str | None:
    before = case.draws
    try:
        margin = claim.check(case)
        line.instances += 1
        line.margin = line.margin if margin is None else max(margin, line.margin or 0)
    except (NotApplicable, TooLargeError, TooRoundedError):
        pass
    except Violation as violation:
        return str(violation)
    except Exception as error:
        if isinstance(error, IsowalkError) and case.is_alone:  # about the user's instance, such as its rank
            raise
        return f"the check raised {type(error).__name__}: {error}"
    finally:
        line.draws += case.draws - before
    return None


def _shrunk(claim: Claim, finding: Finding, fresh_case: Callable[[Instance], Case], line: Check) -> Finding:
    for instance in simpler(finding.instance):
        if message := _violation(claim, fresh_case(instance), line):
            return _shrunk(claim, replace(finding, instance=instance, message=message), fresh_case, line)
    return finding


def self_check(
    instance: Instance | None = None,
    *,
    instances: int = 320,
    alpha: float = 1e-6,
    draws: int | None = None,
    rng: Seed = None,
    progress: Progress | None = None,
) -> Report:
    """Run every check on about `instances` generated instances, or on the one given. One α covers the run."""
    began, seed, alpha = time.monotonic(), seed_from(rng), number_between("alpha", alpha, 0, 1)
    pool = (
        _instances(whole_number("instances", instances, 1), seed) if instance is None else [require_instance(instance)]
    )
    lines = {claim.name: Check(claim.name, claim.words) for claim in CLAIMS}
    findings, coverage, retries = [], [], itertools.count()
    notes: list[str] = []

    def fresh_case(smaller: Instance) -> Case:
        retry = next(retries)
        return Case(smaller, seed + 1 + retry, alpha / 2 * nth_share(retry), is_alone=False)

    each_test = None if draws is None else max(whole_number("draws", draws, 1) // (TRIALS_A_CASE * len(pool)), 1)
    done = 0
    with warnings.catch_warnings(action="ignore", category=MixingWarning), suppress(KeyboardInterrupt):
        for each in pool:
            case = Case(each, seed, alpha / (2 * len(pool)), is_alone=instance is not None, draws=each_test)
            for number, claim in enumerate(CLAIMS):
                line = lines[claim.name]
                if progress:
                    progress("checking", (done + number / len(CLAIMS)) / len(pool))
                if not line.failed and (message := _violation(claim, case, line)):
                    line.failed = True
                    findings.append(Finding(claim.name, each, message))
                    if instance is None:
                        findings[-1] = _shrunk(claim, findings[-1], fresh_case, line)
            if case.fits:  # one bound an instance: that of its least covered method
                risk = alpha / (len(pool) * len(case.fits))
                coverage.append(max((coverage_from(trial, risk) for trial in case.fits), key=lambda c: c.event_bound))
            if instance is not None:
                notes += [f"Note: {note}." for note in case.null.notes]
            done += 1
    is_complete = done == len(pool)
    if not is_complete:
        notes.append(f"Interrupted after {done} of {len(pool)} instances.")
    elif not (is_useful := bool(coverage) and max(each.event_bound for each in coverage) <= USEFUL_BOUND):
        notes.append(f"No method with a guarantee drew enough to bound every element's error below {USEFUL_BOUND}.")
    verdict = "fail" if findings else "pass" if is_complete and is_useful else "inconclusive"
    subject = f"isowalk's own samplers and claims, on {repr(instance) if instance is not None else f'{done} instances'}"
    taken = sum(line.draws for line in lines.values())
    return Report(
        verdict,
        findings,
        taken,
        seed,
        alpha,
        0,
        subject,
        time.monotonic() - began,
        coverage,
        list(lines.values()),
        notes,
        not is_complete,
    )
