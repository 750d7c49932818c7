"""The law of a Python sampler, found by running it along every branch of its random choices."""

from .branches import CannotTraceError
from .laws import Trace, trace

__all__ = ["CannotTraceError", "Trace", "trace"]
