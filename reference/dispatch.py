"""`exact`: the law that fits an instance."""

from ..instances import DPP, KDPP, Bases, Density, Instance, SpanningTrees, Table
from ..instances.base import require_instance
from .dpps import DPPLaw, KDPPLaw
from .law import ExactLaw
from .tables import ListedLaw
from .trees import TreeLaw


def exact(instance: Instance) -> ExactLaw:
    """The instance's law in rational arithmetic. Each quantity is computed when it is first asked for."""
    require_instance(instance)
    if isinstance(instance, SpanningTrees):
        return TreeLaw(instance)
    if isinstance(instance, KDPP):
        return KDPPLaw(instance)
    if isinstance(instance, DPP):
        return DPPLaw(instance)
    assert isinstance(instance, Table | Bases | Density)
    return ListedLaw(instance)
