import networkx as nx
import pytest
from helpers import assert_follows

import isowalk as iw
from isowalk import networkx_backend

pytestmark = pytest.mark.filterwarnings("error")
TRIANGLE = nx.Graph([("a", "b", {"w": 1}), ("b", "c", {"w": 2}), ("a", "c", {"w": 4})])


def test_trees_follow_the_weights_and_the_seed():
    trees = [nx.random_spanning_tree(TRIANGLE, "w", seed=seed, backend="isowalk") for seed in range(1000)]
    centres = [["abc".index(max(tree, key=tree.degree))] for tree in trees]
    assert_follows(centres, {(0,): 2 / 7, (1,): 1 / 7, (2,): 4 / 7})
    assert nx.utils.graphs_equal(trees[5], nx.random_spanning_tree(TRIANGLE, "w", seed=5, backend="isowalk"))


def test_counts():
    assert nx.number_of_spanning_trees(nx.complete_graph(30), backend="isowalk") == 30**28
    assert nx.number_of_spanning_trees(TRIANGLE, weight="w", backend="isowalk") == 14
    assert nx.number_of_spanning_trees(nx.empty_graph(2), backend="isowalk") == 0
    assert nx.number_of_spanning_trees(nx.MultiGraph([(0, 1), (0, 1), (1, 1)]), backend="isowalk") == 2


def test_what_is_not_supported_is_declined():
    with pytest.raises(NotImplementedError):
        nx.random_spanning_tree(TRIANGLE, "w", multiplicative=False, backend="isowalk")
    with pytest.raises(NotImplementedError):
        nx.number_of_spanning_trees(nx.DiGraph([(0, 1)]), root=0, backend="isowalk")
    with nx.config.backend_priority(algos=["isowalk"]):
        assert nx.number_of_spanning_trees(nx.DiGraph([(0, 1)]), root=0) == 1


def test_the_adapter_tests_networkx_itself_when_the_backend_has_priority(monkeypatch):
    monkeypatch.setattr(networkx_backend, "_trees", lambda *_: pytest.fail("the backend was called"))
    with nx.config.backend_priority(algos=["isowalk"], generators=["isowalk"]):
        report = iw.verify("networkx", iw.SpanningTrees.from_edges([(0, 1), (0, 0)]), rng=0)
    assert [finding.kind for finding in report.findings] == ["impossible"]
