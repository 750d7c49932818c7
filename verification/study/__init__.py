"""Entropic independence on small cases: how tight each step of Anari, Liu and Vuong's analysis (FOCS 2022) is."""

from .catalogue import NAMES, named
from .claims import CLAIMS
from .falsification import Falsification, falsify

__all__ = ["CLAIMS", "NAMES", "Falsification", "falsify", "named"]
