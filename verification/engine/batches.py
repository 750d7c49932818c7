"""What a batch sampler returns, as an array or a list of draws."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from .draws import snapshot

PLAIN_DRAWS = {list, tuple, np.ndarray}


def _unpacked(batch: Any) -> Any:
    if isinstance(batch, list | tuple):
        return batch
    if hasattr(batch, "toarray"):  # a sparse matrix of masks
        return batch.toarray()
    if hasattr(batch, "__array__"):
        with suppress(TypeError, ValueError, RuntimeError):  # it is ragged, or on a GPU
            return np.asarray(batch)
    return batch.tolist() if hasattr(batch, "tolist") else batch


def _is_collection(batch: Any) -> bool:
    if isinstance(batch, str | bytes | Mapping):
        return False
    if isinstance(batch, np.ndarray | np.generic):
        return batch.ndim > 0
    return isinstance(batch, Iterable) or (hasattr(batch, "__getitem__") and hasattr(batch, "__len__"))


def listed_draws(batch: Any, size: int) -> Any:
    """Lazy draws are run out here, where what they raise is the sampler's. What is no collection comes back as is."""
    batch = _unpacked(batch)
    if not _is_collection(batch) or (isinstance(batch, np.ndarray) and batch.dtype != object):
        return batch
    if isinstance(batch, list | tuple) and set(map(type, batch)) <= PLAIN_DRAWS:
        return batch
    draws = batch if hasattr(batch, "__len__") else islice(batch, size + 1)
    return list(map(snapshot, draws))


def draw_count(draws: Any) -> int | None:
    """How many draws `listed_draws` gave, or None if it was given no collection."""
    return len(draws) if _is_collection(draws) else None
