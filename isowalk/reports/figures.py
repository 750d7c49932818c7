"""The pictures of a verification report."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..instances import DPP, KDPP, Instance, SpanningTrees
from ..instances.errors import as_plain_text
from ..verification.report import Finding

INK, ACCENT, MUTED = "#24425e", "#c8442f", "#a9b6c2"
MAX_DRAWN, MAX_LABELLED = 600, 30


def _label(value: object, limit: int = 34) -> str:
    """Plain text for matplotlib, which would read dollar signs as mathematics."""
    text = as_plain_text(str(value)).replace("\n", " ")
    return (text if len(text) <= limit else text[: limit - 1] + "…").replace("$", r"\$")


def _graph(instance: SpanningTrees, marked: Sequence[int]) -> Figure:
    import networkx as nx

    skeleton = nx.empty_graph(instance.k + 1)
    skeleton.add_edges_from(instance.edges.tolist())
    places = np.array(list(nx.kamada_kawai_layout(skeleton).values())) if instance.k else np.zeros((1, 2))
    figure = Figure((3.8, 3.4), layout="constrained")
    axes, is_small, seen = figure.subplots(), instance.n <= MAX_LABELLED, Counter[int]()
    along = np.linspace(0, 1, 25)[:, None]
    for element, (u, v) in enumerate(instance.edges):
        seen[instance.bundles[element]] += 1
        nth = seen[instance.bundles[element]]
        a, b = places[min(u, v)], places[max(u, v)]
        if u == v:
            curve = a + 0.14 * nth * np.hstack([np.sin(2 * np.pi * along), 1 - np.cos(2 * np.pi * along)])
        else:  # parallel edges bow out to either side
            curve = a + along * (b - a) + along * (1 - along) * (b - a)[::-1] * [1, -1] * 0.5 * (nth // 2) * (-1) ** nth
        is_marked = element in marked
        axes.plot(*curve.T, color=ACCENT if is_marked else MUTED, linewidth=3 if is_marked else 1.5, zorder=1)
        if is_small and set(instance.weights) != {1}:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(
                curve[10, 0],
                curve[10, 1],
                f"{instance.weights[element]:.3g}",
                ha="center",
                va="center",
                size=8,
                bbox=box,
            )
    axes.scatter(places[:, 0], places[:, 1], s=380 if is_small else 12, color="white", edgecolors=INK, zorder=2)
    for place, name in zip(places, instance.vertices if is_small else (), strict=False):
        axes.text(place[0], place[1], _label(name, 14), ha="center", va="center", size=9, zorder=4)
    axes.margins(0.15)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
    return figure


def _kernel(instance: KDPP | DPP, marked: Sequence[int]) -> Figure:
    is_marginal = isinstance(instance, DPP) and instance.is_marginal
    matrix = instance.kernel.matrix
    figure = Figure((3.8, 3.4), layout="constrained")
    axes, largest = figure.subplots(), abs(matrix).max(initial=0) or 1
    axes.imshow(matrix / largest, cmap="PuOr", vmin=-2, vmax=2)
    axes.set_title("K" if is_marginal else "L" + ("" if instance.k is None else f", k = {instance.k}"), size=10)
    if instance.n <= 10:
        for (i, j), value in np.ndenumerate(matrix):
            axes.text(j, i, f"{value:.3g}", ha="center", va="center", size=9 if instance.n < 7 else 6)
        axes.set(xticks=range(instance.n), yticks=range(instance.n))
        for element in marked:
            for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
                labels[element].set(color=ACCENT, weight="bold")
    return figure


def drawing(instance: Instance, marked: Sequence[int] = ()) -> Figure | None:
    if isinstance(instance, SpanningTrees) and instance.n <= MAX_DRAWN:
        return _graph(instance, marked)
    return _kernel(instance, marked) if isinstance(instance, KDPP | DPP) and 0 < instance.n <= MAX_DRAWN else None


def expected_against_observed(finding: Finding) -> Figure | None:
    if not finding.frequencies:
        return None
    names, expected, observed = zip(*finding.frequencies, strict=True)
    figure = Figure((5.4, max(3.4, 0.8 + 0.22 * len(names))), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(names))
    axes.barh(rows, expected, color=MUTED, label="exact")
    errors = 2 * np.sqrt(np.multiply(observed, np.subtract(1, observed)) / max(finding.draws, 1))
    label = "traced" if finding.is_traced else "observed ± 2 s.e."
    axes.errorbar(
        observed, rows, xerr=None if finding.is_traced else errors, fmt="o", color=ACCENT, markersize=4, label=label
    )
    axes.set_yticks(rows, list(map(_label, names)), size=8)
    axes.invert_yaxis()
    axes.set_xlabel("probability")
    figure.legend(loc="outside upper right", ncols=2, frameon=False, fontsize=8)
    return figure


def convergence(histories: Sequence[Sequence[tuple[int, float]]]) -> Figure | None:
    curves = [points for history in histories if len(points := np.array([p for p in history if p[1] > 0])) > 1]
    if not curves:
        return None
    figure = Figure((4.8, 3.4), layout="constrained")
    axes = figure.subplots()
    for curve in curves:
        axes.loglog(*curve.T, color=INK, alpha=1 if len(curves) == 1 else 0.25, marker="." if len(curves) == 1 else "")
    draws = np.array([min(curve[0, 0] for curve in curves), max(curve[-1, 0] for curve in curves)])
    height = np.median([curve[0, 1] * curve[0, 0] ** 0.5 for curve in curves])
    axes.loglog(draws, height / draws**0.5, "--", color=ACCENT, label="the slope of a right sampler")
    axes.set(xlabel="draws", ylabel="observed distance")
    axes.tick_params(which="minor", labelbottom=False, labelleft=False)
    axes.legend(frameon=False, fontsize=8)
    return figure
