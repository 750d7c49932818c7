"""One stream of draws on one instance, with the hard checks and the trial that it feeds."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...instances import Array, InputError, Instance, SpanningTrees
from ..report import Finding
from ..statistics.events import NONE, Event, Evidence
from ..statistics.fault_rate import FaultCount
from ..statistics.null import NullLaw
from ..statistics.trial import Trial
from .draws import Draws, merged_edges
from .findings import finding_from, plainest

MERGED_NOTE = " (vertex pairs cannot tell parallel edges apart, so each bundle counts as its first edge)"
LARGE_UNCERTAINTY = 0.01  # a distance beyond it is never passed as rounding


def _log_likelihood(null: NullLaw, draws: Draws) -> float:
    chances = null.chance_bounds(null.describe(draws.rows, draws.is_well_formed), len(draws.rows))
    return float(np.log(np.maximum(chances, 1e-300)).sum())


class Probe:
    """With an `alpha`, its draws are a test in their own right; without, they only raise suspicions."""

    def __init__(
        self,
        instance: Instance,
        null_for: Callable[[Instance], NullLaw],
        tolerance: float,
        alpha: float | None = None,
        focus: Event | None = None,
        entropy: tuple[int, ...] = (),
    ) -> None:
        self.instance, self.entropy = instance, entropy
        self._null_for, self._tolerance, self.focus = null_for, tolerance, focus
        self.threshold = math.inf if alpha is None else -math.log(alpha)
        self.trial: Trial | None = None
        self.finding: Finding | None = None
        self.faults = FaultCount()  # of the draws behind a hard finding
        self.generation = 0  # how many probes of this instance it has replaced
        self.is_merged = False  # the draws do not tell parallel edges apart
        self._key_meaning: str | None = None
        self._strict: Trial | None = None  # the same draws, with only LARGE_UNCERTAINTY allowed for rounding
        self._complaint = ""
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
    def log_evalue(self) -> float:
        return self.evidence[0].log_evalue

    @property
    def has_one_outcome(self) -> bool:
        return self.trial is not None and self.trial.null.has_one_outcome

    @property
    def strict_log_evalue(self) -> float:
        """The score if the kernel's rounding could excuse only a small distance."""
        return self._strict.all_evidence()[0].log_evalue if self._strict else self.log_evalue

    def _begin(self, draws: Draws) -> Trial:
        """The first draws settle how all are read."""
        instance = self.instance
        self._key_meaning = draws.key_meaning
        self.is_merged = draws.is_merged and draws.key_meaning is None
        if draws.by_keys:  # they choose one of two trials, so each has half of α
            self.threshold += math.log(2)
        if self.is_merged and isinstance(instance, SpanningTrees):
            instance = merged_edges(instance)
        null = self._null_for(instance)
        if null.uncertainty > LARGE_UNCERTAINTY:
            self._strict = Trial(null, self._tolerance, None, self.entropy, LARGE_UNCERTAINTY)
        return Trial(null, self._tolerance, self.focus, self.entropy)

    def _as_read(self, draws: Draws, null: NullLaw) -> Draws:
        draws = draws.by_keys.get(self._key_meaning or "", draws)
        if draws.is_merged != self.is_merged and draws.is_well_formed.any():
            raise InputError("on a graph with parallel edges, give all draws in one form: pairs, keyed or numbers")
        return max(draws, draws.as_masks, key=partial(_log_likelihood, null)) if draws.as_masks else draws

    def _complaint_about(self, draws: Draws, index: int) -> tuple[str, tuple[int, ...]]:
        if not draws.is_well_formed[index]:
            return draws.complaint, ()
        elements = tuple(e for e in draws.rows[index].tolist() if e < self.instance.n)
        but = " but for rounding" if self.instance.uncertainty else ""
        return f"the draw {self.instance.set_name(elements)[:400]} has probability 0{but}", elements

    def _hard_finding(self, draws: Draws, is_sound: Array) -> Finding:
        """About the first unsound draw of the batch that has just been added."""
        first = int(is_sound.argmin())
        complaint, elements = self._complaint_about(draws, first)
        kind = "impossible" if draws.is_well_formed[first] else "malformed"
        message = f"{complaint} (draw {self.draws - len(is_sound) + first + 1:,})"
        faulty = int(np.count_nonzero(~is_sound))
        self.faults = FaultCount(faulty, self.draws - faulty)
        return Finding(kind, self.instance, message, None, "0", None, self.draws, elements=elements)

    def add(self, draws: Draws) -> None:
        trial = self.trial = self.trial or self._begin(draws)
        draws = self._as_read(draws, trial.null)
        self._evidence = None
        is_possible = trial.add(draws.rows, draws.is_well_formed)
        if self._strict:
            self._strict.add(draws.rows, draws.is_well_formed)
        # No reading of a rounded kernel gives a malformed draw, though one may give a set that this one does not.
        is_sound = draws.is_well_formed if trial.allowance else is_possible
        if not self._tolerance and not is_sound.all():
            self.finding = self._hard_finding(draws, is_sound)
            return
        if not self._complaint and not is_possible.all():
            self._complaint = self._complaint_about(draws, int(is_possible.argmin()))[0]
        if self.threshold < math.inf and self.log_evalue >= self.threshold:
            finding = finding_from(trial, plainest(self.evidence, self.threshold), self._tolerance)
            message = finding.message
            if finding.kind == "impossible":
                message += f"; for one, {self._complaint}"
            if self.is_merged:
                message += MERGED_NOTE
            self.finding = replace(finding, instance=self.instance, message=message)
