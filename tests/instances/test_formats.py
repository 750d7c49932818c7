import json
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import isowalk as iw

GRAPH = nx.Graph([("a", "b", {"weight": 0.1}), ("b", "c", {"weight": 0.2}), ("a", "c", {"weight": 0.4})])
SPELLED_TOTAL = Fraction(14, 100)
WRITERS = {
    "g.txt": nx.write_weighted_edgelist,
    "g.edgelist": nx.write_edgelist,
    "g.csv": lambda graph, path: nx.write_weighted_edgelist(graph, path, delimiter=","),
    "g.graphml": nx.write_graphml,
    "g.gml": nx.write_gml,
    "adjacency.json": lambda graph, path: Path(path).write_text(json.dumps(nx.adjacency_data(graph))),
    "links.json": lambda graph, path: Path(path).write_text(json.dumps(nx.node_link_data(graph, edges="links"))),
    "edges.json": lambda graph, path: Path(path).write_text(json.dumps(nx.node_link_data(graph, edges="edges"))),
}


@pytest.mark.parametrize("name", WRITERS)
def test_decimal_text_is_the_decimal_that_it_spells(name):
    WRITERS[name](GRAPH, name)
    instance = iw.read(name)
    assert iw.exact(instance).total == SPELLED_TOTAL
    assert set(instance.vertices) == set("abc")


@pytest.mark.parametrize("name", WRITERS)
def test_parallel_edges_and_loops_survive(name):
    graph = nx.MultiGraph([(0, 1, {"weight": 1}), (0, 1, {"weight": 2}), (1, 1, {"weight": 7})])
    WRITERS[name](graph, name)
    assert sorted(iw.read(name).weights) == [1, 2, 7]


def test_digits_beyond_a_float_are_kept():
    digits = "0.12345678901234567890123"
    Path("g.txt").write_text(f"a b {digits}\n")
    Path("k.mtx").write_text(f"%%MatrixMarket matrix array real general\n1 1\n{digits}\n")
    assert iw.exact(iw.read("g.txt")).total == iw.exact(iw.read("k.mtx", k=1)).total == Fraction(digits)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_matrix_market_as_kernel_and_as_graph(sparse, symmetry):
    matrix = np.array([[2, 1, 0], [1, 3, 0.5], [0, 0.5, 4]])
    scipy.io.mmwrite("m.mtx", scipy.sparse.coo_array(matrix) if sparse else matrix, symmetry=symmetry)
    assert iw.read("m.mtx", k=2) == iw.KDPP(matrix, 2)
    graph = iw.read("m.mtx", kind="adjacency")
    assert graph.vertices == (1, 2, 3)
    assert iw.exact(graph).total == Fraction(1, 2)


def test_numpy_files_hold_binary_values():
    kernel = np.diag([0.1, 0.2])
    np.save("k.npy", kernel)
    np.savez("k.npz", L=kernel)
    scipy.sparse.save_npz("s.npz", scipy.sparse.csr_array(kernel))
    for name in ("k.npy", "k.npz", "s.npz"):
        assert iw.exact(iw.read(name, k=2)).total == Fraction(0.1) * Fraction(0.2)
    assert iw.read("k.npy", kind="kernel") == iw.DPP(kernel)
    assert iw.read("k.npy", kind="marginal-kernel") == iw.DPP.from_marginal_kernel(kernel)
    assert iw.read("k.npy", kind="features", k=1) == iw.KDPP.from_features(kernel, 1)
