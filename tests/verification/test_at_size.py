"""Beyond a table: shape, repulsion and repeats are measured rightly, bet on fairly, and catch faults in few draws."""

import math
from itertools import product

import networkx as nx
import numpy as np
import pytest
from helpers import brute_weights, normalised
from zoo import fast, kruskal

import isowalk as iw
from isowalk.fast.trees.shape import tree_shapes
from isowalk.verification.kinds import as_kind
from isowalk.verification.statistics import collisions
from isowalk.verification.statistics.null import NullLaw, null_for
from isowalk.verification.statistics.partners import GroupBets
from isowalk.verification.statistics.trial import Trial

GRID = iw.SpanningTrees(nx.grid_2d_graph(12, 12))
POINTS = np.random.default_rng(0).random((200, 2))
FEATURES = np.random.default_rng(0).integers(-3, 4, (7, 4))


def rbf(scale):
    return iw.KDPP(np.exp(-((POINTS[:, None] - POINTS) ** 2).sum(axis=2) / scale**2) + 1e-6 * np.eye(200), 20)


def drawing_from(law):
    return lambda _, rng, size: fast(law).sample(size, rng=rng)


def minimum_trees(instance, rng):
    return kruskal(instance, rng.permutation(instance.n).tolist())


@pytest.mark.parametrize("size", [1, 2, 3, 9, 40])
def test_shapes_equal_those_of_networkx(size):
    for seed in range(10):
        tree = nx.random_labeled_tree(size, seed=seed)
        degrees = [degree for _, degree in tree.degree]
        sides = [len(min(nx.connected_components(nx.restricted_view(tree, [], [e])), key=len)) for e in tree.edges]
        expected = [
            *(degrees.count(degree) for degree in (1, 2, 3)),
            sum(degree**2 for degree in degrees),
            sum(tree.degree[u] * tree.degree[v] for u, v in tree.edges),
            sum(map(math.log, sides)),
            nx.average_shortest_path_length(tree),
            nx.diameter(tree),
        ]
        edges = np.array(tree.edges, np.int64).reshape(-1, 2)
        assert tree_shapes(edges, np.arange(size - 1)[None])[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "instance",
    [
        iw.SpanningTrees.from_edges([*nx.wheel_graph(5).edges, (0, 1), (2, 2)], [1, 2, 9, 0, 1, 5, 0.25, 1, 3, 7]),
        iw.SpanningTrees.from_edges(list(nx.complete_graph(4).edges), [1e200, 1e-200, 1, 1e200, 3, 1e-100]),
        iw.KDPP(FEATURES @ FEATURES.T, 3),
        iw.KDPP.from_features(FEATURES * 2 ** np.arange(7)[:, None], 4),
        iw.KDPP.from_function(lambda a, b: a @ b.T, FEATURES, 2),
        iw.DPP(FEATURES @ FEATURES.T),
    ],
    ids=range(6),
)
def test_a_repeat_is_never_given_less_than_its_chance(instance):
    law = normalised(brute_weights(instance))
    bounds = {subset: as_kind(instance).log_chance_bound(np.array(subset, np.int64)) for subset in law}
    assert all(bounds[subset] >= math.log(chance.p) - math.log(chance.q) for subset, chance in law.items())
    assert min(bounds.values()) < -2


@pytest.mark.parametrize("slack", [0, 0.1])
def test_a_group_bet_is_fair(slack):
    """Over every group of three from a law on three scores, with the first of them moved as far as `slack` allows."""
    scores = [-1.0, 0.5, 5.0]
    right = np.array([0.5, 0.45, 0.05])
    moved = right + slack * np.array([-1, 0, 1])
    means = np.zeros((2, GroupBets(1).logs.size))
    for group in product(range(3), repeat=3):
        for row, allowed in zip(means, (slack, 0), strict=True):
            bets = GroupBets(1)
            bets.add(np.take(scores, group).reshape(1, 3, 1), allowed)
            row += moved[group[0]] * right[list(group[1:])].prod() * np.exp(bets.logs[0])
    assert means[0].max() <= 1 + 1e-12
    assert means[1].max() > 1.05 if slack else means[1] == pytest.approx(1)


@pytest.mark.parametrize(
    "null",
    [
        lambda: null_for(iw.SpanningTrees(nx.complete_graph(8))),
        lambda: NullLaw(iw.KDPP(np.diag(4.0 ** np.arange(9)) + 1, 3)),  # a few sets have nearly all the mass
        lambda: null_for(iw.SpanningTrees.from_edges(list(nx.wheel_graph(6).edges), 1 + np.arange(10) % 4)),
    ],
    ids=["moments", "no exact law", "listed"],
)
def test_no_test_wins_on_right_draws_more_often_than_it_may(null):
    null = null()
    wins = dict.fromkeys(Trial(null, 0).tests, 0)
    for seed in range(60):
        trial = Trial(null, 0, entropy=[seed], max_partners=4)
        won = set()
        for part, size in enumerate([8, 32, 160]):
            trial.add(fast(null.instance).sample(size, rng=np.random.default_rng([seed, part])), np.ones(size, bool))
            won |= {name for name, test in trial.tests.items() if test.strongest().log_evalue > math.log(20)}
        for name in won:
            wins[name] += 1
    assert max(wins.values()) <= 12, wins  # at a rate of 1 in 20, more has a chance under 1e-5


def test_a_finding_names_a_statistic_that_can_be_checked():
    clique = iw.SpanningTrees(nx.complete_graph(100))
    report = iw.verify(minimum_trees, clique, draws=100, rng=0)
    (finding,) = report.findings
    assert "on average, in" in finding.message
    assert f"{finding.draws} draws" in finding.message
    assert iw.verify(drawing_from(clique), clique, draws=100, rng=0).verdict == "inconclusive"


@pytest.mark.slow
def test_a_length_scale_that_is_too_short():
    assert iw.verify(drawing_from(rbf(0.16)), rbf(0.2), draws=500, rng=0).verdict == "fail"
    assert iw.verify(drawing_from(rbf(0.2)), rbf(0.2), draws=8000, rng=0).verdict == "pass"


@pytest.mark.parametrize("instance", [GRID, iw.SpanningTrees(nx.grid_2d_graph(3, 25))], ids=repr)
def test_one_repeat_far_apart(instance):
    draws = fast(instance).sample(5000, rng=0)
    assert iw.verify_samples(instance, draws, rng=0).verdict == "pass"
    draws[4321] = draws[16]
    (finding,) = iw.verify_samples(instance, draws, rng=0).findings
    assert finding.kind == "repeated-stream"
    assert finding.message.startswith("draws 17 and 4,322 were the same set")


def test_draws_whose_repeats_were_taken_out():
    clique = iw.SpanningTrees(nx.complete_graph(8))
    draws = fast(clique).sample(10_000, rng=0)
    distinct = draws[np.sort(np.unique(draws, axis=0, return_index=True)[1])]
    assert [finding.kind for finding in iw.verify_samples(clique, distinct, rng=0).findings] == ["too-even"]


def test_a_full_memory_stays_bounded_and_still_knows_old_draws(monkeypatch):
    monkeypatch.setattr(collisions, "MAX_REMEMBERED", 1000)
    memory = collisions.Memory(GRID.n)
    draws = fast(GRID).sample(10_000, rng=0)[:, None]
    for batch in np.split(draws, 100):
        assert (memory.add(batch, np.ones(100, bool)) == -1).all()
        assert len(memory._places) <= 1100
    places = memory.add(draws[:1000], np.ones(1000, bool))[:, 0]
    known = np.flatnonzero(places >= 0)
    assert len(known) > 20
    assert (places[known] == known).all()


def test_no_test_is_off_in_silence(monkeypatch):
    def notes(**options):
        return " ".join(iw.verify(drawing_from(GRID), GRID, draws=100, rng=0, **options).notes)

    assert "not looked for" not in notes()
    assert "too even were not looked for" in notes(tolerance=0.01)
    monkeypatch.setattr(NullLaw, "has_sampler", False)
    assert "shape" in notes()
