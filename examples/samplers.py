"""One right sampler of spanning trees and one wrong one.

isowalk verify examples/samplers.py:wilson --family trees
isowalk verify examples/samplers.py:random_kruskal --family trees --unweighted
"""

import networkx as nx


def wilson(instance, rng):
    """Loop-erased random walks. Returns element numbers."""
    edges, weights = instance.edges.tolist(), instance.weights.tolist()
    incident = [[e for e, ends in enumerate(edges) if vertex in ends] for vertex in range(instance.k + 1)]
    in_tree, exits, tree = {0}, {}, []
    for start in range(1, instance.k + 1):
        vertex = start
        while vertex not in in_tree:
            rest = rng.random() * sum(weights[edge] for edge in incident[vertex])
            for edge in incident[vertex]:
                if (rest := rest - weights[edge]) < 0:
                    break
            exits[vertex], vertex = edge, sum(edges[edge]) - vertex
        vertex = start
        while vertex not in in_tree:
            in_tree.add(vertex)
            tree.append(exits[vertex])
            vertex = sum(edges[exits[vertex]]) - vertex
    return tree


def random_kruskal(instance, rng):
    """The edges in random order, each kept unless it closes a cycle. Plausible, and not uniform."""
    parts, tree = nx.utils.UnionFind(), []
    for u, v in instance.edges[rng.permutation(instance.n)].tolist():
        if parts[u] != parts[v]:
            parts.union(u, v)
            tree.append((u, v))
    return tree
