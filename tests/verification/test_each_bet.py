"""Every statistical test has a wrong sampler that it catches while no other does."""

import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from helpers import DIAMOND

import isowalk as iw
from isowalk.verification.engine.draws import Decoder
from isowalk.verification.statistics.null import NullLaw, null_for
from isowalk.verification.statistics.trial import Trial

THRESHOLD = math.log(1e6)
K6 = iw.SpanningTrees(nx.complete_graph(6))
K6_TREES = np.array([S for S in combinations(range(15), 5) if nx.is_tree(nx.Graph(K6.edges[list(S)].tolist()))])
K6_TREES = K6_TREES[[len(np.unique(K6.edges[tree])) == 6 for tree in K6_TREES]]
DIAMOND_TREES = np.array([(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3), (0, 2, 4), (0, 3, 4), (1, 2, 4), (1, 3, 4)])
SIGNS = np.random.default_rng(0).permutation(1296) % 2 * 2 - 1
NINE_OF_FORTY = iw.KDPP(np.eye(40), 9)
# A path with every edge doubled: forty fair coins, where coin i picks element i or 40 + i.
COINS = iw.SpanningTrees.from_edges([(i % 40, i % 40 + 1) for i in range(80)])
TRIPLES = list(combinations(range(30), 3))
TRIPLE_WEIGHTS = np.exp(np.random.default_rng(0).normal(size=len(TRIPLES)))
DIRECTIONS = np.random.default_rng(0).normal(size=(100, 10))
DIRECTIONS = np.round(16 * DIRECTIONS / np.linalg.norm(DIRECTIONS, axis=1)[:, None])


def listed(sets, weights):
    return lambda rng, size: np.asarray(sets)[rng.choice(len(sets), size, p=weights / weights.sum())]


def smallest(keys, k):
    return np.argsort(keys, axis=1)[:, :k]


def favours_one_element(rng, size):
    return smallest(rng.random((size, 40)) * np.where(np.arange(40) == 5, 0.7, 1), 9)


def couples_two_elements(rng, size):
    keys = rng.random((size, 40))
    keys[:, 31] = np.where(rng.random(size) < 0.15, keys[:, 30], keys[:, 31])
    return smallest(keys, 9)


def favours_one_size(rng, size):
    masks = rng.random((2 * size, 12)) < 0.5
    return masks[(masks.sum(axis=1) == 5) | (rng.random(2 * size) < 0.75)][:size]


def tossed(chances, rng, size):
    return np.arange(40) + 40 * (rng.random((size, 40)) < chances)


def stutters(rng, size):
    return DIAMOND_TREES[rng.integers(8, size=size)][np.arange(size) - (rng.random(size) < 0.15)]


def sometimes_a_cycle(rng, size):
    return np.where(rng.random((size, 1)) < 0.01, [0, 1, 4], DIAMOND_TREES[rng.integers(8, size=size)])


CASES = {
    "elements": (NINE_OF_FORTY, 0, favours_one_element),
    "pairs": (NINE_OF_FORTY, 0, couples_two_elements),
    "outcomes": (K6, 0, listed(K6_TREES, np.where(np.arange(1296) == 700, 0.0, 1))),
    "whole law": (K6, 0, listed(K6_TREES, 1 + 0.1 * SIGNS)),
    "learned sets": (K6, 0.01, listed(K6_TREES, 1 + 0.2 * SIGNS)),
    "log-probability": (
        iw.Table(dict(zip(TRIPLES, TRIPLE_WEIGHTS, strict=True))),
        0,
        listed(TRIPLES, TRIPLE_WEIGHTS**0.9),
    ),
    "sizes": (iw.DPP(np.eye(12)), 0, favours_one_size),
    "sums": (COINS, 0, lambda rng, size: tossed(0.49, rng, size)),
    "spreads": (COINS, 0, lambda rng, size: tossed(rng.choice([0.45, 0.55], (size, 1)), rng, size)),
    "paired sums": (iw.KDPP.from_features(DIRECTIONS, 10), 0, lambda rng, size: smallest(rng.random((size, 100)), 10)),
    "neighbours": (DIAMOND, 0, stutters),
    "repeats": (COINS, 0, lambda _, size: tossed(0.5, np.random.default_rng(1), size)),
    "evenness": (DIAMOND, 0, lambda rng, size: DIAMOND_TREES[rng.permutation(size) % 8]),
    "impossible": (DIAMOND, 0.005, sometimes_a_cycle),
}


def first_to_object(null, tolerance, sampler, seed=0):
    """The tests that have reached the threshold when any first does, and the draws until then."""
    trial, decoder, rng = (
        Trial(null, tolerance, entropy=[seed]),
        Decoder(null.instance),
        np.random.default_rng(seed),
    )
    while trial.draws < 200_000:
        draws = decoder.decode(sampler(rng, max(64, trial.draws // 64 * 8)))
        trial.add(draws.rows, draws.is_well_formed)
        if objecting := [name for name in trial.tests if trial.evidence_of(name).log_evalue >= THRESHOLD]:
            return objecting, trial.draws
    return [], trial.draws


@pytest.mark.parametrize("name", CASES)
def test_only_this_test_catches_its_sampler(name):
    instance, tolerance, sampler = CASES[name]
    objecting, draws = first_to_object(null_for(instance), tolerance, sampler)
    assert objecting == [name]
    report = iw.verify(lambda _, rng, size: sampler(rng, size), instance, tolerance=tolerance, draws=4 * draws, rng=1)
    assert report.verdict == "fail"


@pytest.mark.parametrize("name", ["elements", "pairs"])
def test_and_so_against_our_own_sampler(name):
    instance, tolerance, sampler = CASES[name]
    assert first_to_object(NullLaw(instance), tolerance, sampler)[0] == [name]


def test_no_test_is_without_its_sampler():
    trials = [Trial(null_for(instance), tolerance) for instance, tolerance, _ in CASES.values()]
    assert {name for trial in trials for name in trial.tests} == set(CASES)
