"""Weighted spanning trees of an undirected graph."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .base import Array, Instance
from .errors import InputError, brief
from .graphs import Labels, adjacency_edges, components, label_from_json, label_to_json, number_vertices, scattered
from .numbers import Numbers


class DisconnectedError(InputError):
    """The graph has no spanning tree."""


def _graph_weights(graph: Any, weight: str | None) -> list[Any] | None:
    if weight is None:
        return None
    rows = list(graph.edges(data=True))
    lacking = next((row for row in rows if weight not in row[2]), None)
    if lacking and weight != "weight":  # under the usual name, networkx counts a missing weight as 1
        raise InputError(
            f"weight={weight!r}, but the edge {brief(lacking[:2])} has only the attributes {brief(list(lacking[2]))}"
        )
    return [data.get(weight, 1) for _, _, data in rows]


def _placed(labels: Labels, edges: Array) -> tuple[Labels, Array]:
    """Labels that are a shuffle of 0..|V|-1 become their own positions, as in `number_vertices`."""
    if not isinstance(labels, range) and set(labels) == set(range(len(labels))):
        return range(len(labels)), np.array(labels, np.int64)[edges]
    return labels, edges


class SpanningTrees(Instance):
    """The law of a graph's spanning trees, each with probability proportional to the product of its weights.

    The elements are the edges. Parallel edges, self-loops and zero weights are allowed, but the edges of positive
    weight must connect the graph.

    Parameters
    ----------
    graph : networkx.Graph, networkx.MultiGraph or array_like
        An undirected graph, whose i-th edge is element i; or a symmetric adjacency matrix, dense or sparse, whose
        upper triangle is read row by row.
    weight : str or None, default "weight"
        The edge attribute that holds the weights. Under the default name a missing weight counts as 1, as in
        networkx. None ignores all weights.

    Attributes
    ----------
    n : int
        The number of edges.
    k : int
        The number of edges in a tree, one less than the vertices.
    edges : ndarray, shape (n, 2)
        The two ends of each edge, as positions in `vertices`.

    Examples
    --------
    By Cayley's formula, the complete graph on 5 vertices has 5³ spanning trees.

    >>> import isowalk as iw
    >>> import networkx as nx
    >>> iw.exact(iw.SpanningTrees(nx.complete_graph(5))).total
    125
    """

    type_name = "trees"
    k: int
    edges: Array  # n×2 vertex positions
    weight_range: tuple[float, float]
    _labels: Labels
    _insertion_order: Array | None

    def __init__(self, graph: Any, weight: str | None = "weight") -> None:
        networkx = sys.modules.get("networkx")
        if networkx is not None and isinstance(graph, networkx.Graph):
            if graph.is_directed():
                raise InputError(
                    "the graph is directed, and spanning trees need an undirected one: use to_undirected()"
                )
            self._build(*number_vertices(list(graph.edges()), graph), _graph_weights(graph, weight))
            if graph.is_multigraph():
                self._set(edge_keys=tuple(key for _, _, key in graph.edges(keys=True)))
        else:
            count, edges, weights = adjacency_edges(graph)
            labels = tuple(graph.index) if hasattr(graph, "iloc") else range(count)
            self._build(*_placed(labels, edges), None, None if weight is None else weights)

    @classmethod
    def from_edges(
        cls, edges: Any, weights: Any = None, *, vertices: Iterable[Hashable] | None = None
    ) -> "SpanningTrees":
        """Make the instance from a list of edges.

        Parameters
        ----------
        edges : sequence of pairs, or array of shape (n, 2)
            Element i is ``edges[i]``, a pair of hashable vertex labels.
        weights : array_like, optional
            A non-negative number for each edge; by default 1. Text, such as "0.1" or "1/3", is read exactly.
        vertices : iterable, optional
            All the labels, in order. By default they are those of the edges.

        Returns
        -------
        SpanningTrees

        Examples
        --------
        >>> import isowalk as iw
        >>> triangle = iw.SpanningTrees.from_edges([("a", "b"), ("b", "c"), ("a", "c")], weights=[1, 2, 3])
        >>> iw.exact(triangle).table()
        {(0, 1): 2/11, (0, 2): 3/11, (1, 2): 6/11}
        """
        return object.__new__(cls)._build(*number_vertices(edges, vertices), weights)

    @classmethod
    def from_positions(cls, labels: Labels, edges: Array, weights: Any) -> "SpanningTrees":
        """Make the instance from edges whose ends are numbered already, as the file readers do.

        Parameters
        ----------
        labels : sequence
            The label of each vertex.
        edges : ndarray of int64, shape (n, 2)
            Element i joins the vertices at the two positions ``edges[i]`` of `labels`. These are not checked.
        weights : array_like or None
            As for `from_edges`.

        Returns
        -------
        SpanningTrees
        """
        return object.__new__(cls)._build(*_placed(labels, edges), None, weights)

    def _build(self, labels: Labels, edges: Array, insertion_order: Array | None, weights: Any) -> "SpanningTrees":
        if not len(labels):
            raise InputError("the graph has no vertices")
        self._set(_labels=labels, edges=edges, _insertion_order=insertion_order, n=len(edges), k=len(labels) - 1)
        if weights is None:
            self._set(weight_range=(1.0, 1.0))
        else:
            self._take_weights(weights)
        self._require_connected()
        return self

    def _take_weights(self, weights: Any) -> None:
        if not isinstance(weights, Numbers) and (not hasattr(weights, "__len__") or len(weights) != self.n):
            raise InputError(f"weights={brief(weights)} must hold one number for each of the {self.n} edges")

        def describe(element: int) -> str:
            return f"the weight of {self.element_name(min(element, self.n - 1))}"

        numbers = Numbers(weights, "weights", describe)
        if numbers.floats.shape != (self.n,):
            raise InputError(f"weights must hold one number for each edge, not have shape {numbers.floats.shape}")
        low, high = (float(numbers.floats.min()), float(numbers.floats.max())) if self.n else (1.0, 1.0)
        if low < 0:
            numbers.require_non_negative(describe)
        self._set(weight_numbers=numbers, weight_range=(low, high))

    @cached_property
    def weight_numbers(self) -> Numbers:
        """The weights, both exact and as floats. They are all 1 unless others were given."""
        return Numbers(np.ones(self.n), "weights")

    def _require_connected(self) -> None:
        all_count = self.weight_range[0] > 0
        edges = self.edges if all_count else self.edges[self.weights > 0]
        # In a dense graph a small share of the edges is nearly always connected already.
        few = scattered(edges, self.k + 1)
        if len(few) < len(edges) and not components(self.k + 1, few).any():
            return
        root = components(self.k + 1, edges)
        if root.any():
            sizes = sorted(np.unique(root, return_counts=True)[1].tolist(), reverse=True)
            other = self._labels[int(np.argmax(root > 0))]
            raise DisconnectedError(
                f"the graph is not connected{'' if all_count else ' by edges of positive weight'}, so it has no "
                f"spanning tree: vertices {brief(self._labels[0])} and {brief(other)} lie in different components. "
                f"Its {len(sizes):,} components have sizes {brief(sizes, 60)}; when reading a file, "
                "--largest-component (largest_component=True) takes the largest"
            )

    @property
    def weights(self) -> Array:
        """The weight of each edge, in read-only floats."""
        return self.weight_numbers.floats

    @cached_property
    def vertices(self) -> tuple[Hashable, ...]:
        """The label at each vertex position."""
        return tuple(self._labels)

    @property
    def vertex_order(self) -> tuple[Hashable, ...]:
        """The labels in the order in which `graph` holds them."""
        return self.vertices if self._insertion_order is None else tuple(self._insertion_order.tolist())

    @property
    def labelled_edges(self) -> list[tuple[Hashable, Hashable]]:
        """Each edge as the labels of its two ends."""
        return [(self._labels[u], self._labels[v]) for u, v in self.edges.tolist()]

    @cached_property
    def bundles(self) -> tuple[int, ...]:
        """For each edge, the first edge with the same two ends."""
        first: dict[frozenset[int], int] = {}
        return tuple(first.setdefault(frozenset(ends), edge) for edge, ends in enumerate(self.edges.tolist()))

    @cached_property
    def edge_keys(self) -> tuple[Hashable, ...]:
        """Each edge's key in the MultiGraph given; without one, the key that networkx would give it."""
        earlier: dict[int, Iterator[int]] = defaultdict(itertools.count)
        return tuple(next(earlier[first]) for first in self.bundles)

    @cached_property
    def has_parallel_edges(self) -> bool:
        """Whether any two edges have the same ends."""
        return len(set(self.bundles)) < self.n

    @property
    def graph(self) -> Any:
        """A new networkx graph, the caller's to change. In a MultiGraph, keys are element numbers."""
        import networkx

        graph = networkx.MultiGraph() if self.has_parallel_edges else networkx.Graph()
        graph.add_nodes_from(self.vertex_order)
        for element, (ends, weight) in enumerate(zip(self.labelled_edges, self.weights.tolist(), strict=True)):
            graph.add_edge(*ends, *([element] if self.has_parallel_edges else []), weight=weight)
        return graph

    def _edge_name(self, element: int) -> str:
        u, v = self.edges[element]
        number = f" #{element}" if self.has_parallel_edges else ""
        return f"({brief(self._labels[u])}, {brief(self._labels[v])}){number}"

    def element_name(self, element: int) -> str:
        return f"edge {self._edge_name(element)}"

    def set_name(self, elements: Iterable[int]) -> str:
        return "{" + ", ".join(map(self._edge_name, elements)) + "}"

    def _identity(self) -> Iterable[bytes]:
        yield repr([label_to_json(label) for label in self.vertex_order]).encode()
        yield self.edges.tobytes()
        yield from self.weight_numbers.identity()

    def to_json(self) -> dict[str, Any]:
        return {
            "type": self.type_name,
            "vertices": [label_to_json(label) for label in self.vertex_order],
            "edges": [[label_to_json(u), label_to_json(v)] for u, v in self.labelled_edges],
            "weights": self.weight_numbers.to_json(),
        }

    @classmethod
    def _from_json(cls, data: dict[str, Any]) -> "SpanningTrees":
        vertices = list(map(label_from_json, data["vertices"])) if "vertices" in data else None
        return cls.from_edges(list(map(label_from_json, data["edges"])), data.get("weights"), vertices=vertices)

    def __repr__(self) -> str:
        if self.n > 40:
            return f"<SpanningTrees: {self.k + 1:,} vertices, {self.n:,} edges>"
        weights = "" if set(self.weight_numbers.exact) <= {1} else f", {self.weight_numbers.literal()}"
        implied = self.vertex_order == tuple(number_vertices(self.labelled_edges, None)[0])
        vertices = "" if implied else f", vertices={list(self.vertex_order)}"
        return f"SpanningTrees.from_edges({self.labelled_edges}{weights}{vertices})"
