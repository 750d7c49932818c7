"""The outcome of replaying several counterexamples."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..verification.report import Finding, Report


@dataclass
class Replays:
    """Each file has a report, or the error that kept it from being replayed."""

    reports: dict[str, Report] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        """A pass only if every file passed."""
        verdicts = {report.verdict for report in self.reports.values()}
        if "fail" in verdicts:
            return "fail"
        return "pass" if verdicts == {"pass"} and not self.errors else "inconclusive"

    @property
    def findings(self) -> list[Finding]:
        return [finding for report in self.reports.values() for finding in report.findings]

    @property
    def summary(self) -> str:
        counts = Counter(report.verdict for report in self.reports.values())
        counts["not replayed"] = len(self.errors)
        parts = ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
        return f"{counts.total()} counterexamples ({parts})"

    def to_json(self) -> dict[str, Any]:
        """`verdict` and `findings` are where one report has them, since a pattern may match one file or many."""
        return {
            "format": "isowalk-replays",
            "version": 1,
            "verdict": self.verdict,
            "findings": [finding.to_json() for finding in self.findings],
            "reports": [{"file": file, **report.to_json()} for file, report in self.reports.items()],
            "errors": [{"file": file, "message": error} for file, error in self.errors.items()],
        }
