"""One stream of draws on one instance, with the hard checks and the trial that it feeds."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...instances import InputError, Instance, SpanningTrees
from ..report import Finding
from ..statistics.events import NONE, Event, Evidence
from ..statistics.oracle import Oracle
from ..statistics.trial import Trial
from .draws import Draws, merged_edges
from .findings import finding_from, plainest

MERGED_NOTE = " (vertex pairs cannot tell parallel edges apart, so each bundle counts as its first edge)"


def _log_likelihood(oracle: Oracle, draws: Draws) -> float:
    chances = oracle.chance_bounds(oracle.describe(draws.rows, draws.is_well_formed), len(draws.rows))
    return float(np.log(np.maximum(chances, 1e-300)).sum())


class Probe:
    """With an `alpha`, its draws are a test in their own right; without, they only raise suspicions."""

    def __init__(
        self,
        instance: Instance,
        oracle_for: Callable[[Instance], Oracle],
        tolerance: float,
        alpha: float | None = None,
        focus: Event | None = None,
        entropy: tuple[int, ...] = (),
    ) -> None:
        self.instance, self.entropy = instance, entropy
        self._oracle_for, self._tolerance, self._focus = oracle_for, tolerance, focus
        self.threshold = math.inf if alpha is None else -math.log(alpha)
        self.trial: Trial | None = None
        self.finding: Finding | None = None
        self.seconds_a_draw = 0.0
        self.generation = 0  # how many probes of this instance it has replaced
        self._is_merged, self._complaint = False, ""
        self._evidence: list[Evidence] | None = None

    @property
    def draws(self) -> int:
        return self.trial.draws if self.trial else 0

    @property
    def evidence(self) -> list[Evidence]:
        if self._evidence is None:
            self._evidence = self.trial.all_evidence() if self.trial else [NONE]
        return self._evidence

    @property
    def score(self) -> float:
        return self.evidence[0].score

    @property
    def has_one_outcome(self) -> bool:
        return self.trial is not None and self.trial.oracle.has_one_outcome

    def add(self, draws: Draws) -> None:
        instance = self.instance
        if self.trial is None:
            self._is_merged = draws.is_merged
            judged = merged_edges(instance) if draws.is_merged and isinstance(instance, SpanningTrees) else instance
            self.trial = Trial(self._oracle_for(judged), self._tolerance, self._focus, self.entropy)
        elif draws.is_merged != self._is_merged and draws.is_well_formed.any():
            raise InputError("on a graph with parallel edges, give all draws as vertex pairs or all as element numbers")
        if draws.as_masks:
            draws = max(draws, draws.as_masks, key=partial(_log_likelihood, self.trial.oracle))
        before, self._evidence = self.draws, None
        is_possible = self.trial.add(draws.rows, draws.is_well_formed)
        if not is_possible.all():
            first = int(is_possible.argmin())
            elements = tuple(e for e in draws.rows[first].tolist() if e < instance.n)
            is_impossible = bool(draws.is_well_formed[first])
            complaint = (
                f"the draw {instance.set_name(elements)[:400]} has probability 0" if is_impossible else draws.complaint
            )
            self._complaint = self._complaint or complaint
            if not self._tolerance:
                bad = int((~is_possible).sum())
                message = (
                    f"{complaint} (draw {before + first + 1:,}; {bad:,} of {self.draws:,} draws were impossible or "
                    "malformed)"
                )
                kind = "impossible" if is_impossible else "malformed"
                self.finding = Finding(
                    kind, instance, message, None, "0", bad / self.draws, self.draws, elements=elements
                )
                return
        if self.threshold < math.inf and self.score >= self.threshold:
            finding = finding_from(self.trial, plainest(self.evidence, self.threshold), self._tolerance)
            example = f"; for one, {self._complaint}" if finding.kind == "impossible" else ""
            self.finding = replace(
                finding, instance=instance, message=finding.message + example + MERGED_NOTE * self._is_merged
            )
