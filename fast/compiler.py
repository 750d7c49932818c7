"""numba's compiler, with isowalk's options and cache.

numba has no public way to take its compiler's lock, to replace a function's cache or to turn off reference counts.
tests/fast/test_compiler.py fails if one of the names used for those moves.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from .compile_cache import CheckedCache


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is set to debug or cover one's own code. Ours relies on machine integers, and on speed."""
    config: Any = numba.config
    with global_compiler_lock:
        config.reload_config()  # or numba would notice a changed environment while compiling, and undo this
        usual = config.DISABLE_JIT
        config.DISABLE_JIT = 0
        try:
            yield
        finally:
            config.DISABLE_JIT = usual


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    with _jit_enabled():
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Compiling happens at the first call, when numba also compiles its own versions of the numpy functions used.
    compile_for = dispatcher.compile

    def compile_quietly(signature: Any) -> Any:
        # What numba has to say of our code is nothing for a user to act on, and under `-W error` it would raise.
        with _jit_enabled(), warnings.catch_warnings(action="ignore"):
            return compile_for(signature)

    dispatcher.compile = compile_quietly
    dispatcher._cache = CheckedCache(function)
    return dispatcher


# For a hot function that allocates nothing: without reference counts, passing it an array is free.
compiled_step = partial(compiled, _nrt=False, forceinline=True)
# The same, where additions may be reordered so that they run in vector registers.
compiled_sum = partial(compiled_step, fastmath={"reassoc", "contract"})
