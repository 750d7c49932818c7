"""A study's plots."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..verification.study.sections import Sections

COLOURS = {"up-down": "C0", "sampler": "C1", "down-up": "C2", "block": "C3"}


def _constants(sections: Sections, axes: Any) -> None:
    given = sections.data["constants"]
    laws = {"": given, "\ntransformed": given["transformed"]} if given["transformed"] else {"": given}
    rows = [(f"C{name}", law["entropy_constant"], {"k": law["k"]}) for name, law in laws.items()]
    for name, law in laws.items():
        bounds = {"(n−k)·ln(n/k)": law["slides_bound"], "corrected bound": law["corrected_bound"]}
        rows.append((f"complement{name}", law["complement_constant"], bounds))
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


def _conditionals(sections: Sections, axes: Any) -> None:
    levels = sections.study.conditionals.levels
    for level in levels:
        ratios = [link.ratio for link in level.links if np.isfinite(link.ratio)]
        axes.plot([level.size] * len(ratios), ratios, "C0o", alpha=0.3)
    axes.axhline(1, color="C3", linestyle="--")
    axes.set(title="Each link against its improved bound", xlabel="elements deleted", ylabel="constant / bound")
    axes.set_xticks(range(len(levels)))


def _curves(sections: Sections, axes: Any, field: str, title: str) -> None:
    for walk in sections.data["mixing"]["mixing"]:
        distances = np.maximum(getattr(walk["curves"], field), 1e-9)
        style, label = ("--", None) if walk["transformed"] else ("-", walk["walk"])
        axes.semilogy(walk["curves"].steps, distances, COLOURS[walk["walk"]] + style, label=label)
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


def plot(sections: Sections) -> Figure | None:
    panels = [panel for name in sections.data for panel in PANELS.get(name, [])]
    if not panels:
        return None
    columns = min(len(panels), 2)
    rows = (len(panels) + 1) // 2
    figure = Figure((4.8 * columns, 3.3 * rows), layout="constrained")
    for number, panel in enumerate(panels, 1):
        panel(sections, figure.add_subplot(rows, columns, number))
    return figure
