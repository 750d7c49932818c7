"""`verify(method="trace")`: tracing over a family or a list, with the same reports."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sympy import Rational

from ...instances import InputError, Instance, TooLargeError
from ..engine.campaign import Progress, Settings
from ..engine.findings import MOST_BARS
from ..engine.named import load
from ..engine.plans import FEWEST_COVERED, POOL
from ..engine.shrinking import MOST_CANDIDATES, candidates
from ..engine.sources import Source, function_name
from ..families.recipe import members, recipe_of
from ..families.simpler import complexity
from ..report import Coverage, Finding, Report
from .exploration import Trace, trace

THRESHOLD = 1e-12  # of total variation: what the rounding of a sampler's own floats may add
USEFUL_WIDTH = 0.01
MOST_BRANCHES = 4000  # on one member of a family
MOST_MISSES = 4  # members in a row that are too large to trace


def _spelled(value: Rational) -> str:
    return str(value) if value.q < 10**9 else f"{float(value):.15g}"


def _finding(instance: Instance, result: Trace, allowed: float) -> Finding | None:
    if result.distance.lower <= allowed:
        return None
    impossible = {
        ("impossible", f"the draw {instance.set_name(S)} has probability 0"): mass
        for S, mass in result.table.items()
        if S not in result.target
    }
    faults, about = result.faults | impossible, "at least " * bool(result.unexplored)
    ending = f"; the total variation is {result.distance!r}"
    if sum(faults.values()) > allowed:
        (kind, words), mass = max(faults.items(), key=lambda item: item[1])
        return Finding(
            kind,
            instance,
            f"{words}, with probability {about}{_spelled(mass)}{ending}",
            None,
            "0",
            float(mass),
            result.branches,
        )
    ranked = sorted(result.target, key=lambda S: result.target[S] - result.table.get(S, 0))
    seen, right = result.table[ranked[0]], result.target[ranked[0]]
    message = (
        f"the outcome {instance.set_name(ranked[0])} has probability {about}{_spelled(seen)}; {_spelled(right)} is "
        f"right{ending}"
    )
    bars = tuple(
        (instance.set_name(S), float(result.target[S]), float(result.table.get(S, 0)))
        for S in sorted(ranked[:MOST_BARS])
    )
    return Finding(
        "bias",
        instance,
        message,
        None,
        _spelled(right),
        float(seen),
        result.branches,
        "",
        ranked[0],
        bars,
        is_traced=True,
    )


class _Tracer:
    def __init__(
        self, function: Any, source: str | None, settings: Settings, most_branches: float, progress: Progress | None
    ) -> None:
        self._function, self._source, self._settings = function, source, settings
        self._most_branches, self._progress, self._began = most_branches, progress, time.monotonic()
        self.branches, self.coverage = 0, list[Coverage]()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def spent(self) -> float:
        return max(self.seconds / self._settings.seconds, self.branches / self._settings.draws)

    def examine(self, instance: Instance, share: float) -> Finding | None:
        """With this share of what is left of the budget."""
        settings = self._settings
        if self._progress:
            self._progress("tracing", self.spent)
        seconds = min(max((settings.seconds - self.seconds) * share, 1e-3), 1e9)
        branches = int(max(min(self._most_branches, (settings.draws - self.branches) * share, 1e9), 1))
        result = trace(self._function, instance, self._source, seconds=seconds, branches=branches)
        self.branches, self._source = self.branches + result.branches, result.source
        finding = _finding(instance, result, settings.tolerance + THRESHOLD)
        if not finding and result.unexplored <= USEFUL_WIDTH:
            bound = math.nextafter(float(result.distance.upper), 1) if result.distance.upper else 0.0
            self.coverage.append(
                Coverage(instance, result.branches, bound, bound, len(result.target), math.comb(instance.n, 2), True)
            )
        return finding

    def first_finding(self, pool: Sequence[Instance]) -> Finding | None:
        misses = 0
        for instance in pool:
            if self.spent >= 1 or misses >= MOST_MISSES:
                break
            covered = len(self.coverage)
            with suppress(TooLargeError):
                if finding := self.examine(instance, 0.25):
                    return finding
            misses = 0 if len(self.coverage) > covered else misses + 1
        return None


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
    if isinstance(sampler, Source):
        raise InputError("only a Python function can be traced, and not a command")
    name, function = (sampler, load(sampler)) if isinstance(sampler, str) else (function_name(sampler), sampler)
    tracer = _Tracer(function, source, settings, math.inf if instances else MOST_BRANCHES, progress)
    finding, needed, interrupted = None, len(instances or ()) or FEWEST_COVERED, False
    try:
        for index, instance in enumerate(instances or ()):
            if finding := tracer.examine(instance, 1 / (needed - index)):
                break
        if instances is None:
            pool, recipe = sorted(members(target, POOL, settings.seed), key=complexity), recipe_of(target)
            finding, needed = tracer.first_finding(pool), min(needed, len(pool))
            while (
                finding
                and recipe
                and (smaller := tracer.first_finding(candidates(finding.instance, [], recipe.admits, MOST_CANDIDATES)))
            ):
                finding = smaller
    except KeyboardInterrupt:
        interrupted = True
    count = sum(instances is not None or (each.outcomes or 0) > 1 for each in tracer.coverage)
    verdict = "fail" if finding else "pass" if count >= needed and not interrupted else "inconclusive"
    notes = [f"A distance of up to {THRESHOLD:g} is put down to the rounding of the sampler's floats."]
    if verdict == "inconclusive":
        notes.append(f"{count} of the {needed} instances that a pass needs were traced to within {USEFUL_WIDTH:g}.")
    elif verdict == "pass" and instances is None:
        notes.append(f"The largest instance covered has {max(each.instance.n for each in tracer.coverage)} elements.")
    findings, coverage = ([finding], []) if finding else ([], tracer.coverage)
    return Report(
        verdict,
        findings,
        tracer.branches,
        settings.seed,
        0.0,
        settings.tolerance,
        name,
        tracer.seconds,
        coverage,
        [],
        notes,
        interrupted,
    )
