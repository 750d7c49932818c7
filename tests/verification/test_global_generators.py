"""Samplers that draw from `random`, `np.random` or numba's generators in place of their `rng`."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest
from helpers import DIAMOND, NO_HURRY

import isowalk as iw
from isowalk.verification.engine import global_generators

TREES = np.array(list(iw.exact(DIAMOND).table()))


def from_globals(instance, rng):
    time.sleep(0)  # lets another thread in
    return TREES[random.randrange(4) + 4 * np.random.randint(2)]


def test_threads_get_the_same_run_as_one_alone(monkeypatch):
    monkeypatch.setattr(global_generators, "STUCK_SECONDS", NO_HURRY)

    def run(seed):
        return iw.verify(from_globals, DIAMOND, draws=2000, rng=seed)

    before = random.getstate()
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(run, [0, 0, 1, 2]))
    assert random.getstate() == before
    assert [report.verdict for report in reports] == ["pass"] * 4
    assert [report.coverage for report in reports] == [run(seed).coverage for seed in (0, 0, 1, 2)]


def test_threads_that_cannot_wait_still_raise_no_false_alarm(monkeypatch):
    monkeypatch.setattr(global_generators, "STUCK_SECONDS", 0)
    with ThreadPoolExecutor(4) as pool:
        reports = pool.map(lambda _: iw.verify(from_globals, DIAMOND, draws=2000, rng=0), range(4))
    assert [report.verdict for report in reports] == ["pass"] * 4


def test_a_sampler_that_resets_a_global_generator_is_still_caught():
    def sampler(instance, rng, size):
        random.seed(1)
        return random.choices(TREES, k=size)

    assert iw.verify(sampler, DIAMOND, rng=0).findings[0].kind == "repeated-stream"


@pytest.mark.parametrize("in_another_thread", [False, True])
def test_a_sampler_may_itself_verify(monkeypatch, in_another_thread):
    monkeypatch.setattr(global_generators, "STUCK_SECONDS", 0.01)

    def inner():
        assert not iw.verify(from_globals, DIAMOND, draws=8, rng=0).findings

    def sampler(instance, rng, size):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(inner).result() if in_another_thread else inner()
        return random.choices(TREES, k=size)

    assert iw.verify(sampler, DIAMOND, draws=2000, rng=0).verdict == "pass"


def test_a_seed_repeats_numbas_generators():
    @numba.njit
    def tree_number():
        return random.randrange(4) + 4 * np.random.randint(2)

    def run(seed):
        return iw.verify(lambda instance, rng: TREES[tree_number()], DIAMOND, draws=2000, rng=seed)

    first = run(0)
    assert first.verdict == "pass"
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(run, 0).result().coverage == first.coverage
    assert run(1).coverage != first.coverage


@pytest.mark.slow
def test_a_seed_repeats_numbas_generators_if_the_sampler_loads_it():
    Path("lazy.py").write_text(
        "import sys, numpy as np, isowalk as iw\n"
        "def sampler(instance, rng):\n"
        "    import numba\n"
        "    return [numba.njit(lambda: np.random.randint(10**9))() + 3]\n"
        "assert 'numba' not in sys.modules\n"
        "edge = iw.SpanningTrees.from_edges([(0, 1)])\n"
        f"print(iw.verify(sampler, edge, draws=1000, timeout={NO_HURRY}, rng=0).findings[0].message)\n"
    )
    first, second = (subprocess.check_output([sys.executable, "lazy.py"], text=True) for _ in range(2))
    assert first == second
