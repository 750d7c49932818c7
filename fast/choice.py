"""Which method samples which instance."""

from ..instances import DPP, KDPP, InputError, Instance, SpanningTrees, Table
from ..instances.oracles import OracleInstance
from .listed import MOST_LISTED, Listed, can_list
from .method import Method


def methods_for(instance: Instance) -> tuple[str, ...]:
    """The methods that apply, the usual choice first."""
    if isinstance(instance, SpanningTrees):
        return ("up-down",)
    walk = () if instance.k is None else ("up-down",)
    if isinstance(instance, KDPP | DPP):
        return ("spectral", *walk)
    return ("table", *walk) if can_list(instance) else walk


def prepare(instance: Instance, name: str, tolerance: float, bound: str) -> Method:
    offered = methods_for(instance)
    if name not in ("auto", *offered):
        reason = {
            "up-down": ": the walk needs sets of one size",
            "table": f": it lists at most {MOST_LISTED:,} sets of a Bases or Density",
        }.get(name, "")
        raise InputError(
            f"method={name!r} does not apply to this {type(instance).__name__}{reason}; choose from "
            f"{('auto', *offered)}"
        )
    name = offered[0] if name == "auto" else name
    # Each family's code is imported only when it is needed, which shortens the start of a command.
    if isinstance(instance, SpanningTrees):
        from .trees.graph import Graph
        from .trees.walk import TreeWalk

        return TreeWalk(Graph(instance), tolerance, bound)
    if isinstance(instance, KDPP | DPP):
        from .dpps.spectral import Spectral
        from .dpps.walk import KernelWalk

        return (
            KernelWalk(instance, tolerance, bound)
            if isinstance(instance, KDPP) and name == "up-down"
            else Spectral(instance)
        )
    from .oracle_walk import oracle_walk

    assert isinstance(instance, Table | OracleInstance)
    return Listed(instance) if name == "table" else oracle_walk(instance, tolerance, bound)
