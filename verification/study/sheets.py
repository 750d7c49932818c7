"""A study's results as tables and as JSON."""

import dataclasses
import html
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ...instances import TooLargeError
from ...instances.errors import as_plain_text, as_printable, one_of

if TYPE_CHECKING:
    from .laboratory import Study

DEFAULT_SECTIONS = ("constants", "rayleigh")


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: list[str]
    rows: list[list[str]]
    remarks: list[str]


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _sheet(title: str, columns: list[str], rows: Iterable[Iterable[Any]], *remarks: str) -> Sheet:
    return Sheet(title, columns, [list(map(_cell, row)) for row in rows], list(remarks))


def _interval(bracket: Any) -> str:
    if math.isinf(bracket.lower) or bracket.upper > 1e15:
        return f"[{bracket.lower:g}, inf]"
    ends = (bracket.lower, ROUND_FLOOR), (bracket.upper, ROUND_CEILING)
    return "[{}, {}]".format(*(Decimal(end).quantize(Decimal("0.000001"), rounding) for end, rounding in ends))


def _constants(findings: "Findings") -> tuple[Sheet, dict[str, Any]]:
    studies, remarks = [findings.study], ["Lower ends are proved. Upper ends are those of a witness ν, with 80 digits."]
    try:
        studies.append(findings.study.transformed)
    except TooLargeError as error:
        remarks.append(f"Not transformed: {error}.")
    measures: dict[str, Callable[[Any], Any]] = {
        "elements n": lambda each: each.law.n,
        "sets": lambda each: len(each.law.sets),
        "largest marginal": lambda each: float(max(each.law.marginals, default=0)),
        "C": lambda each: _interval(each.entropy_constant),
        "  lower end by": lambda each: each.entropy_constant.lower_source,
        "  k": lambda each: each.law.k,
        "C̄": lambda each: _interval(each.complement_constant),
        "  lower end by ": lambda each: each.complement_constant.lower_source,
        "  (n−k)·ln(n/k)": lambda each: each.slides_bound,
        "  (n−k)·max(1, ln(1/p_max))": lambda each: each.corrected_bound,
    }
    names = ("entropy_constant", "complement_constant", "slides_bound", "corrected_bound")
    data = [{"n": each.law.n, "k": each.law.k, **{name: getattr(each, name) for name in names}} for each in studies]
    rows = ([name, *map(measure, studies)] for name, measure in measures.items())
    sheet = _sheet("Contraction constants", ["", "as given", "transformed"][: len(studies) + 1], rows, *remarks)
    return sheet, data[0] | {"transformed": data[1] if len(data) > 1 else None}


def _proof(findings: "Findings") -> tuple[Sheet, dict[str, Any]]:
    steps = findings.study.proof_steps(findings.nu)
    rows = ([step.statement, step.left, step.right, step.holds] for step in steps)
    remark = "Each for the worst ν found." if findings.nu is None else "For the ν given."
    return _sheet("The slides' proof", ["step", "left", "right", "holds"], rows, remark), {"proof_steps": steps}


def _conditionals(findings: "Findings") -> tuple[Sheet, dict[str, Any]]:
    found = findings.study.conditionals
    columns = ["deleted", "links", "keep the improvement", "worst link", "its C̄", "its bound", "largest marginal"]
    rows = [
        [
            level.size,
            len(level.links),
            f"{level.share_keeping:.0%}",
            findings.study.instance.set_name(level.worst.deleted),
            level.worst.constant,
            level.worst.improved_bound,
            max(link.largest_marginal for link in level.links),
        ]
        for level in found.levels
    ]
    bounds, terms = found.local_to_global, [term for row in found.concentration for term in row.terms.values()]
    remarks = (
        f"One step up shrinks KL by 1 − κ. Worst-case local-to-global gives κ ≥ {bounds.worst_case:.5f}, the "
        f"average case {bounds.average_case:.5f}; the worst ν found has {bounds.true_contraction:.5f}.",
        f"The concentration identity {'holds exactly' if all(row.holds for row in found.concentration) else 'FAILS'}; "
        f"its smallest term is {float(min(terms, default=0)):.6g}.",
        "The links' constants come from a numerical search, so they and the bounds built on them are estimates.",
    )
    levels = [
        {"size": level.size, "share_keeping": level.share_keeping, "links": level.links} for level in found.levels
    ]
    data = {
        "levels": levels,
        "worst_link": found.worst_link,
        "concentration": found.concentration,
        "local_to_global": bounds,
    }
    return _sheet("Conditionals of the complement", columns, rows, *remarks), {"conditionals": data}


def _mixing(findings: "Findings") -> tuple[Sheet, dict[str, Any]]:
    tolerance, data, remarks = findings.tolerance, [], []
    for chain in findings.study.mixing.values():
        try:
            times = {
                "t_mix": chain.t_mix(tolerance),
                "proved_bound": chain.proved_bound(tolerance),
                "default_steps": chain.default_steps(tolerance),
            }
            data.append(
                {
                    "walk": chain.name,
                    "transformed": chain.is_transformed,
                    "gap": chain.gap,
                    **times,
                    "curves": chain.curves,
                }
            )
        except TooLargeError as error:
            remarks.append(f"Left out: {error}.")
    columns = ["walk", "transformed", "gap", f"t_mix({tolerance:g})", "proved bound", "sampler's default"]
    remarks.append(
        "up-down proposes only outside the set; sampler is the same walk proposing anywhere, as isowalk runs it."
    )
    return _sheet("Mixing, from the worst start", columns, (list(row.values())[:-1] for row in data), *remarks), {
        "mixing": data
    }


def _rayleigh(findings: "Findings") -> tuple[Sheet, dict[str, Any]]:
    result = findings.study.strongly_rayleigh
    data = {
        name: getattr(result, name)
        for name in ("verdict", "reason", "certificate", "witness", "is_negatively_correlated", "is_log_concave")
    }
    covariance = (
        "" if result.is_negatively_correlated else "covariance {} for the pair {}".format(*result.largest_covariance)
    )
    rows: list[list[Any]] = [
        ["strongly Rayleigh", result.verdict, result.reason[:400]],
        ["negatively correlated", result.is_negatively_correlated, covariance],
        ["log-concave", result.is_log_concave, ""],
    ]
    return _sheet("Negative dependence", ["", "", "why"], rows), {"strongly_rayleigh": data}


SECTIONS = {
    "constants": _constants,
    "proof": _proof,
    "conditionals": _conditionals,
    "mixing": _mixing,
    "rayleigh": _rayleigh,
}


def plain(value: Any) -> Any:
    """As JSON holds it: fractions and infinity become text."""
    if hasattr(value, "to_json"):
        return plain(value.to_json())
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        if any(isinstance(key, tuple) for key in value):
            return [{"set": key, "probability": plain(item)} for key, item in value.items()]
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return (
        str(value) if isinstance(value, Fraction) or (isinstance(value, float) and not math.isfinite(value)) else value
    )


class Findings:
    """The sections asked for. One that is past a limit is named in `refused`, unless all are."""

    def __init__(self, study: "Study", sections: Iterable[str] | str, nu: Any, tolerance: float) -> None:
        self.study, self.nu, self.tolerance = study, nu, tolerance
        self.sheets: dict[str, Sheet] = {}
        self.refused: dict[str, str] = {}
        self._data: dict[str, Any] = {}
        names = [sections] if isinstance(sections, str) else list(sections)
        for name in names:
            one_of("section", name, (*SECTIONS, "all"))
        for name in SECTIONS if "all" in names else dict.fromkeys(names):
            try:
                self.sheets[name], data = SECTIONS[name](self)
                self._data |= data
            except TooLargeError as error:
                self.refused[name] = str(error)
        if self.refused and not self.sheets:
            raise TooLargeError(next(iter(self.refused.values())))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "isowalk-study",
            "version": 1,
            "name": self.study.name,
            **plain(self._data),
            "refused": self.refused,
        }

    def plot(self) -> Any:
        """A matplotlib Figure of the sections that have one, or None."""
        from .plots import plot

        return plot(self)

    def __repr__(self) -> str:
        from rich.cells import cell_len

        lines = [f"Study of {self.study.name}"]
        for sheet in self.sheets.values():
            rows = [sheet.columns, *sheet.rows]
            widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
            padded = (
                "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
                for row in rows
            )
            lines += ["", sheet.title, *(f"  {line.rstrip()}" for line in padded), *sheet.remarks]
        return as_printable("\n".join([*lines, *(f"\nNo {name}: {reason}." for name, reason in self.refused.items())]))

    def _repr_html_(self) -> str:
        def tag(name: str, texts: Iterable[str]) -> str:
            return "".join(f"<{name}>{html.escape(as_plain_text(text))}</{name}>" for text in texts)

        parts = []
        for sheet in self.sheets.values():
            rows = "".join(
                f"<tr>{row}</tr>" for row in [tag("th", sheet.columns), *(tag("td", row) for row in sheet.rows)]
            )
            parts.append(f"{tag('h2', [sheet.title])}<table>{rows}</table>{tag('p', sheet.remarks)}")
        return "".join(parts) + tag("p", (f"No {name}: {reason}." for name, reason in self.refused.items()))
