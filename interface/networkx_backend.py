"""`backend="isowalk"` for networkx. networkx loads this module at import, so it imports nothing itself."""

from typing import Any

FUNCTIONS = ("number_of_spanning_trees", "random_spanning_tree")


def get_info() -> dict[str, Any]:
    return {
        "backend_name": "isowalk",
        "project": "isowalk",
        "package": "isowalk",
        "short_summary": "Fast random spanning trees and exact tree counts.",
        "functions": {name: {} for name in FUNCTIONS},
    }


def convert_from_nx(graph: Any, *_: Any, **__: Any) -> Any:
    return graph


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result


def can_run(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool | str:
    graph = arguments[0] if arguments else options["G"]
    if graph.is_directed():
        return "directed graphs are not supported"
    if not len(graph):
        return "the graph has no vertices"
    return bool(options.get("multiplicative", True)) or "additive weights are not supported"


def _trees(graph: Any, weight: str | None) -> Any:
    """The instance, or None if the graph has no spanning tree."""
    from .instances import InputError, SpanningTrees
    from .instances.trees import DisconnectedError

    # Nothing was converted, so there is no cached copy for networkx to warn about on the next call.
    (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {}).pop("isowalk", None)
    weights = None if weight is None else [value for _, _, value in graph.edges(data=weight, default=1)]
    try:
        return SpanningTrees.from_edges(list(graph.edges()), weights, vertices=graph)
    except DisconnectedError:
        return None
    except InputError as error:  # such as negative weights, for which networkx's own count has a meaning
        raise NotImplementedError(str(error)) from error


def random_spanning_tree(G: Any, weight: str | None = None, *, multiplicative: bool = True, seed: Any = None) -> Any:
    import networkx

    from .fast import Sampler

    if (instance := _trees(G, weight)) is None:
        raise networkx.NetworkXError(
            "the graph is not connected by edges of positive weight, so it has no spanning tree"
        )
    (draw,) = Sampler(instance, rng=networkx.utils.create_py_random_state(seed).getrandbits(128)).sample(1)
    labels, tree = instance.vertices, networkx.Graph()
    tree.add_nodes_from(G)
    tree.add_edges_from((labels[u], labels[v]) for u, v in instance.edges[draw].tolist())
    return tree


def number_of_spanning_trees(G: Any, *, root: Any = None, weight: str | None = None) -> Any:
    """An exact int where the total is whole; else a float, or a Fraction beyond the range of floats."""
    from fractions import Fraction

    from .instances import TooLargeError
    from .reference import exact

    try:
        total = Fraction(0 if (instance := _trees(G, weight)) is None else exact(instance).total)
    except TooLargeError as error:
        raise NotImplementedError(str(error)) from error
    return int(total) if total.denominator == 1 else float(total) if 1e-300 < total < 1e300 else total
