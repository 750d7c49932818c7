import itertools
import os
import random
import threading
import time
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from helpers import DIAMOND, TRIANGLE_EDGES, seeded
from hypothesis import given
from samplers import random_kruskal, wilson
from zoo import ZOO, fast, reweighted, right, shifted, table

import isowalk as iw

UNWEIGHTED = iw.families.trees(weighted=False)
DOUBLED = iw.SpanningTrees.from_edges([*TRIANGLE_EDGES, (1, 0)], [1, 2, 3, 4])
GRID = iw.SpanningTrees(nx.grid_2d_graph(7, 7))


def compiled(instance, rng, size):
    return fast(instance).sample(size, rng=rng)


def off_by(distance):
    return lambda instance, rng, size: reweighted(
        instance, rng, size, shifted(table(instance)[1], table(instance)[0][:, 4], distance)
    )


def kinds(report):
    return [finding.kind for finding in report.findings]


QUICK_ZOO = [
    "last_of_many_trees_missing",
    "antithetic_halves",
    "sorted_batch",
    "fixed_seed",
    "stratified",
    "kdpp_pairs_right_law_wrong",
]
EXPECTED_KINDS = dict(
    zip(QUICK_ZOO, ["missing", "dependence", "dependence", "repeated-stream", "too-even", "bias"], strict=True)
)


@pytest.mark.parametrize(
    "name", [name if name in QUICK_ZOO else pytest.param(name, marks=pytest.mark.slow) for name in ZOO]
)
def test_the_zoo_is_caught(name):
    sampler, family = ZOO[name]
    report = iw.verify(sampler, family(), rng=0, **({"seconds": 25} if "128" in name or "order" in name else {}))
    assert report.verdict == "fail"
    assert EXPECTED_KINDS.get(name, report.findings[0].kind) == report.findings[0].kind


@pytest.mark.parametrize(
    "family",
    [
        iw.families.trees(True, True, True, True, zero_weights=True),
        *(getattr(iw.families, name)() for name in iw.families.__all__),
    ],
)
def test_our_own_samplers_pass_on_every_family(family):
    report = iw.verify(compiled, family, draws=100_000, rng=0)
    assert report.verdict == "pass"
    assert report.draws <= 100_000


def test_kruskal_shrinks_to_the_diamond_with_figures_that_can_be_checked():
    (finding,) = iw.verify(random_kruskal, UNWEIGHTED, draws=150_000, rng=0).findings
    assert nx.is_isomorphic(finding.instance.graph, nx.diamond_graph())
    assert finding.expected in finding.message
    assert f"{finding.draws:,} draws" in finding.message


def test_shrinking_stays_inside_a_users_own_strategy():
    family = UNWEIGHTED.filter(lambda instance: instance.n >= 7)
    (finding,) = iw.verify(lambda instance, rng: 1 / 0, family, rng=0).findings
    assert finding.instance.n == 7


FORMS = {
    "numbers": lambda instance, draw: set(draw.tolist()),
    "floats": lambda instance, draw: draw * 1.0,
    "mask": lambda instance, draw: np.isin(np.arange(instance.n), draw),
    "zeros and ones": lambda instance, draw: [int(e in draw) for e in range(instance.n)],
    "labels reversed": lambda instance, draw: [instance.labelled_edges[e][::-1] for e in draw[::-1]],
    "positions": lambda instance, draw: instance.edges[draw],
    "frozensets": lambda instance, draw: (frozenset(instance.labelled_edges[e]) for e in draw),
    "graph": lambda instance, draw: nx.Graph([instance.labelled_edges[e] for e in draw]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("labels", [range(3), (1, 2, 3), ("a", (0, 1), 2.5)])
def test_every_form_of_draw(form, labels):
    instance = iw.SpanningTrees.from_edges([(labels[u], labels[v]) for u, v in DOUBLED.edges], DOUBLED.weights)

    def sampler(instance, rng, size):
        return [FORMS[form](instance, draw) for draw in compiled(instance, rng, size)]

    assert iw.verify(sampler, instance, draws=3000, rng=0).verdict == "pass"
    assert kinds(
        iw.verify(
            lambda i, rng, size: sampler(iw.SpanningTrees.from_edges(i.labelled_edges), rng, size),
            instance,
            draws=3000,
            rng=0,
        )
    ) == ["bias"]


@pytest.mark.parametrize(
    ("draw", "kind"),
    [
        ([0, 1, 4], "impossible"),
        ([0, 1], "malformed"),
        ([0, 1, 1], "malformed"),
        ([0, 1, -3], "malformed"),
        ([0, 1, 2.5], "malformed"),
        ([0, 1, 5], "malformed"),
        (None, "malformed"),
        ("012", "malformed"),
        ([(0, 1), (1, 2), (1, 3)], "malformed"),
        ([True] * 3, "malformed"),
        ([0, 1, float("nan")], "malformed"),
        ([0, 1, 10**30], "malformed"),
        ([0, (1, 2), 2], "malformed"),
    ],
)
def test_one_bad_draw_among_good_ones(draw, kind):
    calls = itertools.count()
    assert kinds(
        iw.verify(lambda instance, rng: draw if next(calls) == 99 else wilson(instance, rng), DIAMOND, rng=0)
    ) == [kind]


@pytest.mark.parametrize("family", [iw.families.trees(max_elements=3), iw.families.kdpps(3), iw.families.dpps(3)])
def test_zeros_and_ones_as_masks_on_the_smallest_instances_too(family):
    assert (
        iw.verify(lambda instance, rng, size: right(instance, rng, size) * 1, family, draws=60_000, rng=0).verdict
        == "pass"
    )


def test_a_batch_of_the_wrong_length():
    assert kinds(iw.verify(lambda instance, rng, size: right(instance, rng, size + 1), DIAMOND, rng=0)) == ["malformed"]


def test_tolerance():
    assert iw.verify(off_by(0.02), DIAMOND, tolerance=0.02, draws=1_000_000, rng=0).verdict == "pass"
    assert kinds(iw.verify(off_by(0.025), DIAMOND, tolerance=0.02, draws=1_000_000, rng=0)) == ["bias"]

    def sometimes_impossible(instance, rng, size):
        return np.where(rng.random((size, 1)) < 0.01, [0, 1, 4], compiled(instance, rng, size))

    assert iw.verify(sometimes_impossible, DIAMOND, tolerance=0.01, draws=100_000, rng=0).verdict == "pass"
    assert kinds(iw.verify(sometimes_impossible, DIAMOND, tolerance=0.005, draws=100_000, rng=0)) == ["impossible"]


def test_false_alarms_and_coverage_at_a_large_alpha():
    reports = [iw.verify(off_by(0.03), DIAMOND, alpha=0.2, tolerance=0.03, draws=1000, rng=seed) for seed in range(100)]
    assert sum(report.verdict == "fail" for report in reports) <= 20
    assert sum(report.distance_bound < 0.03 for report in reports if report.coverage) <= 20


@pytest.mark.parametrize("target", [DIAMOND, UNWEIGHTED, [DIAMOND, DOUBLED]])
def test_too_few_draws_are_inconclusive(target):
    assert iw.verify(right, target, draws=100, rng=0).verdict == "inconclusive"
    with pytest.raises(AssertionError, match="INCONCLUSIVE"):
        iw.assert_correct(right, target, draws=100, rng=0)


def test_a_list_shares_an_odd_budget_and_every_member_is_judged():
    report = iw.verify(right, [DIAMOND, DOUBLED], draws=3001, rng=0)
    assert (report.verdict, len(report.coverage)) == ("pass", 2)
    (finding,) = iw.verify(random_kruskal, [iw.SpanningTrees.from_edges(TRIANGLE_EDGES), DOUBLED], rng=0).findings
    assert finding.instance == DOUBLED


def test_beyond_enumeration_a_pass_claims_only_elements_and_pairs():
    report = iw.verify(compiled, GRID, draws=2000, rng=0)
    assert (report.verdict, report.distance_bound) == ("pass", None)
    assert "nothing is claimed of the whole law" in str(report)
    assert kinds(iw.verify(random_kruskal, GRID, draws=20_000, rng=0)) == ["bias"]
    assert kinds(iw.verify(lambda instance, rng: rng.permutation(84)[:48], GRID, rng=0)) == ["impossible"]


def test_beyond_enumeration_right_marginals_do_not_save_a_wrong_kdpp():
    points = np.arange(60)
    gaps = np.minimum(abs(points - points[:, None]), 60 - abs(points - points[:, None]))
    circulant = iw.KDPP(np.maximum(4 - gaps, 0) + np.eye(60), 10)
    assert iw.verify(compiled, circulant, draws=5000, rng=0).verdict == "pass"
    assert kinds(iw.verify(lambda instance, rng: rng.permutation(60)[:10], circulant, draws=20_000, rng=0)) == ["bias"]
    twins = iw.KDPP(np.kron(np.eye(30), np.ones((2, 2))), 10)
    assert kinds(iw.verify(lambda instance, rng: rng.permutation(60)[:10], twins, rng=0)) == ["impossible"]


def stubborn(instance, rng):
    while instance.n >= 3:
        try:
            time.sleep(0.01)
        except Exception:
            continue
    return wilson(instance, rng)


def test_a_hang_times_out_in_any_thread():
    reports = [iw.verify(stubborn, UNWEIGHTED, timeout=0.3, rng=0)]
    thread = threading.Thread(target=lambda: reports.append(iw.verify(stubborn, DIAMOND, timeout=0.3)))
    thread.start()
    thread.join()
    assert list(map(kinds, reports)) == [["hang"], ["hang"]]
    assert reports[0].findings[0].instance.n == 3


def test_a_sampler_cannot_corrupt_the_oracle():
    def vandal(instance, rng, size):
        flat = iw.SpanningTrees.from_edges(instance.edges)
        instance.__dict__["weight_numbers"] = flat.weight_numbers
        return compiled(flat, rng, size)

    assert kinds(iw.verify(vandal, DOUBLED, rng=0)) == ["bias"]
    assert DOUBLED.weights.tolist() == [1, 2, 3, 4]


def test_global_generators_and_a_reused_buffer_are_fine():
    buffer, trees = np.zeros(3, int), list(iw.exact(DIAMOND).table())

    def sampler(instance, rng):
        buffer[:] = trees[random.randrange(4) + 4 * np.random.randint(2)]
        return buffer

    before = random.getstate()
    assert iw.verify(sampler, DIAMOND, draws=5000, rng=0).verdict == "pass"
    assert random.getstate() == before


@seeded(2)
@given(UNWEIGHTED)
def test_inside_a_users_own_given(instance):
    assert iw.verify(wilson, instance, draws=1500, rng=0).verdict == "pass"


def test_ctrl_c_gives_the_findings_so_far():
    calls = itertools.count()

    def sampler(instance, rng):
        if next(calls) == 60:
            raise KeyboardInterrupt
        return wilson(instance, rng)[1:]

    report = iw.verify(sampler, UNWEIGHTED, rng=0)
    assert (report.interrupted, kinds(report)) == (True, ["malformed"])


def without_time(report):
    return report.to_json() | {"seconds": 0}


@pytest.mark.parametrize("distance", [0, 0.03])
def test_the_result_does_not_depend_on_the_workers(distance):
    def sampler(instance, rng, size):
        weights = iw.exact(instance).table()
        chances = np.array([float(p) * (1 + 4 * distance * (0 in S)) for S, p in weights.items()])
        return np.array(list(weights), int)[rng.choice(len(chances), size, p=chances / chances.sum())]

    family = iw.families.trees(max_elements=5)
    one, two = (iw.verify(sampler, family, draws=150_000, rng=0, jobs=jobs) for jobs in (1, 2))
    assert one.verdict == ("fail" if distance else "pass")
    assert without_time(one) == without_time(two)


def test_dask_with_a_worker_lost_midway(tmp_path):
    distributed = pytest.importorskip("distributed")
    mark, home = tmp_path / "died", os.getpid()

    def sampler(instance, rng, size):
        if size > 1000 and os.getpid() != home and not mark.exists():
            mark.touch()
            os._exit(1)
        return np.array(list(iw.exact(instance).table()))[rng.integers(8, size=size)]

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        report = iw.verify(sampler, DIAMOND, draws=100_000, rng=0, client=client)
    assert mark.exists()
    assert without_time(report) == without_time(iw.verify(sampler, DIAMOND, draws=100_000, rng=0))


def test_memory_does_not_grow_with_the_draws():
    peaks = []
    for draws in (600_000, 3_000_000):
        tracemalloc.start()
        iw.verify(right, DIAMOND, draws=draws, rng=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((3, DIAMOND), "must be a function"),
        ((lambda a: a, DIAMOND), "must be f"),
        ((right, iw.families.trees), "call it"),
        ((right, []), "empty"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(iw.InputError, match=words):
        iw.verify(*arguments)
