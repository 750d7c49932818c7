"""Which method samples which instance. Each family's code is imported only when needed, for a quick start."""

import math
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from ..instances import DPP, KDPP, Bases, Density, InputError, Instance, SpanningTrees, Subset, Table
from ..instances.kernels import ONE_BLOCK, FunctionKernel
from ..instances.oracles import OracleInstance
from .listed import MAX_LISTED, Listed, as_arrays, can_list
from .method import Cheapest, Method, Option
from .walk import log_binomial, measured_steps


def methods_for(instance: Instance) -> tuple[str, ...]:
    """The methods that apply, besides "auto"."""
    walk = () if instance.k is None else ("up-down",)
    if isinstance(instance, SpanningTrees):
        return ("wilson", *walk)
    if isinstance(instance, KDPP | DPP):
        is_unformed = isinstance(instance.kernel, FunctionKernel) and instance.n > ONE_BLOCK and instance.k
        return walk if is_unformed else ("spectral", *walk)
    return ("table", *walk) if can_list(instance) else walk


def _for_trees(instance: SpanningTrees, name: str, tolerance: float, bound: str) -> Method:
    from .trees.auto import TreeAuto
    from .trees.graph import Graph
    from .trees.walk import TreeWalk
    from .trees.wilson import Wilson

    graph = Graph(instance)
    return Wilson(graph) if name == "wilson" else (TreeAuto if name == "auto" else TreeWalk)(graph, tolerance, bound)


def _for_kernels(instance: KDPP | DPP, name: str, tolerance: float, bound: str) -> Method:
    from .dpps.function_walk import FunctionWalk
    from .dpps.spectral import Spectral, spectral_costs
    from .dpps.walk import KernelWalk, walk_costs

    if isinstance(instance, DPP) or name == "spectral":
        return Spectral(instance)
    if "spectral" not in methods_for(instance):
        return FunctionWalk(instance, tolerance, bound)
    walk = partial(KernelWalk, instance, tolerance, bound)
    if name == "up-down":
        return walk()
    exact = Option(partial(Spectral, instance), *spectral_costs(instance))
    return (
        exact.make()
        if bound == "proved"
        else Cheapest.of(exact, Option(walk, *walk_costs(instance, tolerance)), tolerance)
    )


def _look_up(listed: dict[Subset, float], subset: Subset) -> float:
    return listed.get(subset, -math.inf)


def _for_oracles(instance: Table | OracleInstance, name: str, tolerance: float, bound: str) -> Method:
    """The walk gets the best guarantee that what is known of the law allows."""
    from .oracle_walk import OracleWalk
    from .recursive import SMALL, recursive_overestimates, recursive_steps

    if can_list(instance) and name != "up-down":
        return Listed(instance)
    n, k = instance.n, instance.k or 0
    is_rayleigh = getattr(instance, "strongly_rayleigh", False) or min(k, n - k) <= 1
    is_log_concave = (
        instance.is_log_concave if isinstance(instance, Table) else is_rayleigh or isinstance(instance, Bases)
    )
    guarantee = "none" if not is_log_concave else bound if is_rayleigh else "proved"
    if can_list(instance):
        listed = instance.listed_log_weights()
        sets, probabilities = as_arrays(listed, n)
        marginals = np.bincount(sets.ravel(), np.repeat(probabilities, k), n)
        possible = np.bincount(sets.ravel(), minlength=n) > 0
        start, surprise = max(listed, key=listed.__getitem__), -math.log(probabilities.max())
        return OracleWalk(partial(_look_up, listed), start, marginals, possible, tolerance, guarantee, surprise, listed)
    assert isinstance(instance, OracleInstance)
    log_weight, start = instance.log_weight, instance.start
    # Of a density's start we know only that log-weights are floats.
    surprise = sys.float_info.max if guarantee == "proved" and isinstance(instance, Density) else log_binomial(n, k)

    def walk(overestimates: Callable[[], np.ndarray]) -> Method:
        return OracleWalk(log_weight, start, overestimates(), np.ones(n, bool), tolerance, guarantee, surprise)

    plain, isotropic = (
        partial(walk, partial(np.ones, n)),
        partial(walk, partial(recursive_overestimates, log_weight, n, start)),
    )
    if guarantee != "measured" or n <= SMALL * k:
        return plain()
    if name == "up-down":
        return isotropic()
    preprocessed = Option(isotropic, recursive_steps(n, k), measured_steps(k, 6 * k, tolerance))
    return Cheapest.of(preprocessed, Option(plain, 0, measured_steps(k, n, tolerance)), tolerance)


def prepare(instance: Instance, name: str, tolerance: float, bound: str) -> Method:
    offered = ("auto", *methods_for(instance))
    if name not in offered:
        reason = {
            "up-down": ": the walk needs sets of one size",
            "table": f": it lists at most {MAX_LISTED:,} sets of a Bases or Density",
            "spectral": ": it needs a kernel matrix or features",
        }.get(str(name), "")
        raise InputError(
            f"method={name!r} does not apply to this {type(instance).__name__}{reason}; choose from {offered}"
        )
    if isinstance(instance, SpanningTrees):
        return _for_trees(instance, name, tolerance, bound)
    if isinstance(instance, KDPP | DPP):
        return _for_kernels(instance, name, tolerance, bound)
    assert isinstance(instance, Table | OracleInstance)
    return _for_oracles(instance, name, tolerance, bound)
