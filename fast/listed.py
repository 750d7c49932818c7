"""The exact sampler for a law whose sets can be listed."""

import numpy as np

from ..instances import Array, Subset, Table
from ..instances.oracles import OracleInstance
from .compiler import compiled
from .method import Method
from .streams import alias_table, from_alias, stream

MAX_LISTED = 50_000


def as_arrays(logs: dict[Subset, float], n: int) -> tuple[Array, Array]:
    """The sets as rows padded with n, and their probabilities."""
    width = max(map(len, logs))
    sets = np.array([subset + (n,) * (width - len(subset)) for subset in logs], np.int64)
    values = np.array(list(logs.values()))
    weights = np.exp(values - values.max())
    return sets, weights / weights.sum()


@compiled
def _draw(sets: Array, table: Array, out: Array, key: Array, first: int) -> None:
    for row in range(len(out)):
        index, _ = from_alias(table, 0, len(table), stream(key, first + row))
        for i in range(out.shape[1]):
            out[row, i] = sets[index, i]


class Listed(Method):
    name = "table"

    def __init__(self, instance: Table | OracleInstance) -> None:
        self._sets, probabilities = as_arrays(instance.listed_log_weights(), instance.n)
        self._table = alias_table(probabilities)
        self.width = self._sets.shape[1]
        self.nanoseconds = 20 + 10 * self.width

    def fill(self, out: Array, key: Array, first: int, stop: Array) -> None:
        _draw(self._sets, self._table, out, key, first)
