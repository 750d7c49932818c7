import os
import signal
from pathlib import Path

import pytest
from platformdirs import user_cache_dir

COMPILED = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("isowalk")

# Test workers fill the cores already, and BLAS threads that wait for one another then take many times as long.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell's background job ignores Ctrl-C, and so would the programs that tests start in order to interrupt them.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", COMPILED)


@pytest.fixture
def diamond():
    Path("diamond.txt").write_text("0 1\n1 2\n2 3\n3 0\n0 2\n")
    return "diamond.txt"
