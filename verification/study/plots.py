"""A study's plots."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...instances import TooLargeError
from .sheets import Findings


def _constants(findings: Findings, axes: Any) -> None:
    studies = {"": findings.study}
    with suppress(TooLargeError):
        studies["\ntransformed"] = findings.study.transformed
    rows: list[Any] = [(f"C{name}", each.entropy_constant, {"k": each.law.k}) for name, each in studies.items()]
    rows += [
        (
            f"complement{name}",
            each.complement_constant,
            {"(n−k)·ln(n/k)": each.slides_bound, "corrected bound": each.corrected_bound},
        )
        for name, each in studies.items()
    ]
    marks = {"k": "C2x", "(n−k)·ln(n/k)": "C3x", "corrected bound": "C1+"}
    for place, (_, bracket, bounds) in enumerate(rows):
        axes.plot([bracket.lower, bracket.upper], [place, place], "C0|-", linewidth=3, markersize=12, label="bracket")
        for name, value in bounds.items():
            axes.plot(value, place, marks[name], markersize=9, label=name)
    axes.set_yticks(range(len(rows)), [row[0] for row in rows])
    axes.set(title="Constants and their bounds", ylim=(len(rows) - 0.5, -0.5))
    handles, labels = axes.get_legend_handles_labels()
    shown = dict(zip(labels, handles, strict=True))
    axes.legend(shown.values(), shown.keys(), fontsize=7)


def _conditionals(findings: Findings, axes: Any) -> None:
    levels = findings.study.conditionals.levels
    for level in levels:
        ratios = [link.ratio for link in level.links if np.isfinite(link.ratio)]
        axes.plot([level.size] * len(ratios), ratios, "C0o", alpha=0.3)
    axes.axhline(1, color="C3", linestyle="--")
    axes.set(
        title="Each link against its improved bound",
        xlabel="elements deleted",
        ylabel="constant / bound",
        xticks=range(len(levels)),
    )


def _curves(findings: Findings, axes: Any, field: str, title: str) -> None:
    for index, chain in enumerate(findings.study.mixing.values()):
        with suppress(TooLargeError):
            style, label = ("--", None) if chain.is_transformed else ("-", chain.name)
            axes.semilogy(
                chain.curves.steps, np.maximum(getattr(chain.curves, field), 1e-9), f"C{index % 4}{style}", label=label
            )
    axes.set(title=title, xlabel="steps (dashed: transformed)")
    axes.legend(fontsize=7)


PANELS: dict[str, list[Any]] = {
    "constants": [_constants],
    "conditionals": [_conditionals],
    "mixing": [
        partial(_curves, field="total_variation", title="Worst-start total variation"),
        partial(_curves, field="divergence", title="Worst-start KL"),
    ],
}


def plot(findings: Findings) -> Figure | None:
    if not (panels := [panel for name in findings.sheets for panel in PANELS.get(name, [])]):
        return None
    columns, rows = min(len(panels), 2), (len(panels) + 1) // 2
    figure = Figure((4.8 * columns, 3.3 * rows), layout="constrained")
    for number, panel in enumerate(panels, 1):
        panel(findings, figure.add_subplot(rows, columns, number))
    return figure
