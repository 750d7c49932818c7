"""numba's own generators, which only compiled code can reach. Imported only once something else has loaded numba."""

import random

import numpy as np

from ...fast.compiler import compiled


@compiled
def exchange_seeds(python_seed: int, numpy_seed: int) -> tuple[int, int]:
    """Seed both. Their states cannot be saved, so return a seed drawn from each, with which to carry on later."""
    drawn = random.randrange(2**31), np.random.randint(2**31)
    random.seed(python_seed)
    np.random.seed(numpy_seed)
    return drawn
