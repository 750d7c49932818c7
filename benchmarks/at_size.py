"""Draws until a fault that hides on small instances is caught, on a large one or from a default family alone."""

import argparse
from functools import cache
from statistics import median

import networkx as nx
import numpy as np
from timing import print_table
from zoo import fast, kruskal, random_order_kruskal, reweighted, table

import isowalk as iw
from isowalk.instances.graphs import components


def grid(side):
    return iw.SpanningTrees(nx.grid_2d_graph(side, side))


def clique(size):
    return iw.SpanningTrees(nx.complete_graph(size))


def rbf(n, k, squared_scale):
    points = np.random.default_rng(0).random((n, 2))
    return iw.KDPP(np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / squared_scale) + 1e-6 * np.eye(n), k)


def drawing_from(law):
    return lambda _, rng, size: fast(law).sample(size, rng=rng)


def minimum_tree(instance, rng):
    """On random weights, by Kruskal's algorithm, which stops early on a dense graph."""
    parts = nx.utils.UnionFind()
    tree = []
    for edge in rng.permutation(instance.n):
        u, v = instance.edges[edge].tolist()
        if parts[u] != parts[v]:
            parts.union(u, v)
            tree.append(edge)
        if len(tree) == instance.k:
            break
    return tree


def sometimes_minimum(instance, rng):
    return minimum_tree(instance, rng) if rng.random() < 0.3 else fast(instance).sample(1, rng=rng)[0]


def weights_to_the_power(power):
    @cache
    def flattened(instance):
        return iw.SpanningTrees.from_edges(instance.edges, instance.weights**power, vertices=range(instance.k + 1))

    return lambda instance, rng, size: fast(flattened(instance)).sample(size, rng=rng)


def from_a_stock(instance, rng, size):
    return fast(instance).sample(2048, rng=1)[rng.integers(2048, size=size)]


def even_trees(instance, rng, size):
    draws = fast(instance).sample(3 * size + 60, rng=rng)
    return draws[draws.sum(axis=1) % 2 == 0][:size]


def exchange_chain(instance, rng):
    """From a fixed tree, each step swaps a random edge for a random one of the tree, if that leaves a tree."""
    tree = kruskal(instance, range(instance.n))
    for _ in range(10 * (instance.k + 1) if instance.k else 0):
        proposal = tree.copy()
        proposal[rng.integers(instance.k)] = int(rng.integers(instance.n))
        if not components(instance.k + 1, instance.edges[proposal]).any():
            tree = proposal
    return tree


def flattened_determinants(instance, rng, size):
    return reweighted(instance, rng, size, table(instance)[1] ** 0.8)


def cases():
    weighted = iw.SpanningTrees.from_edges(grid(20).edges, np.random.default_rng(0).lognormal(size=760))
    return [
        ("minimum spanning trees", "30×30 grid", minimum_tree, grid(30), 24),
        ("the same", "K200", minimum_tree, clique(200), 30),
        ("the same", "K100", minimum_tree, clique(100), 100),
        ("the same", "K40", minimum_tree, clique(40), 194),
        ("the same, in 30% of draws", "25×25 grid", sometimes_minimum, grid(25), 470),
        ("weights to the power 0.93", "20×20 grid, lognormal", weights_to_the_power(0.93), weighted, 220),
        ("RBF length scale 20% short", "n = 500, k = 10", drawing_from(rbf(500, 10, 0.0288)), rbf(500, 10, 0.045), 878),
        ("the same", "n = 400, k = 40", drawing_from(rbf(400, 40, 0.0128)), rbf(400, 40, 0.02), 126),
        ("2,048 outcomes only", "n = 500, k = 10", from_a_stock, rbf(500, 10, 0.045), 1000),
        ("half of the trees", "K9", even_trees, clique(9), 60_000),
        ("random-order Kruskal", "`trees(weighted=False)`", random_order_kruskal, iw.families.trees(False), 2000),
        ("weights to the power 0.9", "`trees()`", weights_to_the_power(0.9), iw.families.trees(), 2000),
        (
            "an exchange chain, 10 steps a vertex",
            "`trees(weighted=False)`",
            exchange_chain,
            iw.families.trees(False),
            2000,
        ),
        ("determinants to the power 0.8", "`kdpps()`", flattened_determinants, iw.families.kdpps(), 2000),
    ]


def row(fault, where, reports, goal):
    assert not any(finding.is_hard for report in reports for finding in report.findings), fault
    draws = [report.draws_to_first_finding or np.inf for report in reports]
    caught = f"{sum(count <= goal for count in draws)}/{len(draws)}"
    return fault, where, f"{median(draws):,.0f}", f"{max(draws):,.0f}", f"{goal:,}", caught


def stop_at_the_finding(phase, _):
    if phase == "shrinking":
        raise KeyboardInterrupt


def rows(seeds, only):
    for fault, where, sampler, target, goal in (case for case in cases() if only in case[0] + case[1]):
        yield row(fault, where, [iw.verify(sampler, target, rng=s, progress=stop_at_the_finding) for s in seeds], goal)
    kernel = rbf(500, 10, 0.045)
    twice = (np.vstack([fast(kernel).sample(5000, rng=seed)] * 2) for seed in seeds)
    yield row("two workers with one seed", "n = 500, k = 10", [iw.verify_samples(kernel, d) for d in twice], 10_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", default="", help="a part of the rows' names")
    options = parser.parse_args()
    header = ["Fault", "On", "Median draws", "Most draws", "Goal", "Seeds within the goal"]
    print_table(header, rows(range(options.seeds), options.only))
