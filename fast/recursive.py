"""Preprocessing for a strongly Rayleigh law that is known only through its weight oracle.

It follows Anari, Liu and Vuong (FOCS 2022) in outline; the constants are ours, and measured.

Leaving elements out only raises the others' marginals. So the halves of the ground set give overestimates,
with which the walk samples the whole, and its frequencies bring their sum back down to O(k).
"""

import math
from collections.abc import Callable

import numpy as np

from ..instances import Array, Subset
from .method import draw_batch
from .oracle_walk import OracleWalk
from .streams import new_key

SMALL = 16  # times k: a ground set on which overestimates of 1 will do
FLOOR = 3  # times k/|A|: the marginal below which frequencies cannot be trusted
SAMPLES = 4  # times |A|·ln n / k


def recursive_steps(n: int, k: int) -> float:
    """Roughly how many steps of the walk the preprocessing takes."""
    return SAMPLES * n * math.log(n) * 14 * max(math.log2(n / (SMALL * k)), 1)


def recursive_overestimates(log_weight: Callable[[Subset], float], n: int, start: Subset) -> Array:
    k = len(start)
    rng = np.random.default_rng(0)  # the walk must be the same for every seed

    def within(others: Array) -> Array:
        """Overestimates for the start followed by these elements. With the start in it, every part has full rank."""
        size = k + len(others)
        half = len(others) // 2
        if size <= SMALL * k:
            return np.ones(size)
        left = within(others[:half])
        right = within(others[half:])
        joined = np.concatenate([np.minimum(left[:k], right[:k]), left[k:], right[k:]])
        names = [*start, *others.tolist()]

        def restricted(subset: Subset) -> float:
            return log_weight(tuple(sorted([names[e] for e in subset])))

        walk = OracleWalk(restricted, tuple(range(k)), joined, np.ones(size, bool), 0.01, "measured", 0)
        # One long run, read about once in every relaxation time, costs far less than a fresh run for each sample.
        draws = draw_batch(walk.chained(), math.ceil(SAMPLES * size * math.log(n) / k), new_key(rng), 1)
        frequencies = np.bincount(draws.ravel(), minlength=size) / len(draws)
        return np.minimum(joined, np.maximum(FLOOR * k / size, 2 * frequencies))

    others = rng.permutation(np.setdiff1d(np.arange(n), start))
    overestimates = np.empty(n)
    overestimates[[*start, *others]] = within(others)
    return overestimates
