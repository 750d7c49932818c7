"""A file's edges become an instance here, whatever the format was."""

from typing import Any

import numpy as np

from ..base import Array
from ..errors import InputError, brief
from ..graphs import Labels, components, number_vertices
from ..numbers import Numbers
from ..trees import SpanningTrees
from .cells import is_number
from .options import Options


def attribute_weights(pairs: Any, attributes: list[dict[Any, Any]], options: Options) -> list[Any] | None:
    names = list(dict.fromkeys(name for data in attributes for name in data))
    numeric = [name for name in names if any(is_number(data.get(name)) for data in attributes)]
    chosen = options.weight_column(names, numeric) if len(pairs) else None
    if chosen is None:
        return None
    for pair, data in zip(pairs, attributes, strict=True):
        if not is_number(data.get(chosen)):
            found = f"the {chosen} {brief(data[chosen])}" if chosen in data else f"no {chosen}"
            raise InputError(
                f"the edge {brief(tuple(pair))} has {found}: give every edge a number, or use --unweighted"
            )
    return [data[chosen] for data in attributes]


def _one_direction(edges: Array, weights: Numbers, labels: Labels) -> list[int]:
    """The edges that remain when each is merged with one reverse edge of the same weight."""
    unpaired: dict[tuple[int, ...], list[int]] = {}
    kept = []
    for index, (u, v) in enumerate(edges.tolist()):
        waiting = unpaired.get((v, u))
        if u != v and waiting:
            partner = next((other for other in waiting if weights.floats[other] == weights.floats[index]), None)
            if partner is None:
                raise InputError(
                    f"the edge ({labels[u]!r}, {labels[v]!r}) has weight {weights.floats[index]:g} one way and "
                    f"{weights.floats[waiting[0]]:g} the other, so the two cannot be merged"
                )
            waiting.remove(partner)
        else:
            unpaired.setdefault((u, v), []).append(index)
            kept.append(index)
    return kept


def _is_listed_both_ways(edges: Array) -> bool:
    is_forward = edges[:, 0] < edges[:, 1]
    is_backward = edges[:, 0] > edges[:, 1]
    if not 0 < np.count_nonzero(is_forward) == np.count_nonzero(is_backward):
        return False
    forward = edges[is_forward]
    backward = edges[is_backward, ::-1]
    return np.array_equal(forward[np.lexsort(forward.T)], backward[np.lexsort(backward.T)])


def trees_from_file(
    pairs: Any, weights: Any, options: Options, vertices: Labels | None = None, directed: bool = False
) -> SpanningTrees:
    """Make the instance from pairs of labels."""
    return trees_from_positions(*number_vertices(pairs, vertices)[:2], weights, options, directed)


def trees_from_positions(
    labels: Labels, edges: Array, weights: Any, options: Options, directed: bool = False, paired: bool = False
) -> SpanningTrees:
    """Make the instance from pairs of positions. With `paired`, the format lists an edge once from each end."""
    if weights is None or options.unweighted:
        weights = np.ones(len(edges))
    numbers = Numbers(weights, "weights", lambda i: f"the weight of edge {tuple(labels[end] for end in edges[i])}")
    is_paired = paired and options.reverse_edges is None and _is_listed_both_ways(edges)
    if options.reverse_edges == "merge" or is_paired:
        kept = _one_direction(edges, numbers, labels)
        options.account.append(f"{len(edges) - len(kept):,} edges merged with their reverses")
        edges = edges[kept]
        numbers = numbers[kept]
    elif options.reverse_edges is None and (directed or _is_listed_both_ways(edges)):
        raise InputError(
            f"{'the graph is directed' if directed else 'every edge is listed in both directions'}: "
            '--reverse-edges merge (reverse_edges="merge") reads an edge and its reverse as one undirected edge, '
            "and --reverse-edges keep as two parallel edges"
        )
    if options.largest_component and len(labels):
        root = components(len(labels), edges[numbers.floats != 0])
        inside = root == np.bincount(root).argmax()
        within = inside[edges].all(axis=1)
        dropped = f"{(~inside).sum():,} vertices and {(~within).sum():,} edges"
        options.account.append(f"left out {dropped} of other components")
        edges = (np.cumsum(inside) - 1)[edges[within]]
        numbers = numbers[within]
        labels = [labels[position] for position in np.flatnonzero(inside).tolist()]
    return SpanningTrees.from_positions(labels, edges, numbers)
