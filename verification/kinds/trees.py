"""Spanning trees, as the harness sees them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...instances import Array, SpanningTrees
from ...instances.errors import brief
from ...instances.graphs import components
from .base import Kind, Maker, Patterns, digits_of, finite_logs, without_runs
from .vertex_pairs import VertexPairs

if TYPE_CHECKING:
    from ...reference import ExactLaw

MAX_DEGREE = 4  # in patterns, higher ones count as this
LISTING_NANOSECONDS = 5000  # for each tree


@lru_cache(maxsize=256)
def _merged(instance: SpanningTrees) -> SpanningTrees:
    """The first edge of each bundle has the weight of all."""
    weights: list[Any] = [0] * instance.n
    for first, weight in zip(instance.bundles, instance.weight_numbers.exact, strict=True):
        weights[first] += weight
    return SpanningTrees.from_edges(instance.labelled_edges, weights, vertices=instance.vertex_order)


class TreeKind(Kind):
    instance: SpanningTrees
    is_always_listed = False
    may_be_empty = True
    log_weight_phrase = "a tree's log-weight was {}"
    element_weights_name = "the log-weight of the tree"
    walk_structures = ("pointers", "link-cut")
    may_stall = ("wilson",)

    def described(self) -> dict[str, Any]:
        graph = self.instance
        return {"vertices": graph.k + 1, "edges": graph.edges.tolist(), "weights": graph.weights.tolist()}

    def vertex_pairs(self) -> VertexPairs:
        return VertexPairs(self.instance)

    def merged(self) -> SpanningTrees:
        return _merged(self.instance)

    @property
    def digits(self) -> float:
        is_shuffled = self.instance.vertex_order != self.instance.vertices
        return digits_of(self.instance.weight_numbers) + (0.25 if is_shuffled else 0)

    def _minor(self, kept: list[int], contract: bool, simplify: bool) -> tuple[Any, Any, Sequence[int]]:
        """The other edges deleted or contracted; `simplify` also drops the loops and parallel edges that arise."""
        graph = self.instance
        root = components(graph.k + 1, np.delete(graph.edges, kept, axis=0) if contract else graph.edges[:0])
        edges = {e: tuple(sorted(root[graph.edges[e]].tolist())) for e in kept}
        if simplify:
            last_between = {ends: e for e, ends in edges.items() if ends[0] != ends[1]}
            edges = {e: ends for ends, e in last_between.items()}
        used = sorted({end for ends in edges.values() for end in ends}) or [0]
        names = {vertex: index for index, vertex in enumerate(used)}
        position = {label: index for index, label in enumerate(graph.vertices)}
        order = [names[position[label]] for label in graph.vertex_order if position[label] in names]
        weights = [graph.weight_numbers.exact[e] for e in edges]
        return [[names[end] for end in ends] for ends in edges.values()], weights, order

    def simplifications(self) -> Iterator[Maker]:
        from ..families.shapes import as_trees

        graph = self.instance
        for kept in without_runs(graph.n):
            for contract, simplify in ((False, False), (True, True), (True, False)):
                yield partial(as_trees, *self._minor(kept, contract, simplify))
        with_weights = partial(as_trees, graph.labelled_edges)
        weights = graph.weight_numbers.exact
        yield partial(with_weights, [1] * graph.n, graph.vertex_order)
        yield partial(with_weights, weights, graph.vertices)
        for element in range(min(graph.n, 12)):
            yield partial(with_weights, [*weights[:element], 1, *weights[element + 1 :]], graph.vertex_order)

    def may_be_listed(self, law: "ExactLaw", max_outcomes: int, nanoseconds: float) -> bool:
        return law.table_size() <= min(max_outcomes, nanoseconds / LISTING_NANOSECONDS)

    def possible_rows(self, law: "ExactLaw | None", rows: Array) -> Array:
        size = self.instance.k + 1
        offsets = np.arange(len(rows))[:, None] * size
        roots = components(len(rows) * size, (self.instance.edges[rows] + offsets[:, :, None]).reshape(-1, 2))
        return (roots.reshape(-1, size) == offsets).all(axis=1) & (self.instance.weights[rows] > 0).all(axis=1)

    def element_log_weights(self) -> Array:
        return finite_logs(self.instance.weights)

    def statistics(self, rows: Array) -> dict[str, Array]:
        from ...fast.trees.shape import SHAPE_PHRASES, tree_shapes

        shapes = tree_shapes(np.array(self.instance.edges, np.int64, order="C"), np.array(rows, np.int64, order="C"))
        log_weights = self.element_log_weights()[rows].sum(axis=1)
        return {**dict(zip(SHAPE_PHRASES, shapes.T, strict=True)), self.log_weight_phrase: log_weights}

    def patterns(self) -> list[Patterns]:
        """Each vertex with its degree."""
        size = self.instance.k + 1

        def of(rows: Array) -> Array:
            ends = self.instance.edges[rows].reshape(len(rows), -1) + size * np.arange(len(rows))[:, None]
            degrees = np.bincount(ends.ravel(), minlength=size * len(rows)).reshape(len(rows), size)
            return MAX_DEGREE * np.arange(size) + np.minimum(degrees, MAX_DEGREE) - 1

        def phrase(pattern: int) -> str:
            vertex, rest = divmod(pattern, MAX_DEGREE)
            degree = f"{MAX_DEGREE} or more" if rest + 1 == MAX_DEGREE else rest + 1
            return f"vertex {brief(self.instance.vertices[vertex])} had degree {degree} in"

        return [Patterns(MAX_DEGREE * size, of, phrase)]

    def log_chance_bound(self, elements: Array) -> float:
        """Order the vertices outwards along the tree. Any edge from each to an earlier one makes a tree too."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import breadth_first_order

        graph = self.instance
        size = graph.k + 1
        tree = coo_array((np.ones(len(elements)), tuple(graph.edges[elements].T.astype(np.int32))), shape=(size, size))
        places = np.argsort(breadth_first_order(tree.tocsr(), 0, directed=False, return_predecessors=False))[
            graph.edges
        ]
        is_usable = (places[:, 0] != places[:, 1]) & (graph.weights > 0)
        logs = self.element_log_weights()
        totals = np.full(size, -np.inf)
        np.logaddexp.at(totals, places.max(axis=1)[is_usable], logs[is_usable])
        return min(float(logs[elements].sum() - totals[1:].sum()) + 1e-9 * size, 0.0)

    def sketched_overestimates(self, marginals: Array) -> Array:
        from ...fast.trees.graph import Graph
        from ...fast.trees.sketch import sketched_overestimates

        graph = Graph(self.instance)
        bounds = marginals.copy()
        bounds[graph.elements] = sketched_overestimates(graph.size, graph.ends, graph.weights)
        return bounds

    def determinantal_by(self) -> str:
        return "the graph"
