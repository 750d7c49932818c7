"""Entropic independence on small cases: how tight each step of the paper's analysis is."""

from .catalogue import NAMES, named
from .claims import CLAIMS
from .falsification import Falsification, falsify
from .laboratory import Study, study

__all__ = ["CLAIMS", "NAMES", "Falsification", "Study", "falsify", "named", "study"]
