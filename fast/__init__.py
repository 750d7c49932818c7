"""Compiled float samplers."""

from .choice import methods_for
from .sampler import Sampler

__all__ = ["Sampler", "methods_for"]
