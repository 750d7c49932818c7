"""The up-down walk on spanning trees: add an edge, drop one of the cycle in proportion to t/w."""

import math

import numpy as np

from ...instances import Array
from ..compiler import compiled
from ..streams import below, stream, uniform
from ..walk import Walk, log_binomial, measured_steps, proved_steps
from .graph import Graph, edges_to_root, greedy_forest
from .link_cut import NODE, exchange
from .resistances import exact_marginals
from .sketch import sketched_overestimates

COPY = np.dtype([("u", "u4"), ("v", "u4"), ("resistance", "f8")])
AHEAD = 64
SMALL, LARGEST_DENSE = 300, 1000  # vertices
SPARSE = 4  # edges a vertex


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


def _route(graph: Graph) -> tuple[str, float]:
    """Where the overestimates come from, and the rough nanoseconds that this takes."""
    size, edges = graph.size, len(graph.ends)
    dense, sketch = size**3 / 3, 1200 * edges + 5000 * size
    if size <= SMALL:
        return "marginals", dense
    if edges <= SPARSE * size:  # overestimates of 1 already sum to O(|V|)
        return "ones", 0
    return ("marginals", dense) if dense < sketch and size <= LARGEST_DENSE else ("sketch", sketch)


def _step_nanoseconds(graph: Graph) -> float:
    return 40 * math.log2(graph.size + 1) * (1 + min(graph.size / 100_000, 2))


def walk_costs(graph: Graph, tolerance: float, guarantee: str) -> tuple[float, float]:
    """Rough nanoseconds to prepare, and for a draw."""
    (route, setup), k, edges = _route(graph), graph.size - 1, len(graph.ends)
    k_star = min(edges, {"marginals": 1.6, "sketch": 4, "ones": SPARSE}[route] * k)
    steps = measured_steps(k, k_star, tolerance) if guarantee == "measured" else proved_steps(edges, edges, tolerance)
    return 2e5 + 100 * edges + setup, (steps + 1) * _step_nanoseconds(graph)


class TreeWalk(Walk):
    def __init__(self, graph: Graph, tolerance: float, guarantee: str) -> None:
        self._graph = graph
        self.step_nanoseconds = _step_nanoseconds(graph)
        self.start = graph.elements[graph.heaviest_tree]
        overestimates = np.zeros(graph.instance.n)
        route = _route(graph)[0]
        estimate = {"marginals": exact_marginals, "sketch": sketched_overestimates, "ones": lambda *_: 1}[route]
        overestimates[graph.elements] = estimate(graph.size, graph.ends, graph.weights)
        self.has_marginals = route == "marginals"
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
