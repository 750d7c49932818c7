"""Slowness is no hang, a hang is found, and the time cap holds."""

import ctypes
import itertools
import re
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import pytest
from helpers import DIAMOND, GUARD_SECONDS, NO_HURRY
from samplers import wilson
from zoo import right

import isowalk as iw
from isowalk.verification.engine import timings
from isowalk.verification.engine.watchdog import Watchdog
from isowalk.verification.probing import examiner, scheduler
from isowalk.verification.probing.probe import Probe

SMALL_GRAPHS = iw.families.trees(weighted=False, max_elements=5)


@pytest.fixture
def no_warm_up(monkeypatch):
    monkeypatch.setattr(timings, "SHORTEST_WARM_UP", 0)
    monkeypatch.setattr(timings, "LONGEST_WARM_UP", 0)


def kinds(report):
    return [finding.kind for finding in report.findings]


@pytest.mark.parametrize("seconds_a_draw", [0.3, 12])
@pytest.mark.parametrize("budget", [{"draws": 180}, {}])
def test_a_slow_batch_sampler_is_no_hang(clock, seconds_a_draw, budget):
    def sampler(instance, rng, size):
        clock.spend(seconds_a_draw * size)
        return right(instance, rng, size)

    assert iw.verify(sampler, SMALL_GRAPHS, rng=0, **budget).verdict == "inconclusive"


def test_a_sampler_that_always_takes_longer_than_the_timeout_is_no_hang(clock):
    def sampler(instance, rng):
        clock.spend(20)
        return wilson(instance, rng)

    assert iw.verify(sampler, DIAMOND, draws=2000, rng=0).verdict == "pass"


@pytest.mark.parametrize(
    "shape",
    [
        lambda instance, size: True,
        lambda instance, size: (instance.n, size),
        lambda instance, size: instance.n >= 5,
        lambda instance, size: size > 100,
    ],
    ids=["once", "each shape", "large instances", "large batches"],
)
def test_compiling_is_no_hang_and_changes_no_draw(clock, shape):
    compiled = {False}

    def sampler(instance, rng, size):
        if shape(instance, size) not in compiled:
            clock.spend(35)
            compiled.add(shape(instance, size))
        return right(instance, rng, size)

    report = iw.verify(sampler, SMALL_GRAPHS, draws=6000, rng=0)
    assert report.verdict == "pass"
    assert report.coverage == iw.verify(right, SMALL_GRAPHS, draws=6000, rng=0).coverage


def test_compiling_does_not_make_a_default_run_cut_its_batches(clock):
    sizes = []

    def sampler(instance, rng, size):
        clock.spend(0 if sizes else 20)
        sizes.append(size)
        return right(instance, rng, size)

    report = iw.verify(sampler, DIAMOND, draws=1000, seconds=55, rng=0)
    assert (report.verdict, report.notes, sizes[:3]) == ("pass", [], [2, 2, 64])


@pytest.mark.parametrize(
    "hangs",
    [lambda instance, call: True, lambda instance, call: instance.n >= 5, lambda instance, call: call % 1000 == 999],
    ids=["always", "on some instances", "rarely"],
)
def test_a_hang_is_found_within_the_default_run(clock, hangs):
    calls = itertools.count()

    def sampler(instance, rng):
        clock.spend(1e9 if hangs(instance, next(calls)) else 0.01)
        return wilson(instance, rng)

    assert kinds(iw.verify(sampler, SMALL_GRAPHS, rng=0)) == ["hang"]
    assert clock.spent < 58


def test_a_hang_is_not_shrunk_to_an_instance_that_is_only_slow(clock):
    def sampler(instance, rng):
        clock.spend(1e9 if instance.n >= 4 else 0 if instance in known else 20)
        known.add(instance)
        return wilson(instance, rng)

    known = set()
    (finding,) = iw.verify(sampler, SMALL_GRAPHS, draws=10_000, rng=0).findings
    assert (finding.kind, finding.instance.n) == ("hang", 4)


def test_a_call_that_outlasts_the_run_is_named_and_is_no_pass(clock):
    calls = itertools.count()

    def sampler(instance, rng):
        clock.spend(1e9 if next(calls) == 2000 else 0)
        return wilson(instance, rng)

    report = iw.verify(sampler, DIAMOND, seconds=5, rng=0)
    assert (report.verdict, report.event_bound < 0.25) == ("inconclusive", True)
    assert f"a call on {DIAMOND!r} unanswered" in report.notes[0]
    assert clock.spent < 8


@pytest.mark.parametrize("is_batch", [False, True])
@pytest.mark.parametrize(("sampling", "judging"), [(0.3, 0), (0.001, 0.3), (0.15, 0.15)])
def test_the_time_cap_is_kept_and_mostly_used(clock, monkeypatch, is_batch, sampling, judging):
    add = Probe.add

    def slow_add(self, draws):
        clock.spent += judging * len(draws.rows)
        add(self, draws)

    def batch(instance, rng, size):
        clock.spend(sampling * size)
        return right(instance, rng, size)

    monkeypatch.setattr(Probe, "add", slow_add)
    report = iw.verify(
        batch if is_batch else lambda instance, rng: batch(instance, rng, 1)[0], DIAMOND, seconds=10, rng=0
    )
    assert clock.spent < 11
    assert report.draws >= 20  # of the 33 that would fit
    assert "time cap" in report.notes[-1]


def test_a_right_sampler_whose_calls_are_all_set_up_passes_at_the_time_cap(clock):
    def sampler(instance, rng, size):
        clock.spend(4)
        return right(instance, rng, size)

    assert iw.verify(sampler, DIAMOND, seconds=100, rng=0).verdict == "pass"
    assert clock.spent < 102


@pytest.mark.parametrize(
    ("count", "budget", "seconds"), [(1, {"seconds": 10}, 3), (3, {"seconds": 10}, 1), (1, {}, 15), (3, {}, 5.5)]
)
def test_references_get_a_share_of_the_seconds(clock, monkeypatch, count, budget, seconds):
    def null_for(instance, seconds, *rest):
        budgets.append(seconds)
        return build(instance, seconds, *rest)

    budgets = []
    build = scheduler.null_for
    monkeypatch.setattr(scheduler, "null_for", null_for)
    monkeypatch.setattr(examiner, "DEFAULT_DRAWS", {True: 100})
    cycles = [iw.SpanningTrees(nx.cycle_graph(3 + i)) for i in range(count)]
    iw.verify(right, cycles, rng=0, **(budget and budget | {"draws": 100}))
    assert budgets == [pytest.approx(seconds)] * count
    iw.verify(right, cycles, draws=100, rng=0)
    assert budgets[count:] == [15] * count


@pytest.mark.skipif(sys.platform == "win32", reason="needs poll")
def test_no_signal_reaches_a_call_within_its_limit(monkeypatch):
    monkeypatch.setattr("isowalk.verification.engine.watchdog.NATIVE_GRACE", NO_HURRY)
    libc = ctypes.PyDLL(None)  # its calls hold the interpreter, which is the harder case
    with Watchdog(0.6) as watchdog:
        for _ in range(4):
            watchdog.started = time.monotonic() + NO_HURRY  # so that a busy machine cannot make it overdue
            assert libc.poll(None, 0, 200) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGALRM")
def test_someone_elses_alarm_is_put_back():
    previous = signal.signal(signal.SIGALRM, print)
    signal.setitimer(signal.ITIMER_REAL, 1000)
    iw.verify(right, DIAMOND, draws=100, rng=0)
    assert signal.setitimer(signal.ITIMER_REAL, 0)[0] > 0
    assert signal.signal(signal.SIGALRM, previous) is print


def sleeps(clock):
    clock.sleepers_may_go.wait(600)


def spins(clock):
    while True:
        try:
            time.sleep(0.01)
        except Exception:
            continue


def swallows(clock):
    try:
        spins(clock)
    except BaseException:
        return []


def overdue_once_entered(clock, hang):
    """The limit passes in the sampler and nowhere else. The watchdog then has to end a real call."""

    def call(instance, rng):
        clock.spent += 1
        return hang(clock)

    return call


@pytest.mark.parametrize("sampler", [sleeps, spins, swallows])
def test_a_hang_times_out_in_any_thread(clock, no_warm_up, sampler):
    hangs = overdue_once_entered(clock, sampler)
    with ThreadPoolExecutor(1) as pool:
        in_thread = pool.submit(iw.verify, hangs, DIAMOND, timeout=0.1, rng=0).result()
    for report in (in_thread, iw.verify(hangs, DIAMOND, timeout=0.1, rng=0)):
        assert kinds(report) == ["hang"]
        assert sampler is swallows or "test_timeouts.py" in report.findings[0].detail


def test_a_thread_left_behind_does_not_stall_a_profiled_one(clock, no_warm_up):
    def profiled():
        sys.setprofile(lambda *_: None)
        reports.append(iw.verify(overdue_once_entered(clock, sleeps), DIAMOND, timeout=0.1, rng=0))

    reports = []
    thread = threading.Thread(target=profiled, daemon=True)
    thread.start()
    thread.join(GUARD_SECONDS)
    assert list(map(kinds, reports)) == [["hang"]]


@pytest.mark.slow
def test_a_hang_that_holds_the_interpreter_times_out(clock, no_warm_up):
    hangs = overdue_once_entered(clock, lambda clock: re.match("(a*)*b", "a" * 99))
    assert kinds(iw.verify(hangs, DIAMOND, timeout=0.1, rng=0)) == ["hang"]


@pytest.mark.parametrize("isolate", [False, True])
def test_an_import_that_blocks_is_inconclusive(no_warm_up, monkeypatch, isolate):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("blocked.py").write_text("import time\ntime.sleep(600)\n")
    report = iw.verify("blocked.py:draw", DIAMOND, timeout=0.2, draws=1000, isolate=isolate, rng=0)
    assert report.verdict == "inconclusive"
    assert "still being imported" in report.notes[0]


def test_a_slow_import_is_no_hang(clock, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(time, "spend", clock.spend, raising=False)
    Path("heavy.py").write_text("import time\ntime.spend(30)\nfrom zoo import right\n")
    assert iw.verify("heavy.py:right", DIAMOND, draws=1000, rng=0).verdict == "pass"


SLOW_IN_A_WORKER = f"""
import pytest
from clocks import Clock
from zoo import right
from isowalk.verification.engine import watchdog

watchdog.NATIVE_GRACE = {NO_HURRY}  # its timers are real
clock = Clock(pytest.MonkeyPatch())

def draw(instance, rng, size):
    clock.spend(0.03 * size)
    return right(instance, rng, size)
"""


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_workers_wait_for_a_slow_sampler_and_not_beyond_the_run(monkeypatch, jobs):
    def stuck(instance, rng, size):
        return right(instance, rng, size) if size < 100 else sum(range(10**15))

    Path("slow.py").write_text(SLOW_IN_A_WORKER)
    assert not iw.verify("slow.py:draw", DIAMOND, draws=200, timeout=0.5, jobs=jobs, isolate=True, rng=0).findings
    monkeypatch.setattr(scheduler, "LAST_CALL_SECONDS", 0.1)
    # The seconds run only in a call, so the run gets as far as the call that never returns.
    monkeypatch.setattr("isowalk.verification.driver.run.START_SECONDS", NO_HURRY)
    monkeypatch.setattr("isowalk.verification.driver.budget.time", SimpleNamespace(monotonic=lambda: 0.0))
    report = iw.verify(stuck, DIAMOND, seconds=6, jobs=jobs, isolate=True, rng=0)
    assert report.verdict == "inconclusive"
    assert "unanswered" in report.notes[0]
