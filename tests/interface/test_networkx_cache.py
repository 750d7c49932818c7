"""networkx has no public way for a backend to opt out of its cache of converted graphs, so we name the cache."""

import warnings

import networkx as nx


def test_the_cache_is_where_the_backend_clears_it():
    graph = nx.complete_graph(4)
    with nx.config(cache_converted_graphs=True), warnings.catch_warnings(action="error"):
        for _ in range(2):  # on the second call, networkx would warn that it uses a cached graph
            assert nx.number_of_spanning_trees(graph, backend="isowalk") == 16
    assert graph.__networkx_cache__["backends"] == {}
