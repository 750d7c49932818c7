"""Published samplers, from a family alone. The budgets are in draws, so a slow machine changes nothing."""

import importlib.util

import numpy as np
import pytest
from helpers import DIAMOND

import isowalk as iw
from isowalk.verification.adapters import ADAPTERS

slow = pytest.mark.slow
trees = iw.families.trees
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("adapter", "family", "draws", "kinds", "most"),
    [
        ("gerrychain-random", trees(weighted=False), 100_000, {"bias"}, 6),
        ("dppy-ust-aldous-broder", trees(weighted=False), 1000, {"exception"}, 1),
        ("networkx", trees(self_loops=True), 1500, {"impossible"}, 2),
        ("networkx", trees(parallel_edges=True), 1500, {"exception"}, 4),
        pytest.param("networkx", trees(extreme_weights=True), 15_000, {"bias"}, 4, marks=slow),
        pytest.param("dppy-aed", iw.families.dpps(), 6000, {"bias"}, 3, marks=slow),
        # How this fault shows depends on the last bits of LAPACK's eigenvectors.
        pytest.param("dppy-kuta12", iw.families.dpps(), 150_000, {"bias", "malformed", "impossible"}, 7, marks=slow),
        pytest.param(
            "dppy-kuta12", iw.families.projection_dpps(), 150_000, {"bias", "malformed", "impossible"}, 8, marks=slow
        ),
    ],
)
def test_wrong_ones_fail(adapter, family, draws, kinds, most):
    findings = iw.verify(adapter, family, draws=draws, rng=0).findings
    assert any(finding.kind in kinds and finding.instance.n <= most for finding in findings)


@pytest.mark.parametrize(
    ("adapter", "family", "draws"),
    [
        pytest.param("networkx", trees(), 10_000, marks=slow),
        ("gerrychain-uniform", trees(weighted=False), 20_000),
        ("dppy-ust-wilson", trees(weighted=False), 12_000),
        ("dppy-gs", iw.families.dpps(), 12_000),
        ("dppy-gs", iw.families.kdpps(), 12_000),
        ("dppy-gs", iw.families.projection_dpps(), 12_000),
    ],
)
def test_right_ones_pass(adapter, family, draws):
    assert iw.verify(adapter, family, draws=draws, rng=0).verdict == "pass"


@pytest.mark.parametrize("name", [name for name in ADAPTERS if name not in ("dppy-zonotope", "dppy-ust-aldous-broder")])
def test_every_adapter_reaches_its_library(name):
    rank_two = np.array([[1, 0], [1, 1], [0, 2], [1, -1]])
    examples = {"trees": DIAMOND, "dpps": iw.DPP(rank_two @ rank_two.T), "kdpps": iw.KDPP(np.eye(4) + 1, 2)}
    instance = examples.get(ADAPTERS[name].family, iw.DPP.from_marginal_kernel([[0.5, 0.5], [0.5, 0.5]]))
    assert not any(
        "adapters.py" in (finding.detail.splitlines() or [""])[-1]
        for finding in iw.verify(name, instance, draws=6, rng=0).findings
    )


def test_a_missing_library_gets_its_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(iw.InputError, match="pip install dppy"):
        ADAPTERS["dppy-gs"].require_library()


def test_an_adapter_outside_its_domain_is_bad_usage_and_no_finding():
    with pytest.raises(iw.InputError, match="is for unweighted graphs"):
        iw.verify("gerrychain-uniform", trees(), rng=0)
