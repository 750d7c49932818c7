import bisect
import copy
import ctypes
import itertools
import json
import math
import os
import random
import secrets
import struct
from fractions import Fraction

import networkx as nx
import numba
import numpy as np
import pytest
from helpers import DIAMOND, ROOT, TRIANGLE_EDGES, assert_follows, brute_weights, normalised, run
from samplers import random_kruskal, wilson
from sympy import Rational
from zoo import kruskal

import isowalk as iw

COIN = iw.Table({(0,): 1, (1,): 1})
DIE = iw.Table({(e,): 1 for e in range(6)})
TRIANGLE = iw.SpanningTrees.from_edges(TRIANGLE_EDGES, [1, 2, 4])


def by_random_keys(instance, rng):
    keys = [rng.random() for _ in range(instance.n)]
    return kruskal(instance, sorted(range(instance.n), key=keys.__getitem__))


def by_shuffle(instance, rng):
    order = list(range(instance.n))
    rng.shuffle(order)
    return kruskal(instance, order)


@pytest.mark.parametrize(
    ("sampler", "source"),
    [(random_kruskal, "numpy"), (by_shuffle, "numpy"), (by_shuffle, "random"), (by_random_keys, "random")],
)
def test_kruskal_on_the_diamond(sampler, source):
    result = iw.trace(sampler, DIAMOND, source)
    assert result.distance.lower == result.distance.upper == Rational(1, 30)
    assert set(result.table.values()) == {Rational(2, 15), Rational(7, 60)}


@pytest.mark.parametrize(
    "instance", [TRIANGLE, iw.SpanningTrees.from_edges(DIAMOND.edges, [1, 2, 3, 0.5, 5])], ids=repr
)
def test_networkx(instance):
    result = iw.trace(
        lambda instance, rng: nx.random_spanning_tree(instance.graph, "weight", seed=rng),
        instance,
        "random",
        seconds=120,
    )
    assert result.distance.upper < 1e-12


def test_a_planted_bias_of_1e_9():
    for sampler in (
        lambda _, rng: [int(rng.random() < 0.5 + 1e-9)],
        lambda _, rng: [int(rng.randrange(10**9) <= 5 * 10**8)],
    ):
        distance = iw.trace(sampler, COIN, "random").distance
        assert float(distance.lower) == float(distance.upper) == pytest.approx(1e-9, rel=1e-6)
        assert iw.verify(sampler, COIN, method="trace", source="random").verdict == "fail"


def test_wilsons_unbounded_loop_is_bracketed():
    assert iw.trace(wilson, TRIANGLE).distance.upper < 1e-12
    uniform = Rational(5, 21)  # of the uniform law on the triangle from (1/7, 2/7, 4/7)
    for branches in (1, 3, 10):
        distance = iw.trace(
            lambda _, rng: wilson(iw.SpanningTrees.from_edges(TRIANGLE_EDGES), rng), TRIANGLE, branches=branches
        ).distance
        assert distance.lower <= uniform <= distance.upper


@pytest.mark.parametrize(
    "instance",
    [DIAMOND, TRIANGLE, iw.KDPP(np.eye(5) + np.arange(5) * np.arange(5)[:, None], 2), iw.DPP([[2, 1], [1, 3]])],
    ids=repr,
)
def test_our_own_chain_rule_equals_brute_force(instance):
    law = iw.exact(instance)
    result = iw.trace(lambda _, rng, size: law.sample(size, rng=rng), instance, "numpy")
    assert result.table == normalised(brute_weights(instance))
    assert result.distance.upper == 0


WEIGHTS = [1, 2, 0, 3, 1, 1]
FOLLOWED = {
    "random": [
        lambda rng: rng.choice([0, 1, 1, 4]),
        lambda rng: rng.choices(range(6), WEIGHTS, k=2)[1],
        lambda rng: rng.choices(range(5))[0],
        lambda rng: rng.randrange(1, 6, 2),
        lambda rng: rng.randint(0, 99) % 6,
        lambda rng: max(rng.sample(range(6), 2, counts=[1, 2, 1, 1, 1, 3])),
        lambda rng: rng.getrandbits(2),
        lambda rng: int(rng.uniform(-1.5, 3)) + 1,
        lambda rng: bisect.bisect([0.1, 0.5, 0.6], 1 - rng.random() / 2),
        lambda rng: int(2 * rng.getrandbits(40) + 1 >= 2**39) + 2 * (-rng.randrange(100) <= -99),
        lambda rng: next(x for x in iter(rng.random, None) if x > 0.9) > 0.97,
    ],
    "numpy": [
        lambda rng: rng.choice(6, 3, replace=False, p=np.divide(WEIGHTS, 8))[2],
        lambda rng: rng.choice([[0, 1], [2, 5]], axis=1)[1],
        lambda rng: rng.integers([0, 1], [2, 4], endpoint=True).sum() % 6,
        lambda rng: rng.permutation([0, 1, 1, 3])[1],
        lambda rng: np.searchsorted(np.cumsum(WEIGHTS, dtype=float), rng.random() * np.float64(8)),
        lambda rng: np.cumsum([0.25, 0.5, 0.25]).searchsorted(rng.random(2), "right").sum(),
        lambda rng: (rng.random(4) < [0.1, 0.5, 0.5, 0.9]).sum(),
        lambda rng: np.argmax(rng.uniform(0, 8) < np.cumsum(WEIGHTS)),
        lambda rng: np.argsort(rng.random(4))[0],
        lambda rng: np.random.default_rng(rng).integers(3),
    ],
}


@pytest.mark.parametrize(("source", "roll"), [(source, roll) for source, rolls in FOLLOWED.items() for roll in rolls])
def test_each_traced_call_has_the_law_of_the_real_one(source, roll):
    result = iw.trace(lambda _, rng: [int(roll(rng))], DIE, source)
    real = random.Random(0) if source == "random" else np.random.default_rng(0)
    assert result.unexplored < 1e-13
    assert_follows([[roll(real)] for _ in range(6000)], result.table)


OWN, OWN_NUMPY, COUNTER = random.Random(1), np.random.default_rng(1), itertools.count()


@numba.njit
def compiled_coin(u):
    return u < 0.3


@numba.njit
def compiled_rarity():
    return np.random.random() < 1e-9


def swallowing(rng):
    try:
        return math.sqrt(rng.random()) < 0.5
    except BaseException:
        return True


SLIPPERY = {
    "normal": lambda rng: rng.normal() < 0 if hasattr(rng, "normal") else rng.gauss(0, 1) < 0,
    "logarithm": lambda rng: math.log(rng.random()) < -1,
    "numpy function": lambda rng: np.exp(rng.random()) < 2,
    "float array": lambda rng: np.array([rng.random()], float)[0] < 0.3,
    "square": lambda rng: rng.random() ** 2 < 0.5,
    "sum of two": lambda rng: rng.random() + rng.random() < 0.5,
    "unlike pair": lambda rng: rng.random() < 2 * rng.random(),
    "ranked, then cut": lambda rng: min(rng.random(), rng.random()) < 0.5,
    "digits": lambda rng: str(rng.random())[2] < "3",
    "hash": lambda rng: hash(rng.random()) % 2,
    "bytes": lambda rng: struct.pack("d", rng.random())[0] < 9,
    "ctypes": lambda rng: ctypes.c_double(rng.random()).value < 0.3,
    "fraction": lambda rng: Fraction(rng.random()) < 0.3,
    "cancellation": lambda rng: (rng.random() + 1e15) - 1e15 < 0.3,
    "type test": lambda rng: type(rng.random()) is float,
    "swallowed": swallowing,
    "numba argument": lambda rng: compiled_coin(rng.random()),
    "numba's generator": lambda rng: compiled_rarity(),
    "global, rarely": lambda rng: random.random() < 1e-9,
    "numpy's global, rarely": lambda rng: np.random.rand() < 1e-9,
    "own generator": lambda rng: OWN.random() < 1e-9,
    "own numpy generator": lambda rng: OWN_NUMPY.random() < 1e-9,
    "global, on a rare branch": lambda rng: rng.random() < 1e-10 and random.random() < 0.5,
    "unseeded": lambda rng: np.random.default_rng().random() < 1e-9,
    "unseeded Random": lambda rng: random.Random().random() < 1e-9,
    "urandom": lambda rng: os.urandom(8) == bytes(8),
    "secrets": lambda rng: secrets.randbelow(10**9) == 0,
    "reseeded": lambda rng: random.Random(int(rng.random() * 2**32)).random() < 0.5,
    "copied": lambda rng: copy.deepcopy(rng).random() < 0.3,
    "base class": lambda rng: (
        (random.Random if isinstance(rng, random.Random) else np.random.Generator).random(rng) < 1e-9
    ),
    "counter": lambda rng: next(COUNTER) % 7 == 0,
}


@pytest.mark.parametrize("source", ["random", "numpy"])
@pytest.mark.parametrize("name", SLIPPERY)
def test_what_cannot_be_followed_is_refused_with_its_line(name, source):
    compiled_rarity()
    with pytest.raises(iw.CannotTraceError, match=r"cannot trace .*line \d+.*verify") as caught:
        iw.trace(lambda _, rng: [int(SLIPPERY[name](rng))], COIN, source)
    assert "test_trace.py" in str(caught.value)


def test_the_source_is_not_guessed_behind_a_samplers_own_fallback():
    def sampler(_, rng):
        try:
            return [int(rng.binomial(1, 0.9))]
        except Exception:
            return [int(rng.random() < 0.5)]

    with pytest.raises(iw.CannotTraceError, match="binomial"):
        iw.verify(sampler, COIN, method="trace")
    assert iw.trace(lambda _, rng: [rng.randrange(2)], COIN).source == "random"


def test_zeros_and_ones_on_two_elements():
    assert iw.trace(lambda _, rng: rng.integers(2, size=2), iw.DPP(np.eye(2))).distance.upper == 0


def test_a_real_exception_is_part_of_the_law():
    result = iw.trace(lambda _, rng: [[0], [1], [7]][rng.randrange(4)], COIN, "random")
    assert {kind: mass for (kind, _), mass in result.faults.items()} == {
        "exception": Rational(1, 4),
        "malformed": Rational(1, 4),
    }
    assert result.distance.lower == Rational(1, 2)


def test_a_family_with_shrinking_and_the_same_reports():
    report = iw.verify(random_kruskal, iw.families.trees(weighted=False), method="trace", rng=0)
    (finding,) = report.findings
    assert nx.is_isomorphic(finding.instance.graph, nx.diamond_graph())
    assert "exactly 1/30" in finding.message
    iw.write_report(report, "r.html")
    passed = iw.verify(
        lambda i, rng: iw.exact(i).sample(1, rng=rng)[0], iw.families.kdpps(3), method="trace", draws=100, rng=0
    )
    assert (passed.verdict, passed.distance_bound) == ("pass", 0)
    assert iw.verify(wilson, DIAMOND, method="trace", draws=5).verdict == "inconclusive"


def test_the_command_and_its_replay(diamond):
    result = run("verify", f"{ROOT}/examples/samplers.py:random_kruskal", "--trace", "--instance", diamond, "--json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert "exactly 1/30" in run("replay", finding["counterexample"]).stdout
    assert "cannot trace" in run("verify", "dppy-ust-wilson", "--trace", "--instance", diamond).stderr
