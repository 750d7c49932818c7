"""Compiled code kept on disk. The cache only ever saves time: whatever is wrong with it, the code is compiled anew.

numba's own cache raises on a damaged or unwritable file, runs machine code that it has not checked, and notices
a change only in a function's own source file. It has no public way to plug in another, so this one uses the
private names that a test watches.
"""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_dir

HERE = Path(__file__).parent
CHECKSUM_BYTES = 32


@cache
def _folders() -> list[Path]:
    """The places to keep code, the preferred one first. Each is named after all that the code depends on."""
    config: Any = numba.config
    digest = hashlib.sha256(repr([sys.version, numba.__version__, np.__version__, config.BOUNDSCHECK]).encode())
    for source in sorted(HERE.rglob("*.py")):
        text = source.read_bytes()
        if b"@compiled" in text or b"import numba" in text:
            digest.update(text)
    places: list[str | Path] = [os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("isowalk"), HERE / "__pycache__"]
    return [Path(place, digest.hexdigest()[:16]).absolute() for place in places]


def _checksum(name: str, payload: bytes) -> bytes:
    """It covers the file's name too, so that one function's code is never taken for another's."""
    return hashlib.sha256(name.encode() + payload).digest()


class CheckedCache(NullCache):
    """One file for each signature of a function. A half-written file fails its checksum, so no lock is needed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _file_name(self, signature: Any, codegen: Any) -> str:
        digest = hashlib.sha256(Path(inspect.getfile(self._function)).read_bytes())
        digest.update(repr([self._function.__module__, str(signature), codegen.magic_tuple()]).encode())
        return f"{self._function.__name__}-{digest.hexdigest()[:24]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        for folder in _folders():
            with suppress(Exception):
                name = self._file_name(sig, target_context.codegen())
                stored = (folder / name).read_bytes()
                payload = stored[CHECKSUM_BYTES:]
                if stored[:CHECKSUM_BYTES] == _checksum(name, payload):
                    return CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # the code holds addresses of this process
            return
        for folder in _folders():
            with suppress(Exception):
                name = self._file_name(sig, cres.codegen)
                payload = dumps(cres._reduce())
                folder.mkdir(parents=True, exist_ok=True)
                (folder / name).unlink(missing_ok=True)  # it may be read-only
                (folder / name).write_bytes(_checksum(name, payload) + payload)
                return
