"""numba's compiler, with a cache that cannot go stale and does not need a writable install."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_dir


def _cache_folder() -> str:
    # numba notices a change only in a function's own file, so the folder is named after all of ours.
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())  # type: ignore[attr-defined]
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        if b"@compiled" in (text := source.read_bytes()):
            digest.update(text)
    return os.path.join(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("isowalk"), digest.hexdigest()[:16])


CACHE_FOLDER = _cache_folder()


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, CACHE_FOLDER
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**options)(function)
    finally:
        config.CACHE_DIR = usual


def compiled(function: Callable[..., Any]) -> Any:
    return _compile(function)


def compiled_step(function: Callable[..., Any]) -> Any:
    """For a hot function that allocates nothing: without reference counts, passing it an array is free."""
    return _compile(function, _nrt=False, forceinline=True)


def compiled_sum(function: Callable[..., Any]) -> Any:
    """As `compiled_step`, where additions may be reordered so that they run in vector registers."""
    return _compile(function, _nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
