"""The harness's power beside Pearson's chi-square, its false-alarm rate and coverage, and its own cost."""

import argparse
import math
import re
from functools import cache

import networkx as nx
import numpy as np
from at_size import rbf
from scipy import optimize, stats
from timing import best_seconds, print_table
from zoo import fast, reweighted, right, shifted, table

import isowalk as iw
from isowalk.verification.probing import scheduler

ALPHA = 1e-6


def pearson_draws(chances, wrong, rng):
    """The draws at which Pearson's test has 90% power: by the noncentral chi-square, checked by simulation."""
    freedom = len(chances) - 1
    critical = stats.chi2.isf(ALPHA, freedom)
    shift = optimize.brentq(lambda shift: stats.ncx2.sf(critical, freedom, shift) - 0.9, 1, 1e5)
    draws = math.ceil(shift / ((wrong - chances) ** 2 / chances).sum())
    counts = rng.multinomial(draws, wrong, 1000)
    return draws, (((counts - draws * chances) ** 2 / (draws * chances)).sum(axis=1) > critical).mean()


def power(runs):
    rng = np.random.default_rng(0)
    features = rng.integers(-3, 4, (14, 14))
    for name, instance in [
        ("K6", iw.SpanningTrees(nx.complete_graph(6))),
        ("5-DPP of 14", iw.KDPP.from_features(features, 5)),
    ]:
        masks, chances = table(instance)
        faults = {
            "one element's weight × 1.1": (chances * np.where(masks[:, 3], 1.1, 1), 0.5),
            "each outcome × (1 ± 0.06)": (chances * (1 + 0.06 * rng.choice([-1, 1], len(chances))), 1.5),
            "each outcome × (1 ± 0.2)": (chances * (1 + 0.2 * rng.choice([-1, 1], len(chances))), 1.5),
        }
        for fault, (weights, allowed) in faults.items():
            theirs, their_power = pearson_draws(chances, weights / weights.sum(), rng)

            def sampler(instance, rng, size, weights=weights):
                return reweighted(instance, rng, size, weights)

            reports = [iw.verify(sampler, instance, draws=int(allowed * theirs), rng=seed) for seed in range(runs)]
            caught = np.mean([report.verdict == "fail" for report in reports])
            ours = np.quantile(
                [report.draws if report.verdict == "fail" else math.inf for report in reports], 0.9, method="higher"
            )
            yield (
                f"{name}, {len(chances):,} outcomes",
                fault,
                f"{theirs:,} ({their_power:.0%})",
                f"{ours:,.0f}",
                f"{ours / theirs:.2f}",
                f"{caught:.0%} at {allowed}×",
            )


def calibration(runs, only):
    scheduler.null_for = cache(scheduler.null_for)  # the exact references are the same in every run
    k5, grid = iw.SpanningTrees(nx.complete_graph(5)), iw.SpanningTrees(nx.grid_2d_graph(4, 4))
    dpp = iw.DPP(np.eye(4) * 2 + np.eye(4, k=1) + np.eye(4, k=-1))

    def off_by(distance):
        return lambda instance, rng, size: reweighted(
            instance, rng, size, shifted(table(instance)[1], table(instance)[0][:, 0], distance)
        )

    # The weight that raises the first edge's marginal by 0.03, by the odds.
    marginal = float(iw.exact(grid).marginals[0])
    factor = (marginal + 0.03) / (0.97 - marginal) * (1 - marginal) / marginal
    tilted = iw.SpanningTrees.from_edges(grid.edges, [factor] + [1] * (grid.n - 1))

    def heavier(_, rng, size):
        return fast(tilted).sample(size, rng=rng)

    def compiled(instance, rng, size):
        return fast(instance).sample(size, rng=rng)

    for name, sampler, target, draws, tolerance, truth, is_right in [
        ("K5", right, k5, 20_000, 0, 0, True),
        ("a DPP of 4", right, dpp, 20_000, 0, 0, True),
        ("4×4 grid, not listed", compiled, grid, 6000, 0, 0, True),
        ("12×12 grid, 100 draws", compiled, iw.SpanningTrees(nx.grid_2d_graph(12, 12)), 100, 0, 0, True),
        ("RBF kernel, n = 300, k = 10, 300 draws", compiled, rbf(300, 10, 0.045), 300, 0, 0, True),
        ("a family of graphs", right, iw.families.trees(max_elements=4, weighted=False), 12_000, 0, 0, True),
        ("one edge of the 4×4 grid off by 0.03", heavier, grid, 1000, 0, 0.03, False),
        ("a DPP at TV 0.05, tolerance 0.05", off_by(0.05), dpp, 20_000, 0.05, 0.05, True),
        ("a DPP at TV 0.03, tolerance 0", off_by(0.03), dpp, 1500, 0, 0.03, False),
    ]:
        if not re.search(only, name):
            continue
        reports = [
            iw.verify(sampler, target, alpha=0.05, draws=draws, tolerance=tolerance, rng=seed) for seed in range(runs)
        ]
        bounded = [report for report in reports if report.coverage]
        covering = sum(min(report.event_bound, report.coverage[0].within) >= truth for report in bounded)
        alarms = sum(report.verdict == "fail" for report in reports)
        yield (
            name,
            runs,
            alarms if is_right else "(a real fault)",
            f"{covering} of {len(bounded)}" if truth else "(distance 0)",
            sum(report.verdict == "inconclusive" for report in reports) if is_right and draws > 1000 else "",
        )


def cost():
    for name, graph in [("diamond", nx.diamond_graph()), ("K5", nx.complete_graph(5)), ("K6", nx.complete_graph(6))]:
        instance = iw.SpanningTrees(graph)
        stock = fast(instance).sample(5_000_000, rng=0)
        listed = stock[:200_000].tolist()

        def batches(instance=instance, stock=stock):
            used = [0]

            def sampler(_, rng, size):
                used[0] += size
                return stock[used[0] - size : used[0]]

            assert iw.verify(sampler, instance, draws=len(stock), rng=0).verdict == "pass"

        def singles(instance=instance, listed=listed):
            stream = iter(listed)
            assert iw.verify(lambda _, rng: next(stream), instance, draws=len(listed), rng=0).verdict == "pass"

        yield (
            name,
            f"{len(stock) / best_seconds(batches) / 1e6:.1f}",
            f"{best_seconds(singles) / len(listed) * 1e6:.1f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=["power", "calibration", "cost"])
    parser.add_argument("--runs", type=int)
    parser.add_argument("--only", default="", help="a pattern for the calibration rows' names")
    options = parser.parse_args()
    if options.which == "power":
        header = [
            "Instance",
            "Fault",
            "Pearson's draws (simulated power)",
            "isowalk's draws at 90% power",
            "Ratio",
            "Caught",
        ]
        print_table(header, power(options.runs or 100))
    elif options.which == "calibration":
        print_table(
            ["Sampler on", "Runs", "False alarms at α = 0.05", "Bounds that cover", "Inconclusive"],
            calibration(options.runs or 1000, options.only),
        )
    else:
        print_table(["Instance", "Million batch draws a second", "µs added to a single draw"], cost())
