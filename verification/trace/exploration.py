"""`trace`: every branch of a sampler, the most probable first."""

import heapq
import itertools
import math
import os
import random
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from sympy import Rational

from ...instances import Instance, SpanningTrees, Subset
from ...instances.base import require_instance
from ...instances.errors import number_between, one_of, whole_number
from ...reference import exact
from ..engine.draws import Decoder, merged_edges
from ..engine.sources import FunctionSource, NotSupported, exception_words, own_copy
from ..engine.watchdog import Overdue, Watchdog
from .branches import CannotTraceError, Path, Run, Stop, blame
from .lazy import Lazy
from .other_randomness import Generators, fresh_entropy_refused
from .stand_ins import Supply, TracedGenerator, TracedRandom

SOURCES = ("numpy", "random")
OTHER_SOURCE = "try the other source"
TIMEOUT, BRIEF, PATIENT = 15.0, 6.0, 40.0
ALWAYS_REPLAYED, REPLAY_EVERY, FEWEST_REPLAYS = 200, 8, 40
Fault = tuple[str, str]  # a finding's kind, and its words


@dataclass(frozen=True)
class Distance:
    lower: Rational
    upper: Rational

    def __repr__(self) -> str:
        if self.lower == self.upper and self.lower.q < 10**12:
            return f"exactly {self.lower}"
        return f"between {float(self.lower):.6g} and {float(self.upper):.6g}"


@dataclass(frozen=True)
class Trace:
    """`table`, `faults` and `unexplored` together hold all the mass. `distance` brackets the total variation."""

    table: dict[Subset, Rational] = field(repr=False)
    distance: Distance
    unexplored: Rational = field(repr=False)
    faults: dict[Fault, Rational]  # exceptions and malformed draws
    target: dict[Subset, Rational] = field(repr=False)  # the exact law; merged, if the draws are vertex pairs
    branches: int
    source: str


class _Explorer:
    def __init__(self, source: FunctionSource, instance: Instance, form: str, reads_masks: bool) -> None:
        self._reads_masks, self.may_be_masks = reads_masks, not reads_masks
        self._source, self._instance, self._decoder = source, own_copy(instance), Decoder(instance)
        self._rng: Any = TracedRandom() if form == "random" else TracedGenerator()
        self._dice, self._scratch = random.Random(0), np.random.default_rng(0)
        # One ordinary call first, since lazy imports and compilation may take entropy that no draw depends on.
        with suppress(Exception, SystemExit, Overdue), Watchdog(TIMEOUT):
            source.call_once(self._instance, random.Random(0) if form == "random" else np.random.default_rng(0))
        self._others = Generators([self._dice, self._scratch.bit_generator])
        self._decoded: dict[str, Subset | Fault] = {}
        self.masses: dict[Subset | Fault, Fraction] = defaultdict(Fraction)
        self.is_merged, self.runs = False, 0

    def _call(self, run: Run, examples: Any = None) -> Any:
        """The draw as plain data, the exception raised, or None if the run was stopped."""
        self._rng.supply = Supply(run, self._scratch, examples)
        self._watchdog.started = time.monotonic()
        try:
            draw = self._source.call_once(self._instance, self._rng)
            return (
                [_settled(item) for item in draw]
                if isinstance(draw, list)
                else [_settled(draw)]
                if self._instance.k == 1
                else repr(draw)
            )
        except Stop:
            return None
        except Overdue as error:
            raise blame(traceback.extract_tb(error.__traceback__), f"one run took over {TIMEOUT:g} s") from None
        except NotSupported:
            raise
        except (Exception, SystemExit) as error:
            return error

    def _outcome(self, run: Run, examples: Any = None) -> tuple[Subset | Fault | None, Any]:
        result = self._call(run, examples)
        if run.refusal:
            raise run.refusal
        if self._others.have_moved():
            raise self._others.blame(lambda: self._call(Run(tuple(run.path), Fraction(1), self._dice)))
        if run.is_abandoned:
            return None, None
        if isinstance(result, BaseException):
            if isinstance(result, AttributeError) and result.obj is self._rng:
                raise blame(
                    traceback.extract_tb(result.__traceback__),
                    f"this kind of rng has no {result.name!r}: {OTHER_SOURCE}",
                )
            return ("exception", exception_words(result)), result
        if (key := repr(result)) not in self._decoded:
            draws = self._decoder.decode([result])
            self.is_merged |= draws.is_merged
            draws = draws.as_masks if self._reads_masks and draws.as_masks else draws
            self.may_be_masks &= self._reads_masks or draws.as_masks is not None
            elements = tuple(e for e in draws.rows[0].tolist() if e < self._instance.n)
            self._decoded[key] = elements if draws.is_well_formed[0] else ("malformed", draws.complaint)
        return self._decoded[key], None

    def _replay(self, run: Run, outcome: Subset | Fault, error: Any) -> bool:
        """Run the branch again with real numbers, which must end alike. False if floats are too coarse to tell."""
        again = Run(tuple(choice for choice in run.path if not choice[2]), Fraction(1), None)
        try:
            if self._outcome(again, iter([variable.example() for variable in run.variables]))[0] == outcome:
                return True
            failure = None
        except CannotTraceError as refusal:
            failure = refusal
        if any(not each.is_whole and each.high - each.low < 1e-12 for each in run.variables):
            return False
        if error is not None:
            raise blame(
                traceback.extract_tb(error.__traceback__),
                f"it fails on a traced random number ({outcome[1]}), and not on a real one",
            )
        raise failure or blame(
            _definition(self._source.function), "a run did not repeat: the same random choices gave another draw"
        )

    def explore(self, seconds: float | None, most_branches: float, precision: float) -> None:
        deadline, tie = time.monotonic() + (seconds or BRIEF), itertools.count()
        heap: list[tuple[float, int, Fraction, Path, int, Any]] = [(-1.0, next(tie), Fraction(1), (), 0, None)]
        pending, enough, first = Fraction(1), math.inf, None
        with (
            Watchdog(TIMEOUT) as self._watchdog,
            fresh_entropy_refused(lambda reason: self._rng.supply.run.refuse(reason)),
        ):
            while heap and self.runs < min(most_branches, enough):
                _, _, chance, path, length, choice = heapq.heappop(heap)
                run = Run((*path[:length], choice) if choice else (), chance, self._dice)
                outcome, error = self._outcome(run)
                if outcome is not None and run.position < len(run.path):
                    raise blame(
                        _definition(self._source.function), "a run did not repeat: it made fewer random choices"
                    )
                self.runs, pending, taken = self.runs + 1, pending - run.chance, tuple(run.path)
                for other, position, option in run.others:
                    heapq.heappush(heap, (-float(other), next(tie), other, taken, position, option))
                if time.monotonic() >= deadline:
                    if seconds is None and 1000 * pending > 1:
                        seconds, deadline = PATIENT, deadline - BRIEF + PATIENT
                    else:
                        enough = 0
                if outcome is None:
                    continue
                is_due = (
                    self.runs <= ALWAYS_REPLAYED or not self.runs % REPLAY_EVERY or outcome not in self.masses or error
                )
                if not is_due or self._replay(run, outcome, error):
                    self.masses[outcome] += run.chance
                    first = first or (run, outcome, error)
                if pending <= precision:  # a little more often finishes a finite tree
                    enough = min(enough, self.runs + 40)
            for _ in range(FEWEST_REPLAYS - self.runs if first else 0):
                self._replay(*first)  # type: ignore[misc]


def _settled(item: Any) -> Any:
    return (
        item.__index__()
        if type(item) is Lazy
        else tuple(map(_settled, item))
        if isinstance(item, list | tuple)
        else item
    )


def _definition(function: Any) -> list[traceback.FrameSummary]:
    code = getattr(function, "__code__", None)
    return [traceback.FrameSummary(code.co_filename, code.co_firstlineno, code.co_name)] if code else []


def _traced(
    source: FunctionSource,
    instance: Instance,
    form: str,
    limits: tuple[float | None, float, float],
    reads_masks: bool = False,
) -> Trace:
    target = exact(instance).table()
    explorer = _Explorer(source, instance, form, reads_masks)
    explorer.explore(*limits)
    if explorer.is_merged and isinstance(instance, SpanningTrees):
        target = exact(merged_edges(instance)).table()
    masses: dict[Any, Rational] = {outcome: Rational(mass) for outcome, mass in explorer.masses.items()}
    faults = {outcome: mass for outcome, mass in masses.items() if outcome and isinstance(outcome[0], str)}
    table = {outcome: masses[outcome] for outcome in sorted(masses.keys() - faults.keys())}
    unexplored = Rational(1 - sum(explorer.masses.values()))
    # The unexplored mass could all fill a shortfall, or all go where none belongs.
    excess = sum((max(mass - target.get(outcome, 0), 0) for outcome, mass in masses.items()), Rational(0))
    result = Trace(table, Distance(excess, excess + unexplored), unexplored, faults, target, explorer.runs, form)
    if excess and explorer.may_be_masks:
        return min(result, _traced(source, instance, form, limits, True), key=lambda each: each.distance.lower)
    return result


def trace(
    sampler: Callable[..., Any],
    instance: Instance,
    source: str | None = None,
    *,
    seconds: float | None = None,
    branches: int | None = None,
    precision: float = 1e-14,
) -> Trace:
    """The sampler's law, from one run for each branch of its random choices.

    `source` is "random" if the sampler wants a `random.Random` and "numpy" for a Generator; by default numpy,
    unless the sampler plainly asks for the other. Exploring stops at `seconds` or `branches`, or soon after the
    mass left is below `precision`. By default it stops after 6 s if under 0.001 is left by then, and else after
    40 s. Raises `CannotTraceError` rather than guess.
    """
    one_of("source", source, (None, *SOURCES))
    most = math.inf if branches is None else whole_number("branches", branches, 1)
    limits = (
        None if seconds is None else number_between("seconds", seconds, 0, math.inf),
        most,
        number_between("precision", precision, 0, 1, low_allowed=True),
    )
    attempt = partial(_traced, FunctionSource(sampler), require_instance(instance), limits=limits)
    if source is not None:
        return attempt(source)
    try:
        return attempt("numpy")
    except CannotTraceError as error:
        # After any other refusal, a sampler with a fallback of its own could be traced down the wrong path.
        if OTHER_SOURCE not in str(error) and f"networkx{os.sep}utils" not in str(error):
            raise
    return attempt("random")
