"""The compile cache. These tests also fail if one of the private names of numba that it uses moves."""

import os
import warnings
from pathlib import Path

import numba
import numpy as np
import pytest
from helpers import run

from isowalk.fast import compile_cache
from isowalk.fast.compiler import compiled, compiled_step


def wrapping(x):
    return np.uint64(x) * np.uint64(2**63 + 1)


def compilations():
    """How often a fresh copy of the function is compiled for one call, which must be right."""
    function = compiled(wrapping)
    assert function(6) == 6 * (2**63 + 1) % 2**64
    return sum(function.stats.cache_misses.values())


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    monkeypatch.setattr(compile_cache, "_folders", lambda: [Path("first"), Path("second")])
    return Path("first")


def with_a_bit_flipped(data):
    place = data.index(b"\x7fELF") + 100 if b"\x7fELF" in data else len(data) // 2
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:-50], with_a_bit_flipped])
def test_a_damaged_file_is_compiled_anew_and_mended(folder, damage):
    assert [compilations(), compilations()] == [1, 0]
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [compilations(), compilations()] == [1, 0]


def test_code_for_other_types_is_not_taken(folder):
    compiled(wrapping)(np.uint8(6))
    (other,) = folder.iterdir()
    compilations()
    (file,) = set(folder.iterdir()) - {other}
    other.replace(file)
    assert compilations() == 1


def test_with_no_writable_folder(folder):
    folder.touch()  # even root cannot make a file inside a file
    assert [compilations(), compilations()] == [1, 0]
    Path("second").rename("moved")
    Path("second").touch()
    assert [compilations(), compilations()] == [1, 1]


def test_disabling_the_jit_holds_for_the_users_code_alone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("NUMBA_DISABLE_JIT", "1")
        assert compilations() == 1
        assert numba.njit(wrapping) is wrapping
    numba.config.reload_config()


def test_a_step_is_compiled_without_reference_counts():
    def allocating(size):
        return np.zeros(size).sum()

    assert compiled(allocating)(3) == 0
    with pytest.raises(numba.NumbaError):  # only numba's runtime, which a step goes without, can allocate
        compiled_step(lambda size: np.zeros(size).sum())(3)


def test_numbas_warnings_are_not_errors():
    def strided(matrix):
        return matrix[::2, 0] @ matrix[::2, 0]  # numba warns that this is slow

    with warnings.catch_warnings(action="error"):
        assert compiled(strided)(np.ones((4, 2))) == 2


@pytest.mark.slow
def test_the_same_draws_when_compiled_afresh_with_the_jit_disabled_and_warnings_as_errors(diamond):
    strict = {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": "fresh", "PYTHONWARNINGS": "error"}
    arguments = "sample", diamond, "--size", 50, "--seed", 0, "--method", "up-down"
    assert run(*arguments, env=os.environ | strict).stdout == run(*arguments).stdout != ""
