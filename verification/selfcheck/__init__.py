"""The checks that `isowalk verify` runs when it is given no sampler."""

from .examiner import self_check

__all__ = ["self_check"]
