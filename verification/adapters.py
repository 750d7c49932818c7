"""Other libraries' samplers in the form that `verify` takes. Copy one as a start for your own."""

import contextlib
import importlib.util
import io
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..instances import DPP, KDPP, InputError, Instance, SpanningTrees
from .engine.sources import NotSupported

Generator = np.random.Generator


def python_random(rng: Generator) -> random.Random:
    """Under tracing, the stand-in has a `random.Random` of its own to offer."""
    return rng.as_python_random() if hasattr(rng, "as_python_random") else random.Random(rng.bytes(16))


def networkx_tree(instance: SpanningTrees, rng: Generator, size: int) -> list[Any]:
    import networkx as nx

    graph, seed = instance.graph, python_random(rng)
    # A backend with priority, such as isowalk's own, would answer this call or the counts inside it.
    with nx.config.backend_priority(algos=[], generators=[]):
        return [nx.random_spanning_tree(graph, "weight", seed=seed) for _ in range(size)]


def gerrychain_tree(instance: SpanningTrees, rng: Generator, size: int, *, function: str) -> list[Any]:
    import gerrychain

    graph, source = gerrychain.Graph.from_networkx(instance.graph), python_random(rng)
    return [list(getattr(gerrychain.tree, function)(graph, rng=source).edges) for _ in range(size)]


def dppy_tree(instance: SpanningTrees, rng: Generator, size: int, *, mode: str) -> list[Any]:
    import networkx as nx
    from dppy.exotic_dpps import UST

    graph = nx.empty_graph(instance.k + 1)  # DPPy wants the vertices 0, 1, ... in order
    graph.add_edges_from(instance.edges.tolist())
    trees, state = UST(graph), np.random.RandomState(rng.bit_generator)
    for _ in range(size):
        trees.sample(mode=mode, random_state=state)
    return trees.list_of_samples


def _finite_dpp(instance: KDPP | DPP, projection: bool = False) -> Any:
    from dppy.finite_dpps import FiniteDPP

    if isinstance(instance, DPP) and instance.is_marginal:
        return FiniteDPP("correlation", projection=projection, K=instance.K.copy())
    return FiniteDPP("likelihood", L=instance.L.copy())


def _exact_draws(dpp: Any, k: int | None, rng: Generator, size: int, **options: Any) -> list[Any]:
    draw = dpp.sample_exact if k is None else partial(dpp.sample_exact_k_dpp, k)
    state = np.random.RandomState(rng.bit_generator)
    with contextlib.redirect_stdout(io.StringIO()):  # DPPy prints as it factorises
        return [draw(random_state=state, **options) for _ in range(size)]


def dppy_exact(instance: KDPP | DPP, rng: Generator, size: int, *, mode: str) -> list[Any]:
    return _exact_draws(_finite_dpp(instance, mode == "Schur"), instance.k, rng, size, mode=mode)


def dppy_sketched(instance: KDPP | DPP, rng: Generator, size: int, *, mode: str) -> list[Any]:
    from dppy.finite_dpps import FiniteDPP

    def kernel(X: Any, Y: Any = None) -> Any:
        return instance.L[np.ix_(np.ravel(X).astype(int), np.ravel(X if Y is None else Y).astype(int))]

    dpp = FiniteDPP("likelihood", L_eval_X_data=(kernel, np.arange(instance.n, dtype=float)[:, None]))
    return _exact_draws(dpp, instance.k, rng, size, mode=mode, verbose=False)


def dppy_chain(instance: KDPP | DPP, rng: Generator, size: int, *, mode: str, steps: int = 200) -> Iterator[Any]:
    dpp, state = _finite_dpp(instance, mode == "E"), np.random.RandomState(rng.bit_generator)
    run = partial(dpp.sample_mcmc, mode) if instance.k is None else partial(dpp.sample_mcmc_k_dpp, instance.k)
    with contextlib.redirect_stdout(io.StringIO()):
        for _ in range(size):
            dpp.flush_samples()  # or every chain is kept whole
            yield run(nb_iter=steps, random_state=state)


def dppy_zonotope(instance: DPP, rng: Generator, size: int, *, steps: int = 30) -> list[Any]:
    from dppy.finite_dpps import FiniteDPP

    dpp = FiniteDPP("correlation", projection=True, A_zono=instance.certain_directions.T.copy())
    state = np.random.RandomState(rng.bit_generator)
    return [dpp.sample_mcmc("zonotope", nb_iter=steps, random_state=state) for _ in range(size)]


def _is_simple_and_unweighted(instance: Instance) -> bool:
    return isinstance(instance, SpanningTrees) and not instance.has_parallel_edges and len(set(instance.weights)) <= 1


def _is_projection(instance: Instance) -> bool:
    return (
        isinstance(instance, DPP)
        and instance.is_marginal
        and instance.certain_directions.shape[1] == instance.kernel.rank
    )


DOMAINS: dict[str, Callable[[Instance], bool]] = {
    "graphs": lambda instance: isinstance(instance, SpanningTrees),
    "unweighted graphs without parallel edges": _is_simple_and_unweighted,
    "DPPs and k-DPPs": lambda instance: isinstance(instance, KDPP | DPP),
    "DPPs": lambda instance: isinstance(instance, DPP),
    "k-DPPs and projection DPPs": lambda instance: isinstance(instance, KDPP) or _is_projection(instance),
    "projection DPPs": _is_projection,
}


@dataclass(frozen=True)
class Adapter:
    """`family` and `options` say what the command line tries by default."""

    function: Callable[..., Any]
    about: str
    packages: tuple[str, ...]
    domain: str
    family: str
    options: dict[str, Any] = field(default_factory=dict)

    def require_library(self) -> None:
        if missing := [package for package in self.packages if importlib.util.find_spec(package) is None]:
            raise InputError(f"{self.about} needs {' and '.join(missing)}: pip install {' '.join(missing)}")

    def draw(self, instance: Instance, rng: Generator, size: int) -> Any:
        if not DOMAINS[self.domain](instance):
            raise NotSupported(f"{self.about} is for {self.domain}, and {instance!r} is none")
        if isinstance(instance, KDPP) and not instance.k:  # DPPy is for k ≥ 1, and raises here
            return [[]] * size
        return self.function(instance, rng, size)


def _tree_adapter(function: Callable[..., Any], about: str, package: str) -> Adapter:
    return Adapter(
        function, about, (package,), "unweighted graphs without parallel edges", "trees", {"weighted": False}
    )


def _dppy_adapters() -> dict[str, Adapter]:
    adapters = {
        f"dppy-ust-{mode.lower()}": _tree_adapter(partial(dppy_tree, mode=mode), f"DPPy UST, mode {mode}", "dppy")
        for mode in ("Wilson", "Aldous-Broder", "GS", "Schur", "Chol")
    }
    for function, modes, domain, family in (
        (dppy_exact, ("GS", "GS_bis", "KuTa12"), "DPPs and k-DPPs", "dpps"),
        (dppy_exact, ("Chol",), "DPPs", "dpps"),
        (dppy_exact, ("Schur",), "projection DPPs", "projection_dpps"),
        (dppy_sketched, ("vfx", "alpha"), "DPPs and k-DPPs", "dpps"),
        (dppy_chain, ("AED", "AD"), "DPPs", "dpps"),
        (dppy_chain, ("E",), "k-DPPs and projection DPPs", "kdpps"),
    ):
        for mode in modes:
            about = f"DPPy FiniteDPP, mode {mode}" + (", 200 steps" if function is dppy_chain else "")
            adapters[f"dppy-{mode.lower().replace('_', '-')}"] = Adapter(
                partial(function, mode=mode), about, ("dppy",), domain, family
            )
    zonotope = Adapter(
        dppy_zonotope,
        "DPPy FiniteDPP, mode zonotope, 30 steps",
        ("dppy", "cvxopt"),
        "projection DPPs",
        "projection_dpps",
    )
    return adapters | {"dppy-zonotope": zonotope}


ADAPTERS = {
    "networkx": Adapter(networkx_tree, "networkx random_spanning_tree", ("networkx",), "graphs", "trees"),
    **{
        f"gerrychain-{name}": _tree_adapter(
            partial(gerrychain_tree, function=f"{name}_spanning_tree"), f"GerryChain {name}_spanning_tree", "gerrychain"
        )
        for name in ("random", "uniform")
    },
    **_dppy_adapters(),
}
SHORT_NAMES = {"dppy": "dppy-gs", "gerrychain": "gerrychain-random"}


def find_adapter(name: str) -> Adapter | None:
    return ADAPTERS.get(SHORT_NAMES.get(name.lower(), name.lower()))
