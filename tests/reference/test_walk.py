from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from helpers import DIAMOND, brute_weights, normalised
from sympy import Matrix, Rational

import isowalk as iw


def test_copies_of_the_worked_examples():
    assert iw.isotropic(DIAMOND).copies == (2, 2, 2, 2, 1)
    assert iw.isotropic(iw.SpanningTrees(nx.complete_graph(4))).copies == (1,) * 6
    assert iw.isotropic(iw.KDPP(np.diag([1, 0, 1e-30]), 1)).copies == (3, 0, 1)
    assert iw.isotropic(DIAMOND, [1, 1, 1, 1, 6]).copies == (1, 1, 1, 1, 3)
    with pytest.raises(iw.InputError, match=r"overestimates\[4\] is 0.4"):
        iw.isotropic(DIAMOND, [1, 1, 1, 1, 0.4])


def test_the_transformed_diamond_is_the_graph_with_parallel_edges():
    edges = [edge for edge, count in zip(DIAMOND.edges.tolist(), (2, 2, 2, 2, 1), strict=True) for _ in range(count)]
    split = iw.SpanningTrees.from_edges(edges, [Fraction(1, 2)] * 8 + [1])
    assert iw.exact(iw.isotropic(DIAMOND).distribution).table() == normalised(brute_weights(split))


def test_stationary_law_and_distance_against_sympy():
    walk = iw.UpDownWalk(DIAMOND)
    assert set(walk.stationary().values()) == {Rational(1, 8)}
    row = (Matrix(walk.matrix) ** 5)[2, :]
    assert walk.distance(5, walk.states[2]) == sum(abs(p - Rational(1, 8)) for p in row) / 2
    assert walk.distance(0, walk.states[0]) == Rational(7, 8)


@pytest.mark.parametrize(
    ("instance", "gap"),
    [
        (iw.Table(dict.fromkeys(combinations(range(6), 2), 1)), 0.5),
        (iw.SpanningTrees(nx.complete_graph(4)), 0.410803),
        (iw.SpanningTrees(nx.complete_graph(5)), 0.263319),
    ],
)
def test_known_gaps_of_the_walk_that_proposes_only_outside(instance, gap):
    values = np.linalg.eigvalsh(np.array(iw.UpDownWalk(instance, [1] * instance.n).matrix, float))
    assert (1 - values[-2]) * instance.n / (instance.n - instance.k) == pytest.approx(gap, abs=1e-6)


def test_refusals():
    with pytest.raises(iw.InputError, match="many stationary laws"):
        iw.UpDownWalk(iw.Table({(0, 1): 1, (2, 3): 1})).stationary()
    with pytest.raises(iw.TooLargeError, match="16,807 states"):
        iw.UpDownWalk(iw.SpanningTrees(nx.complete_graph(7)))
