"""What every sampling method offers, and how a batch is spread over threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..instances import Array

PIECE_NANOSECONDS = 20e6
Progress = Callable[[int], None]


class Method:
    """A preprocessed instance. Row i of a batch depends only on the key and on i."""

    name: str
    guarantee = "exact"
    width: int  # of a row; where sizes vary, n pads the end
    nanoseconds: float  # a rough cost of one draw
    rounding = 0.0  # an estimate of what float arithmetic adds to the distance, where that can be large
    is_compiled = True

    def fill(self, out: Array, key: Array, first: int, stop: Array) -> None:
        """Write the draws numbered from `first` into `out`; give up soon after `stop[0]` is set."""
        raise NotImplementedError


def draw_batch(method: Method, size: int, key: Array, workers: int, progress: Progress | None = None) -> Array:
    out = np.empty((size, method.width), np.int64)
    stop = np.zeros(1, np.bool_)
    rows = max(1, int(PIECE_NANOSECONDS / method.nanoseconds))
    if workers > 1 and method.is_compiled:
        rows = max(1, min(rows, max(rows // 40, -(-size // (8 * workers)))))

    def piece(first: int) -> int:
        part = out[first : first + rows]
        method.fill(part, key, first, stop)
        part.sort(axis=1)
        return len(part)

    firsts = range(0, size if method.width else 0, rows)
    report = progress or (lambda _: None)
    if not method.is_compiled or (method.nanoseconds < 10 * PIECE_NANOSECONDS and (workers == 1 or len(firsts) < 2)):
        for first in firsts:
            report(piece(first))
        return out
    # Compiled code cannot be interrupted, so the caller's thread only waits, and passes Ctrl-C on as a flag.
    pool = ThreadPoolExecutor(workers)
    try:
        for count in pool.map(piece, firsts):
            report(count)
    finally:
        stop[0] = True
        pool.shutdown(cancel_futures=True)
    return out
