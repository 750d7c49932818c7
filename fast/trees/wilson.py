"""Wilson's algorithm: loop-erased random walks, exact, in the mean hitting time.

A run may be abandoned for taking too many steps without biasing the runs that are kept. By cycle popping
(Propp and Wilson), a run is a heap of erased cycles on top of a tree, with probability w(cycles)·w(tree). Its
steps are the cycles' lengths plus |V| - 1, so their number is independent of the tree.
"""

import heapq
from functools import cached_property

import numpy as np

from ...instances import Array, TooLargeError
from ..compiler import compiled
from ..method import Method
from ..streams import ALIAS, U64, below, fill_alias, from_alias, stream
from .graph import Graph

HOPELESS_STEPS = 10**10
LOOK_UP_EVERY = 2**20  # steps between looks at the stop flag


@compiled
def _adjacency(size: int, ends: Array, elements: Array, weights: Array, is_weighted: bool) -> tuple[Array, ...]:
    """Each vertex's slots, the neighbour and element in each slot, alias tables of slots, and the degrees."""
    offsets, degrees = np.zeros(size + 1, np.uint32), np.zeros(size)
    for edge in range(len(ends)):
        for side in range(2):
            offsets[U64(ends[edge, side] + 1)] += 1
            degrees[U64(ends[edge, side])] += weights[edge]
    widest = offsets.max()
    for vertex in range(size):
        offsets[vertex + 1] += offsets[vertex]
    cursors, count = offsets.copy(), 2 * len(ends)
    neighbours, slot_elements = np.empty(count, np.uint32), np.empty(count, np.uint32)
    slot_weights, tables = np.empty(count * is_weighted), np.empty(count * is_weighted, ALIAS)
    for edge in range(len(ends)):
        for side in range(2):
            slot = cursors[U64(ends[edge, side])]
            cursors[U64(ends[edge, side])] += 1
            neighbours[slot], slot_elements[slot] = ends[edge, 1 - side], elements[edge]
            if is_weighted:
                slot_weights[slot] = weights[edge]
    work = np.empty(widest, np.int32)
    for vertex in range(size * is_weighted):
        first, last = offsets[vertex], offsets[vertex + 1]
        fill_alias(slot_weights[first:last], first, tables[first:last], work)
    return offsets, neighbours, slot_elements, tables, degrees


@compiled
def _draw(
    offsets: Array,
    neighbours: Array,
    elements: Array,
    tables: Array,
    roots: Array,
    most_steps: int,
    out: Array,
    key: Array,
    first: int,
    stop: Array,
) -> int:
    """Returns how many rows were filled before one took more than `most_steps`."""
    size, is_weighted = len(offsets) - 1, len(tables) > 0
    in_tree, exits = np.empty(size, np.bool_), np.empty(size, np.uint32)
    for row in range(len(out)):
        place, state = below(len(roots), stream(key, first + row))
        in_tree[:] = False
        in_tree[roots[place]] = True
        steps, next_look, filled = 0, min(most_steps, LOOK_UP_EVERY), U64(0)
        for start in range(size):
            vertex = U64(start)
            while not in_tree[vertex]:
                begin = offsets[vertex]
                degree = offsets[vertex + U64(1)] - begin
                if is_weighted:
                    chosen, state = from_alias(tables, begin, degree, state)
                    slot = U64(np.uint32(chosen))
                else:
                    slot, state = below(degree, state)
                    slot += U64(begin)
                exits[vertex], vertex = slot, U64(neighbours[slot])
                steps += 1
                if steps > next_look:
                    if steps > most_steps or stop[0]:
                        return row
                    next_look = min(most_steps, steps + LOOK_UP_EVERY)
            vertex = U64(start)
            while not in_tree[vertex]:
                in_tree[vertex] = True
                out[row, filled], vertex = elements[exits[vertex]], U64(neighbours[exits[vertex]])
                filled += U64(1)
    return len(out)


class Wilson(Method):
    name = "wilson"

    def __init__(self, graph: Graph) -> None:
        self._graph, self.width = graph, graph.size - 1
        *self._arrays, self._degrees = _adjacency(
            graph.size, graph.ends, graph.elements, graph.weights, graph.is_weighted
        )
        # Any root gives the same law, and one of high degree is hit soonest.
        self._roots = np.flatnonzero(self._degrees >= 0.9 * self._degrees.max())
        self.step_nanoseconds = (6 + 4 * graph.is_weighted) * (1 + min(len(graph.ends) / 300_000, 3))
        self.nanoseconds = 30 + graph.size * max(graph.size.bit_length() - 2, 2) * self.step_nanoseconds

    def attempt(self, out: Array, key: Array, first: int, stop: Array, most_steps: float) -> int:
        return int(_draw(*self._arrays, self._roots, int(most_steps), out, key, first, stop))

    @cached_property
    def least_steps(self) -> float:
        """A lower bound on the mean number of steps from one of the roots, which exposes bottlenecks.

        That mean is the trace of L⁻¹D, so it is at least Σ d·f² / Σ w·(Δf)² for any f that is 0 at the root.
        Here f is the distance in resistances, cut off at several heights lest a few outliers hide the rest.
        """
        graph = self._graph
        distances = _distances(*self._arrays[:3], graph.resistances_by_element, self._roots[0])
        order = np.argsort(distances)
        volume = np.cumsum(self._degrees[order])
        heights = distances[order[np.searchsorted(volume, volume[-1] * np.array([0.3, 0.6, 0.8, 0.95, 1]))]]
        potentials = (np.minimum(distances, height) / height for height in set(heights.tolist()) - {0})
        return max((self._degrees @ f**2 / _energy(graph.ends, graph.weights, f) for f in potentials), default=0.0)

    def fill(self, out: Array, key: Array, first: int, stop: Array) -> None:
        done = self.attempt(out, key, first, stop, 10**7 + 1000 * self.width)
        if done < len(out) and not stop[0]:
            if self.least_steps < HOPELESS_STEPS:
                done += self.attempt(out[done:], key, first + done, stop, 3 * HOPELESS_STEPS)
            if done < len(out) and not stop[0]:
                raise TooLargeError(
                    f"Wilson's walk needs over {max(self.least_steps, HOPELESS_STEPS):.0e} steps to cross this "
                    'graph\'s bottleneck: use method="auto" or "up-down"'
                )


@compiled
def _distances(offsets: Array, neighbours: Array, elements: Array, lengths: Array, root: int) -> Array:
    """Dijkstra's algorithm, on the arrays at hand: scipy's would add up parallel edges' lengths."""
    distances = np.full(len(offsets) - 1, np.inf)
    distances[root] = 0
    heap = [(0.0, np.int64(root))]
    while heap:
        distance, vertex = heapq.heappop(heap)
        if distance == distances[vertex]:
            for slot in range(offsets[vertex], offsets[vertex + 1]):
                further = distance + lengths[elements[slot]]
                if further < distances[neighbours[slot]]:
                    distances[neighbours[slot]] = further
                    heapq.heappush(heap, (further, np.int64(neighbours[slot])))
    return distances


@compiled
def _energy(ends: Array, weights: Array, potentials: Array) -> float:
    total = 1e-300
    for edge in range(len(ends)):
        total += weights[edge] * (potentials[ends[edge, 0]] - potentials[ends[edge, 1]]) ** 2
    return total
