"""Exact steps to converge, with and without the isotropic transformation, as n grows at fixed k.

The graph is a path of k bundles of parallel edges; in each, one edge weighs as much as all the others. From
a start on light edges, only three things matter of a bundle: on its starting edge, another light one, or
the heavy one. That chain is small at any n, and is checked against the full one at n = 12.
"""

from functools import reduce
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from timing import print_table

import isowalk as iw
from isowalk.verification.study.mixing import mixing_time

K, TOLERANCE = 3, 0.01


def bundles(size):
    return iw.SpanningTrees.from_edges(
        [(b, b + 1) for b in range(K) for _ in range(size)], ([size - 1] + [1] * (size - 1)) * K
    )


def lumped(size, heavy_copies, light_copies):
    """The transition matrix and its limit."""
    weights, copies = np.array([1, 1, size - 1]), np.array([light_copies, light_copies, heavy_copies])
    counts = np.array([1, size - 2, 1])
    odds = copies / weights
    rates = counts * copies / (K * (counts @ copies)) * odds[:, None] / (odds[:, None] + odds) * (1 - np.eye(3))
    rates -= np.diag(rates.sum(axis=1))
    matrix = np.eye(3**K) + sum(
        reduce(np.kron, [rates if b == moved else np.eye(3) for b in range(K)]) for moved in range(K)
    )
    return matrix, reduce(np.kron, [counts * weights / (counts @ weights)] * K)


if __name__ == "__main__":
    small = iw.UpDownWalk(bundles(4))
    deviation = np.subtract(*lumped(4, *small.copies[:2]))
    assert np.isclose(abs(np.linalg.matrix_power(deviation, 9)[0]).sum() / 2, float(small.distance(9, (1, 5, 9))))
    rows = []
    for size in (4, 10, 100, 1000, 10_000, 100_000):
        sampler = iw.Sampler(bundles(size), "up-down", tolerance=TOLERANCE)
        rows.append(
            (
                K * size,
                mixing_time(*lumped(size, 1, 1), TOLERANCE),
                mixing_time(*lumped(size, *sampler.copies[:2]), TOLERANCE),
                sampler.steps,
            )
        )
    header = ["n", "without the transformation", "with it", "the sampler's step count"]
    print_table(header, rows)
    figure, columns = Figure((5.2, 3.4), layout="constrained"), np.array(rows).T
    axes = figure.subplots()
    for name, column, style in zip(header[1:], columns[1:], ("o-", "o-", "k--"), strict=True):
        axes.loglog(columns[0], column, style, label=name)
    axes.set(xlabel=f"edges n, at k = {K}", ylabel=f"steps to total variation {TOLERANCE}")
    axes.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/convergence.png", dpi=110)
