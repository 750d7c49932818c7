"""Which methods sample a DPP or a k-DPP."""

from functools import partial

from ...instances import DPP, KDPP
from ...instances.kernels import ONE_BLOCK, FunctionKernel
from ..method import Cheapest, Makers, Method, Option
from .function_walk import FunctionWalk
from .spectral import Spectral, spectral_costs
from .walk import KernelWalk, walk_costs


def for_dpps(instance: DPP | KDPP) -> Makers:
    return dict.fromkeys(["auto", "spectral"], lambda *_: Spectral(instance))


def for_kdpps(instance: KDPP) -> Makers:
    if isinstance(instance.kernel, FunctionKernel) and instance.n > ONE_BLOCK and instance.k:
        return dict.fromkeys(["auto", "up-down"], partial(FunctionWalk, instance))
    return for_dpps(instance) | {"auto": partial(_cheapest, instance), "up-down": partial(KernelWalk, instance)}


def _cheapest(instance: KDPP, tolerance: float, bound: str) -> Method:
    if bound == "proved":
        return Spectral(instance)
    exact = Option(partial(Spectral, instance), *spectral_costs(instance))
    walk = Option(partial(KernelWalk, instance, tolerance, bound), *walk_costs(instance, tolerance))
    return Cheapest.of(exact, walk, tolerance)
