"""What a run of the harness found."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..instances import Instance, IsowalkError
from ..instances.errors import as_printable, rounded_up

HARD_KINDS = ("exception", "crash", "hang", "malformed", "impossible")
KINDS = (*HARD_KINDS, "bias", "missing", "dependence", "repeated-stream", "too-even")


@dataclass(frozen=True)
class Finding:
    """A confirmed fault. Its figures come from the draws that confirmed it.

    `kind` is one of KINDS, or the name of a check of `self_check`.
    """

    kind: str
    instance: Instance
    message: str
    event: dict[str, Any] | None = None  # its "form" and "items", for a replay to look at first
    expected: str | None = None  # exact where it is a fraction
    observed: float | None = None
    draws: int = 0
    detail: str = ""  # a traceback, or a program's last words
    elements: tuple[int, ...] = ()  # those that the message is about
    frequencies: tuple[tuple[str, float, float], ...] = field(default=(), repr=False)  # name, expected, observed
    history: tuple[tuple[int, float], ...] = field(default=(), repr=False)  # draws, observed distance
    is_traced: bool = False  # then the frequencies are the sampler's exact probabilities
    rate: tuple[float, float] | None = None  # of a hard fault among the draws: a 99% confidence interval

    @property
    def is_hard(self) -> bool:
        """Whether one draw shows it, with no statistics."""
        return self.kind in HARD_KINDS and self.event is None

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "instance": self.instance.to_json()}


@dataclass(frozen=True)
class Coverage:
    """What the draws on one instance rule out. All of a report's bounds hold together with probability 1 - α."""

    instance: Instance
    draws: int
    event_bound: float  # on the error in the probability of any element, or of any pair tested
    distance_bound: float | None  # on total variation; None where the outcomes are too many to list
    outcomes: int | None
    pairs: int  # how many were tested
    is_exact: bool  # false where the draws were compared with isowalk's own sampler
    history: tuple[tuple[int, float], ...] = field(default=(), repr=False)
    is_merged: bool = False  # the draws were vertex pairs, so the bounds are for the law with parallel edges merged

    @property
    def cells(self) -> list[str]:
        whole = "not claimed" if self.distance_bound is None else rounded_up(self.distance_bound)
        outcomes = f"{self.outcomes:,}" if self.outcomes else "too many"
        return [repr(self.instance), f"{self.draws:,}", outcomes, rounded_up(self.event_bound), whole]

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "instance": repr(self.instance)}


@dataclass
class Check:
    """One line of the self-check. `margin` is the largest share of its limit that any instance used."""

    name: str
    claim: str
    instances: int = 0
    draws: int = 0
    margin: float | None = None
    failed: bool = False


@dataclass(frozen=True)
class Report:
    """`verdict` is "pass", "fail" or "inconclusive"; `draws` counts all that were taken."""

    verdict: str
    findings: list[Finding]
    draws: int
    seed: int
    alpha: float
    tolerance: float
    subject: str
    seconds: float
    coverage: list[Coverage] = field(default_factory=list, repr=False)
    checks: list[Check] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False
    draws_to_first_finding: int | None = None

    @property
    def is_traced(self) -> bool:
        return not self.alpha

    @property
    def event_bound(self) -> float | None:
        """No element, or pair tested, is off by more than this on any instance covered."""
        return max((covered.event_bound for covered in self.coverage), default=None)

    @property
    def distance_bound(self) -> float | None:
        """Total variation is at most this on every instance covered whose outcomes can be listed."""
        return max((c.distance_bound for c in self.coverage if c.distance_bound is not None), default=None)

    def ruled_out(self) -> list[str]:
        """What the draws rule out, in words."""
        if not self.coverage:
            return []
        count, certainty = len(self.coverage), "by tracing" if self.is_traced else f"confidence 1 - {self.alpha:g}"
        bounds = sorted(c.distance_bound for c in self.coverage if c.distance_bound is not None)
        lines = [
            f"On {'the instance' if count == 1 else f'each of the {count} instances'} covered, no element and no pair "
            f"tested is off by more than {rounded_up(self.event_bound or 0)} ({certainty})."
        ]
        if len(bounds) == 1 or (bounds and bounds[0] == bounds[-1]):
            some = "" if len(bounds) == count else f" on {len(bounds)} of them"
            lines.append(f"Total variation is at most {rounded_up(bounds[-1])}{some}.")
        elif bounds:
            median = bounds[len(bounds) // 2]
            lines.append(
                f"Total variation is at most {rounded_up(bounds[-1])} on {len(bounds)} of them, and at most "
                f"{rounded_up(median)} on half of those."
            )
        if len(bounds) < count:
            lines.append(
                f"For {'it' if count == 1 else f'{count - len(bounds)} of them'} the outcomes are too many to list: "
                "elements, "
                "pairs, subset counts and log-weight were tested, and nothing is claimed of the whole law."
            )
        if compared := sum(not covered.is_exact for covered in self.coverage):
            lines.append(
                f"For {'it' if count == 1 else f'{compared} of them'} exact arithmetic is out of reach too, so the "
                "draws were compared with isowalk's own sampler, and the claim rests on that being right."
            )
        if merged := sum(covered.is_merged for covered in self.coverage):
            lines.append(
                f"For {'it' if count == 1 else f'{merged} of them'} these bounds are for the law with parallel edges "
                "merged: the draws did not say which of those they held, so that choice was not examined. Element "
                "numbers would say it."
            )
        return lines

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "isowalk-report",
            "version": 1,
            **vars(self),
            "findings": [finding.to_json() for finding in self.findings],
            "event_bound": self.event_bound,
            "distance_bound": self.distance_bound,
            "coverage": [covered.to_json() for covered in self.coverage],
            "checks": list(map(asdict, self.checks)),
        }

    @property
    def facts(self) -> str:
        tolerance = f", tolerance {self.tolerance:g}" if self.tolerance else ""
        effort, risk = ("runs", "traced") if self.is_traced else ("draws", f"alpha {self.alpha:g}")
        return f"{self.draws:,} {effort}, {self.seconds:.1f} s, {risk}{tolerance}, seed {self.seed}"

    @property
    def headline(self) -> str:
        return f"{self.verdict.upper()}: {self.subject} ({self.facts})"

    def __str__(self) -> str:
        lines = [self.headline]
        for finding in self.findings:
            lines += [f"{finding.kind}: {finding.message}", f"  on {finding.instance!r}"]
            lines += [f"  | {line}" for line in finding.detail.splitlines()]
        return as_printable("\n".join([*lines, *([] if self.findings else self.ruled_out()), *self.notes]))


class VerificationError(IsowalkError, AssertionError):
    """`assert_correct` did not get a pass; `.report` says why."""

    def __init__(self, report: Report, advice: str = "") -> None:
        super().__init__(f"{report}{advice}")
        self.report, self.advice = report, advice

    def __reduce__(self) -> Any:
        return type(self), (self.report, self.advice)
