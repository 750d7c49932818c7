"""Hypothesis strategies of instances, for `verify` and for your own `@given`."""

from .graphs import trees
from .kernels import dpps, kdpps, projection_dpps
from .matroid_tables import matroids, tables

__all__ = ["dpps", "kdpps", "matroids", "projection_dpps", "tables", "trees"]
