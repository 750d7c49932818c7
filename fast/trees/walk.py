"""The up-down walk on spanning trees: add an edge, drop one of the cycle in proportion to t/w."""

import numpy as np

from ...instances import Array
from ..compiler import compiled
from ..streams import below, stream, uniform
from ..walk import Walk, log_binomial
from .graph import Graph, edges_to_root, greedy_forest
from .link_cut import NODE, exchange
from .resistances import exact_marginals

COPY = np.dtype([("u", "u4"), ("v", "u4"), ("resistance", "f8")])
AHEAD = 64


@compiled
def _walk(
    copies: Array,
    owners: Array,
    first_nodes: Array,
    first_held: Array,
    steps: int,
    out: Array,
    key: Array,
    first: int,
    stop: Array,
) -> None:
    """An edge that is already in the tree needs no test: its cycle is itself twice, so the tree stays."""
    nodes, held = first_nodes.copy(), first_held.copy()
    numbers, fetched = np.empty(AHEAD, np.uint64), np.empty(AHEAD, COPY)
    edge_nodes = len(nodes) - out.shape[1]
    for row in range(len(out)):
        state = stream(key, first + row)
        for x in range(len(nodes)):
            nodes[x], held[x] = first_nodes[x], first_held[x]
        for done in range(0, steps, AHEAD):
            if stop[0]:
                return
            count = min(AHEAD, steps - done)
            # Proposals do not depend on the tree, so their cache misses can overlap.
            for i in range(count):
                numbers[i], state = below(len(copies), state)
            for i in range(count):
                fetched[i] = copies[numbers[i]]
            for i in range(count):
                fraction, state = uniform(state)
                held[exchange(nodes, fetched[i].u, fetched[i].v, fetched[i].resistance, fraction)] = numbers[i]
        for i in range(out.shape[1]):
            out[row, i] = owners[held[edge_nodes + i]]


class TreeWalk(Walk):
    def __init__(self, graph: Graph, tolerance: float, guarantee: str) -> None:
        self._graph = graph
        self.step_nanoseconds = 50 * np.log2(graph.size + 1)
        self.start = graph.elements[graph.heaviest_tree]
        overestimates = np.zeros(graph.instance.n)
        overestimates[graph.elements] = exact_marginals(graph.size, graph.ends, graph.weights)
        # The heaviest tree is at least as likely as the average subset.
        self._plan(overestimates, graph.usable, tolerance, guarantee, log_binomial(len(graph.ends), graph.size - 1))
        counts = self.copies[graph.elements]
        records = np.empty(len(counts), COPY)
        records["u"], records["v"] = graph.ends.T + 1
        records["resistance"] = counts / graph.weights
        self._copies = np.repeat(records, counts)
        self._start_at(self.start)

    def _start_at(self, start: Array) -> bool:
        size = self._graph.size
        ends = self._graph.instance.edges[start].astype(np.int32)
        if len(greedy_forest(size, ends, np.arange(size - 1))) < size - 1:
            return False
        edge_of = edges_to_root(size, ends)[1:]
        copy_of = np.searchsorted(self.owners, start[edge_of].astype(np.int32))
        self._nodes, self._held = np.zeros(2 * size, NODE), np.zeros(2 * size, np.uint64)
        self._nodes["parent"][2 : size + 1] = np.arange(size + 1, 2 * size)
        edges = self._nodes[size + 1 :]
        edges["parent"] = ends[edge_of].sum(axis=1) - np.arange(1, size) + 1
        edges["resistance"] = edges["total"] = self._copies["resistance"][copy_of]
        self._held[size + 1 :] = copy_of
        return True

    def fill(self, out: Array, key: Array, first: int, stop: Array) -> None:
        _walk(self._copies, self.owners, self._nodes, self._held, self.steps, out, key, first, stop)
