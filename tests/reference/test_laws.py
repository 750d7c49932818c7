import ast
import math
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from helpers import DIAMOND, FANO, TRIANGLE_EDGES, assert_follows, brute_weights, normalised, seeded
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

import isowalk as iw
import isowalk.reference

SMALL = st.one_of(
    iw.families.trees(parallel_edges=True, self_loops=True, zero_weights=True, extreme_weights=True, max_elements=7),
    iw.families.kdpps(5),
    iw.families.dpps(4),
)


@seeded(150)
@given(SMALL)
def test_every_route_equals_brute_force(instance):
    weights, law = brute_weights(instance), iw.exact(instance)
    table = normalised(weights)
    assert law.table() == table
    assert law.total == sum(weights.values())
    assert law.marginals == tuple(sum(p for S, p in table.items() if e in S) for e in range(instance.n))
    for subset in (S for size in range(instance.n + 1) for S in combinations(range(instance.n), size)):
        assert law.probability(subset) == table.get(subset, 0)
        assert law.inclusion(subset) == sum(p for S, p in table.items() if set(subset) <= set(S))
        if subset in table:
            assert math.prod(law.chain_rule(subset)) == table[subset]


def test_features_and_marginal_kernels_give_the_law_of_their_l():
    features = np.array([[1, 0, 2], [1, 1, 0], [0, 2, 1], [1, -1, 1], [2, 2, 0]])
    expected = normalised(brute_weights(iw.KDPP(features @ features.T, 2)))
    law = iw.exact(iw.KDPP.from_features(features, 2))
    assert law.table() == expected
    assert all(math.prod(law.chain_rule(S)) == p for S, p in expected.items())
    third = Fraction(1, 3)
    assert iw.exact(iw.DPP.from_marginal_kernel([[third] * 2] * 2)).table() == {
        (): third,
        (0,): third,
        (1,): third,
    }


@pytest.mark.parametrize(
    "instance", [DIAMOND, iw.KDPP(np.diag([0.1, 0.2, 0.3]) + 1e-3, 2), iw.DPP([[2, 1], [1, 2]])], ids=repr
)
def test_chain_rule_draws_follow_brute_force(instance):
    assert_follows(iw.exact(instance).sample(20_000, rng=0), normalised(brute_weights(instance)))


def test_closed_forms():
    assert iw.exact(DIAMOND).marginals == (Rational(5, 8),) * 4 + (Rational(1, 2),)
    assert iw.exact(iw.SpanningTrees(nx.petersen_graph())).total == 2000
    assert len(iw.exact(iw.SpanningTrees(nx.complete_graph(7))).table()) == 7**5
    complete = iw.exact(iw.SpanningTrees(nx.complete_graph(40)))
    assert complete.inclusion([0, 1]) == Rational(3, 40**2)  # Moon: a path of two edges
    assert complete.inclusion(range(20)) == Rational(21, 40**20)
    assert iw.exact(iw.Bases(FANO)).total == 28
    assert iw.exact(iw.Bases(FANO, None)).total == 29
    assert iw.exact(iw.Density(lambda S: 0 if 0 in S else -math.inf, 4, [0, 1])).marginals[:2] == (
        1,
        Rational(1, 3),
    )


def test_enumeration_follows_the_trees_and_not_the_subsets():
    cactus = nx.path_graph(120)
    cactus.add_edges_from((v, v + 2) for v in range(0, 12, 2))  # C(125, 119) is 4.7 billion
    assert len(iw.exact(iw.SpanningTrees(cactus)).table()) == 3**6


def test_text_is_decimal_and_floats_are_binary():
    assert iw.exact(iw.SpanningTrees.from_edges(TRIANGLE_EDGES, ["0.1", "0.2", "0.4"])).total == Rational(14, 100)
    assert iw.exact(iw.SpanningTrees.from_edges([(0, 1)], [0.1])).total == Rational(3602879701896397, 2**55)


def test_a_rounded_kernel_is_accepted_and_says_so():
    features = np.random.default_rng(0).normal(size=(8, 2))
    law = iw.exact(iw.KDPP(features @ features.T, 2))
    assert "rank-2" in law.notes[0]
    for subset, chance in iw.exact(iw.KDPP.from_features(features, 2)).table().items():
        assert abs(law.probability(subset) - chance) < 1e-13
    projection = iw.exact(iw.DPP.from_marginal_kernel(features @ np.linalg.pinv(features)))
    assert {len(subset) for subset in projection.table()} == {2}
    assert not iw.exact(iw.KDPP([[2, 1], [1, 2]], 1)).notes


def test_too_large_a_table_is_refused_with_its_size_and_the_alternative():
    with pytest.raises(iw.TooLargeError, match=r"about 2\.6e23 spanning trees.*marginals"):
        iw.exact(iw.SpanningTrees(nx.complete_graph(20))).table()
    with pytest.raises(iw.TooLargeError, match="50-subsets"):
        iw.exact(iw.KDPP(np.eye(100), 50)).table()


def test_the_reference_holds_no_float():
    for source in Path(isowalk.reference.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            assert not isinstance(getattr(node, "value", None), float), source
            assert getattr(node, "id", None) != "float", source
