"""Search for the instance on which the up-down walk is slowest, in units of K*·ln(max(k/ε, 100)).

Transition matrices are exact, and rounded to floats only to be raised to powers. The search climbs over
weights and over copies, since the step count must hold for any overestimates.
"""

import argparse
import math
from itertools import combinations

import numpy as np

import isowalk as iw
from isowalk.fast.walk import STEP_FACTOR
from isowalk.reference.walk import up_down_moves
from isowalk.verification.families import graphs, matroid_tables
from isowalk.verification.study.mixing import as_matrix, mixing_time

TOLERANCES = (0.1, 1e-2, 1e-3, 1e-6, 1e-9)


def slowness(base, exponents, copies):
    """The worst ratio over the tolerances, for the base law with element weights of about 2^exponents."""
    field = [round(2 ** (x - exponents.min() + 4)) for x in exponents.tolist()]
    weights = {S: w * math.prod(field[e] for e in S) for S, w in base.items()}
    total, states, k = sum(weights.values()), sorted(weights), len(next(iter(base)))
    target = np.array([weights[S] / total for S in states])
    marginals = np.array([sum(p for S, p in zip(states, target, strict=True) if e in S) for e in range(len(field))])
    copies = np.maximum(np.ceil(marginals * len(field) / k - 1e-9), 1).astype(int) if copies is None else copies
    matrix = as_matrix(up_down_moves(weights, copies.tolist()))
    unit = copies.sum() * (marginals / copies).max()
    return max((mixing_time(matrix, target, eps) / (unit * math.log(max(k / eps, 100))), eps) for eps in TOLERANCES)


def base_laws(rng):
    def trees(edges):
        return iw.SpanningTrees.from_edges(edges)

    yield from (
        (f"path of {k} bundles of {size}", trees(graphs.path(k + 1) * size))
        for k, size in [(1, 3), (1, 12), (1, 60), (2, 4), (2, 10), (3, 3), (3, 5), (4, 3), (6, 2)]
    )
    yield from ((f"cycle of {size}", trees(graphs.ring(size))) for size in (3, 6, 12, 30))
    yield from [
        ("diamond", trees(graphs.DIAMOND)),
        ("K4", trees(graphs.complete(4))),
        ("K5", trees(graphs.complete(5))),
    ]
    yield from [
        ("doubled triangle", trees(graphs.ring(3) * 2)),
        ("triangle of bundles of 5", trees(graphs.ring(3) * 5)),
    ]
    yield from [
        ("doubled 4-cycle", trees(graphs.ring(4) * 2)),
        ("wheel", trees(graphs.wheel(4))),
        ("Vámos", matroid_tables.vamos()),
    ]
    yield from (
        (f"uniform {k} of {n}", iw.Table(dict.fromkeys(combinations(range(n), k), 1)))
        for k, n in [(2, 6), (2, 14), (3, 9), (4, 8)]
    )
    for n, d, k in [(6, 2, 2), (12, 2, 2), (8, 3, 3), (9, 3, 3), (8, 5, 3), (8, 4, 4)]:
        features = rng.integers(1, 4, (n, d)) * rng.choice([-1, 1], (n, d)) * 4 ** rng.integers(0, 3, (n, d))
        yield f"{k}-DPP of {n}×{d} features", iw.KDPP.from_features(features, k)


def climb(instance, rounds, rng):
    base, worst = iw.exact(instance).integer_weights(), (0.0, 0.0)
    for spread, has_own_copies in ((0, False), (2, False), (9, False), (3, True), (20, True)):
        exponents = spread * rng.normal(size=instance.n)
        copies = np.ones(instance.n, int) if has_own_copies else None
        best = slowness(base, exponents, copies)
        for _ in range(rounds):
            changed = rng.random(instance.n) < rng.choice([0.15, 0.6])
            moved = np.clip(exponents + changed * rng.normal(size=instance.n) * rng.choice([0.3, 2, 10]), -60, 60)
            recounted = (
                None
                if copies is None
                else np.maximum(copies + changed * rng.integers(-2, 3, instance.n) * rng.integers(2), 1)
            )
            if (value := slowness(base, moved, recounted)) >= best:
                best, exponents, copies = value, moved, recounted
        worst = max(worst, best)
    return worst


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=150)
    rounds, rng, results = parser.parse_args().rounds, np.random.default_rng(0), []
    for name, instance in base_laws(rng):
        results.append((*climb(instance, rounds, rng), name))
        print("{2:28} {0:.3f} at ε = {1:g}".format(*results[-1]), flush=True)
    ratio, tolerance, name = max(results)
    print(
        f"worst: {ratio:.3f} ({name}, ε = {tolerance:g}); the sampler uses {STEP_FACTOR}, a margin of "
        f"{STEP_FACTOR / ratio:.2f}"
    )
